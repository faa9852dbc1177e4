"""`hmmfast evaluate tagger`."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import Any

import click

from hmmfast.cli.labelled_options import (
    column_options,
    corpora_argument,
    format_option,
    json_option,
)
from hmmfast.cli.options import encoding_option
from hmmfast.cli.report import print_figures, print_json
from hmmfast.errors import InputError
from hmmfast.text.labelled import read_tagged
from hmmfast.text.metrics import Matches, TaggingScores, score_tagger
from hmmfast.text.tagger import Tagger

SHOWN_CONFUSIONS = 10
MAX_COLUMN = 10


class JiebaTagger:
    """jieba.posseg, which cuts for itself: a word takes the tag of the token in which it ends."""

    def __init__(self) -> None:
        from hmmfast.compat.jieba.posseg import POSTokenizer

        self._tokenizer = POSTokenizer()
        self.tags = self._tokenizer.cutter().tag_names or ()

    def knows(self, word: str) -> bool:
        return word in self._tokenizer.word_tag_tab

    def tag_batch(self, sentences: list[list[str]]) -> Iterator[list[str]]:
        for words in sentences:
            tag_at = [tag for word, tag in self._tokenizer.lcut("".join(words)) for _ in word]
            yield [tag_at[end - 1] for end in accumulate(map(len, words))]


@click.command("tagger")
@corpora_argument
@click.option(
    "--model", "-m", default="zh", show_default=True, help="A bundled name, a file, or jieba."
)
@format_option
@column_options
@encoding_option
@json_option
def command(corpora: tuple[Path, ...], model: str, as_json: bool, **reading: Any) -> None:
    """Score a tagger against tagged text.

    Reports accuracy on all words and on unknown ones, the commonest confusions, and for span tags
    the precision, recall and F1 of entities. Without --column, the column that holds the model's
    tags is used.
    """
    tagger = JiebaTagger() if model == "jieba" else Tagger.load(model)
    tags = set(map(str, tagger.tags))  # a file can't tell the tag 1 from "1"

    def tag_batch(sentences: list[list[str]]) -> Iterator[list[str]]:
        return (list(map(str, found)) for found in tagger.tag_batch(sentences))

    gold = chain.from_iterable(read_gold(path, tags, **reading) for path in corpora)
    scores = score_tagger(tag_batch, gold, tagger.knows)
    if not scores.n_words:
        raise click.ClickException(f"no words to score in {', '.join(map(str, corpora))}")
    n_foreign = sum(count for (tag, _), count in scores.confusions.items() if tag not in tags)
    if n_foreign > scores.n_words / 2:
        click.echo(
            f"{model} doesn't have most of these tags; name a --model that does, such as zh-pos for"
            " n and v, or zh-entities for B-PER",
            err=True,
        )
    (print_as_json if as_json else print_as_text)(scores)


def read_gold(
    path: Path, tags: set[str], column: str | None, **reading: Any
) -> Iterator[list[tuple[str, str]]]:
    def fit(choice: int | None) -> float:
        with suppress(InputError):
            sample = islice(read_tagged(path, column=choice, **reading), 20)
            found = [tag in tags for sentence in sample for _, tag in sentence]
            return sum(found) / max(len(found), 1)
        return 0

    # A pipe can be read only once.
    if column is None and path.is_file() and fit(None) < 0.5:
        best = max(range(1, MAX_COLUMN + 1), key=fit)
        if fit(best) >= 0.5:
            column = str(best)
            click.echo(f"{path}: the model's tags are in column {column}", err=True)
    return read_tagged(path, column=column, **reading)


def overall_figures(scores: TaggingScores) -> dict[str, float | None]:
    return {
        "sentences": scores.n_sentences,
        "words": scores.n_words,
        "accuracy": scores.accuracy,
        "unknown_words": scores.n_unknown,
        "unknown_accuracy": scores.unknown_accuracy,
    }


def entity_figures(matches: Matches) -> dict[str, float]:
    return {
        "precision": matches.precision,
        "recall": matches.recall,
        "f1": matches.f1,
        "gold": matches.n_gold,
    }


def print_as_json(scores: TaggingScores) -> None:
    confusions = [
        {"gold": gold, "predicted": found, "count": count}
        for (gold, found), count in scores.confusions.most_common(SHOWN_CONFUSIONS)
    ]
    types = {kind: entity_figures(scores.entities[kind]) for kind in sorted(scores.entities)}
    entities = {**entity_figures(scores.all_entities), "types": types} if types else None
    print_json({**overall_figures(scores), "confusions": confusions, "entities": entities})


def print_as_text(scores: TaggingScores) -> None:
    print_figures(overall_figures(scores))
    if scores.entities:
        rows = [("all", scores.all_entities), *sorted(scores.entities.items())]
        click.echo(f"\n{'entities':<16} precision  recall      F1     gold")
        for kind, matches in rows:
            if kind:
                click.echo(
                    f"{kind:<16} {matches.precision:9.4f} {matches.recall:7.4f}"
                    f" {matches.f1:7.4f} {matches.n_gold:8,}"
                )
    if scores.confusions:
        click.echo("\ncommonest confusions (gold -> predicted)")
        for (gold, found), count in scores.confusions.most_common(SHOWN_CONFUSIONS):
            click.echo(f"{count:8,}  {gold} -> {found}")
