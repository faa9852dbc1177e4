"""A Viterbi trellis that people can read: in a terminal, in a notebook or as a picture."""

import html
import os
import unicodedata
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmfast.errors import InputError

MAX_CELLS = 1_000_000
LEGEND = "Each cell: the best log score of a path that ends there, and the state before it."
_HIGHLIGHT = "background:#ffe9a8;color:#000;font-weight:bold"
# Controls, surrogates, line breaks and direction marks would move the text around them.
_DISRUPTIVE_CATEGORIES = {"Cc", "Cs", "Zl", "Zp"}
_DIRECTION_MARKS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


class Explanation:
    """Why a path won: the best score and the back-pointer of every state at every step.

    `scores` and `back_pointers` have a row per step and a column per state. `back_pointers` and
    `path` are given as state indices, with -1 for no predecessor; the `path` attribute has labels.
    `score` is the path's total, where an end score makes it differ from its last cell.
    """

    def __init__(
        self,
        states: Iterable[Hashable],
        steps: Iterable[Hashable],
        scores: ArrayLike,
        back_pointers: ArrayLike,
        path: ArrayLike,
        score: float | None = None,
    ) -> None:
        self.states, self.steps = tuple(states), tuple(steps)
        shape = len(self.steps), len(self.states)
        check_trellis_size(*shape)
        self.scores = np.asarray(scores, np.float64).reshape(shape)
        self.back_pointers = np.asarray(back_pointers, np.int64).reshape(shape)
        self._winners: list[int] = np.asarray(path, np.int64).reshape(shape[0]).tolist()
        self.path = [self.states[state] for state in self._winners]
        last_cell = float(self.scores[-1, self._winners[-1]]) if self.steps else 0.0
        self.score = last_cell if score is None else float(score)
        self._total = f"log score {self.score:.2f}"
        if self.steps and abs(self.score - last_cell) >= 0.005:
            self._total += f", of which {self.score - last_cell:.2f} for ending there"

    def __repr__(self) -> str:
        from wcwidth import wcswidth

        names = [readable(state) for state in self.states]
        # The arrow is ASCII because terminals disagree on the width of "←".
        table = [["", "", *(f" {name}" for name in names)]]
        for step, (symbol, winner, cells) in enumerate(self._rows("<-")):
            marked = [("*" if i == winner else " ") + cell for i, cell in enumerate(cells)]
            table.append([str(step), symbol, *marked])
        widths = [max(map(wcswidth, column)) for column in zip(*table, strict=True)]
        lines = [
            "  ".join(c + " " * (w - wcswidth(c)) for c, w in zip(row, widths, strict=True))
            for row in table
        ]
        return "\n".join([*map(str.rstrip, lines), "", LEGEND, f"* {self._verdict()}"])

    def _repr_html_(self) -> str:
        names = "".join(f"<th>{html.escape(readable(state))}</th>" for state in self.states)
        rows = [f"<tr><th></th><th></th>{names}</tr>"]
        for step, (symbol, winner, cells) in enumerate(self._rows("←")):
            data = "".join(
                (f'<td style="{_HIGHLIGHT}">' if i == winner else "<td>") + f"{html.escape(c)}</td>"
                for i, c in enumerate(cells)
            )
            rows.append(f"<tr><th>{step}</th><th>{html.escape(symbol)}</th>{data}</tr>")
        # The classes stop a notebook from typesetting the text between two dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><table>{"".join(rows)}</table>'
            f"<p>{LEGEND}<br>{html.escape(self._verdict())}</p></div>"
        )

    def plot(self, file: str | os.PathLike[str] | None = None) -> Any:
        """Draw the trellis and return the matplotlib figure. `file`'s suffix picks the format."""
        from hmmfast.models.trellis_picture import draw

        states, steps = list(map(readable, self.states)), list(map(readable, self.steps))
        title = f"Best path: {self._total}"
        return draw(states, steps, self.scores, self.back_pointers, self._winners, title, file)

    def _rows(self, arrow: str) -> Iterator[tuple[str, int, list[str]]]:
        """Each step's symbol, its state on the best path, and the text of its cells."""
        arrows = [f" {arrow}{readable(state)}" for state in self.states] + [""]
        width = len(f"{self.scores.min(where=np.isfinite(self.scores), initial=-1):.2f}")
        columns = self.steps, self._winners, self.scores.tolist(), self.back_pointers.tolist()
        for symbol, winner, scores, pointers in zip(*columns, strict=True):
            cells = [f"{s:{width}.2f}{arrows[p]}" for s, p in zip(scores, pointers, strict=True)]
            yield readable(symbol), winner, cells

    def _verdict(self) -> str:
        return f"Best path: {' '.join(map(readable, self.path))} ({self._total})"


def check_trellis_size(n_steps: int, n_states: int) -> None:
    if n_steps * n_states > MAX_CELLS:
        raise InputError(
            f"a trellis of {n_steps:,} steps and {n_states:,} states is over the limit of"
            f" {MAX_CELLS:,} cells; explain a shorter stretch"
        )


def readable(label: Hashable) -> str:
    """The label as text, quoted and escaped if it would be invisible or upset the layout."""
    text = str(label)
    is_disruptive = any(
        unicodedata.category(character) in _DISRUPTIVE_CATEGORIES
        or unicodedata.bidirectional(character) in _DIRECTION_MARKS
        for character in text
    )
    return repr(text) if is_disruptive or not text.strip() else text
