"""Draw a trellis with matplotlib: steps across, states down, the best path in colour."""

import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from wcwidth import wcswidth

from hmmfast._support.atomic import write_atomically
from hmmfast._support.extras import require
from hmmfast.errors import InputError

MAX_STEPS, MAX_STATES = 100, 50
FORMATS = ("png", "svg", "pdf", "jpg", "jpeg", "webp")
PATH, PATH_FILL, QUIET, FAINT = "#c1440e", "#ffe9a8", "#8a8f98", "#c9ccd1"
# Labels are never read as TeX, and stay text in the vector formats.
STYLE = {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none", "pdf.fonttype": 42}


def draw(
    states: list[str],
    steps: list[str],
    scores: NDArray[np.float64],
    back_pointers: NDArray[np.int64],
    path: list[int],
    title: str,
    file: str | os.PathLike[str] | None,
) -> Any:
    if not 0 < len(steps) <= MAX_STEPS or len(states) > MAX_STATES:
        raise InputError(
            f"a picture holds 1 to {MAX_STEPS} steps and up to {MAX_STATES} states, not"
            f" {len(steps):,} and {len(states):,}; print the table instead"
        )
    suffix = "png" if file is None else Path(file).suffix[1:].lower()
    if suffix not in FORMATS:
        raise InputError(f"{file}: a picture's name must end in one of .{', .'.join(FORMATS)}")
    matplotlib = require("matplotlib", "plot")
    families, missing = _fonts_for("".join(states + steps))
    if missing and suffix != "svg":  # An SVG is drawn with the viewer's fonts.
        raise InputError(
            f"no installed font has the characters {missing!r}; install one that does (for"
            " Chinese, Noto Sans CJK or WenQuanYi), or save the picture as .svg"
        )
    with matplotlib.rc_context({**STYLE, "font.family": families}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # Reported above, where it matters.
        figure = _figure(states, steps, scores, back_pointers, path, title)
        if file is not None:
            with write_atomically(file) as output:
                figure.savefig(output, format=suffix, dpi=120, bbox_inches="tight")
    return figure


def _figure(
    states: list[str],
    steps: list[str],
    scores: NDArray[np.float64],
    back_pointers: NDArray[np.int64],
    path: list[int],
    title: str,
) -> Any:
    from matplotlib.figure import Figure

    step_inches = min(2.5, max(1.25, 0.11 * max(map(wcswidth, steps))))
    width, height = step_inches * len(steps), 0.7 * len(states)
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.5, len(steps) - 0.5))
    axes.set_ylim(len(states) - 0.5, -0.5)
    reach = 0.33 / step_inches  # From the middle of a cell to its side.
    for (step, state), score in np.ndenumerate(scores):
        wins, possible = path[step] == state, score > -np.inf
        edge = PATH if wins else QUIET if possible else FAINT
        box = {"boxstyle": "round,pad=0.35", "fc": PATH_FILL if wins else "white", "ec": edge}
        text, ink = (f"{score:.2f}", "black") if possible else ("-inf", QUIET)
        axes.text(step, state, text, ha="center", va="center", color=ink, bbox=box, fontsize=10)
        if (previous := back_pointers[step, state]) >= 0:
            arrow = {"arrowstyle": "-|>", "color": edge, "lw": 2.2 if wins else 0.8}
            tip, tail = (step - 1 + reach, previous), (step - reach, state)
            axes.annotate("", tip, tail, arrowprops=arrow, zorder=2 if wins else 1)
    axes.set_xticks(range(len(steps)), steps, fontsize=13)
    axes.set_yticks(range(len(states)), states, fontsize=13)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    axes.set_xlabel(f"{title}.\nArrows point back to the best predecessor.", color="#444444")
    return figure


def _fonts_for(text: str) -> tuple[list[str], str]:
    """Font families that together can draw `text`, and the characters that none has."""
    from matplotlib import font_manager

    manager = font_manager.fontManager

    def lacking(font_file: str, characters: set[str]) -> set[str]:
        font = font_manager.get_font(font_file)
        return {character for character in characters if not font.get_char_index(ord(character))}

    families = ["DejaVu Sans"]  # matplotlib brings it.
    missing = lacking(manager.findfont(families[0]), set(text))
    if missing:
        # matplotlib's cached list lacks the fonts that were installed after it.
        for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
            with suppress(OSError, RuntimeError):
                manager.addfont(path)
    for font in sorted(manager.ttflist, key=lambda font: ("Sans" not in font.name, font.name)):
        # Last Resort has a placeholder for every character.
        if missing and not font.name.replace(" ", "").lstrip(".").startswith("LastResort"):
            with suppress(OSError, RuntimeError):
                if (rest := lacking(font.fname, missing)) != missing:
                    families.append(font.name)
                    missing = rest
    return families, "".join(sorted(missing))
