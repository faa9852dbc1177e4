"""The chart of the docs: hmmfast's speed over the fastest peer, for the headline rows."""

from pathlib import Path

from harness.results import Area, Row

WIN, LOSS, QUIET = "#2a6f97", "#c1440e", "#555555"


def charted(area: Area) -> list[Row]:
    """The rows marked as headlines, or else the area's first few."""
    raced = [row for row in area.rows if row.ratio]
    return [row for row in raced if row.headline] or raced[:3]


def draw(areas: list[Area], path: Path) -> None:
    from matplotlib.figure import Figure

    groups = [(area.heading, rows) for area in areas if (rows := charted(area))]
    n_lines = sum(len(rows) + 1 for _, rows in groups)
    figure = Figure(figsize=(10, 1.2 + 0.27 * n_lines), layout="constrained")
    axes = figure.subplots(subplot_kw={"xscale": "log"})
    labels, headings, ratios = [], [], [1.0]
    for heading, rows in groups:
        headings.append(len(labels))
        labels.append(heading)
        for row in rows:
            line, ratio = len(labels), row.ratio
            labels.append(row.title.replace("`", ""))
            ratios.append(ratio)
            axes.barh(line, ratio - 1, left=1, height=0.7, color=WIN if ratio >= 1 else LOSS)
            caption = f" {ratio:.{0 if ratio >= 10 else 1}f}× {row.best_peer.name}".replace("`", "")
            axes.text(max(ratio, 1), line, caption, va="center", fontsize=9, parse_math=False)
    axes.set_yticks(range(len(labels)), labels, fontsize=9, parse_math=False)
    for line in headings:
        axes.get_yticklabels()[line].set(fontweight="bold", fontsize=10)
    axes.set(xlim=(min(ratios) * 0.95, max(ratios) ** 1.3 * 1.5), ylim=(len(labels), -1))
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.axvline(1, color=QUIET, linewidth=1)
    axes.tick_params(which="both", left=False)
    axes.tick_params(which="minor", labelbottom=False)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.set_xlabel("Speed over the fastest peer (log scale)", color=QUIET)
    figure.savefig(path, dpi=110, metadata={"Software": None})
