"""Unsupervised training: Baum-Welch, from a given model or from seeded random ones."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from hmmfast._support.checks import check_integer
from hmmfast.arrays import engine
from hmmfast.arrays.results import Floats
from hmmfast.errors import ImpossibleSequenceError, InputError
from hmmfast.models.encoded_corpus import EncodedCorpus
from hmmfast.models.labels import FIRST_SYMBOL_ROW
from hmmfast.models.parameters import Parameters, end_is_a_move, normalised
from hmmfast.models.tables import check_size, non_negative

TABLES = ("start", "transition", "emission", "end")


class Training(NamedTuple):
    """How Baum-Welch went, for the restart that won.

    `history` has the log-likelihood of the first model and of each update; its last value is the
    returned model's. `converged` is False when the iterations ran out first.
    """

    history: tuple[float, ...]
    converged: bool

    @property
    def reason(self) -> str:
        """Why it stopped, in words."""
        updates = len(self.history) - 1
        if self.converged:
            return f"converged after {updates} iterations"
        gain = self.history[-1] - self.history[-2]
        return f"not converged: stopped at the limit of {updates} iterations, last gain {gain:.3g}"


@dataclass
class TrainingOptions:
    """The arguments of `HMM.refine`, checked."""

    max_iterations: int
    tolerance: float
    smoothing: float
    frozen: Iterable[str]
    threads: int | None
    progress: bool | None

    def __post_init__(self) -> None:
        self.max_iterations = check_integer(self.max_iterations, "max_iterations")
        self.tolerance = non_negative("tolerance", self.tolerance)
        self.smoothing = non_negative("smoothing", self.smoothing)
        self.frozen = [self.frozen] if isinstance(self.frozen, str) else list(self.frozen)
        for name in self.frozen:
            if name not in TABLES:
                raise InputError(f"frozen can name {', '.join(TABLES)}; not {name!r}")


def best_of(
    guesses: Iterable[Parameters], n_guesses: int, corpus: EncodedCorpus, options: TrainingOptions
) -> tuple[Parameters, Training]:
    """Train from each guess, and keep the model under which the corpus is likeliest."""
    with _progress_bar(options, n_guesses) as report:
        runs = (_iterate(guess, corpus, options, report) for guess in guesses)
        return max(runs, key=lambda run: run[1].history[-1])


def random_guesses(
    corpus: EncodedCorpus, n_states: int, n_symbols: int, end: bool, seed: int | None, count: int
) -> Iterator[Parameters]:
    """Models whose emissions scatter around the corpus's symbol frequencies."""
    check_size(n_states, max(n_states, n_symbols))
    n_rows = FIRST_SYMBOL_ROW + n_symbols
    frequencies = sum(np.bincount(rows, minlength=n_rows) for _, rows, _ in corpus)
    random = np.random.default_rng(seed)
    for restart in range(count):
        moves = normalised(random.exponential(size=(n_states, n_states + end)), 0)
        # Every other guess favours staying in a state, which random rows seldom lead to.
        if restart % 2 == 0:
            moves = (moves + np.eye(*moves.shape)) / 2
        noise = random.exponential(size=(n_states, n_symbols))
        yield Parameters(
            start=np.full(n_states, 1 / n_states),
            transition=moves[:, :n_states],
            emission=normalised(noise * np.asarray(frequencies)[FIRST_SYMBOL_ROW:], 0),
            end=moves[:, -1] if end else None,
            # Equal in every state, so that an unseen symbol leaves the choice to its neighbours.
            unknown=np.full(n_states, 1 / (corpus.n_steps + 1)),
        )


def _iterate(
    model: Parameters, corpus: EncodedCorpus, options: TrainingOptions, report: Callable[..., None]
) -> tuple[Parameters, Training]:
    history: list[float] = []
    while True:
        is_last = len(history) == options.max_iterations
        log_likelihood, counts = _expect(model, corpus, options.threads, with_counts=not is_last)
        gain = log_likelihood - history[-1] if history else np.inf
        history.append(log_likelihood)
        converged = abs(gain) < options.tolerance * corpus.n_steps
        report(history, converged or is_last)
        if converged or is_last:
            return model, Training(tuple(history), bool(converged))
        model = _maximise(model, counts, options)


def _expect(
    model: Parameters, corpus: EncodedCorpus, threads: int | None, with_counts: bool
) -> tuple[float, dict[str, Floats]]:
    """The corpus's log-likelihood, and the expected counts for each of `TABLES`."""
    log_likelihood = 0.0
    totals: dict[str, Floats] = {}
    for first_index, rows, lengths in corpus:
        batch = engine.Emissions(model.table, rows, lengths)
        if with_counts:
            counts = engine.expected_counts(
                model.chain, batch, on_impossible="mark", threads=threads
            )
            for name in TABLES:
                counted = getattr(counts, name)
                totals[name] = totals[name] + counted if name in totals else counted
            scores = counts.log_likelihood
        else:
            scores = engine.log_likelihood(model.chain, batch, threads=threads)
        log_likelihood += float(scores.sum())
        if log_likelihood == -np.inf:
            index = int(np.argmin(scores))
            _raise_impossible(
                model, rows[lengths[:index].sum() :][: lengths[index]], first_index + index
            )
    return log_likelihood, totals


def _raise_impossible(model: Parameters, rows: Any, index: int) -> None:
    """Raise the engine's error for an impossible sequence, numbered within the whole corpus."""
    try:
        engine.viterbi(model.chain, engine.Emissions(model.table, rows))
    except ImpossibleSequenceError as error:
        raise ImpossibleSequenceError(f"can't learn from sequence {index}: {error}") from None


def _maximise(old: Parameters, counts: dict[str, Floats], options: TrainingOptions) -> Parameters:
    def estimate(counted: Floats, previous: Floats) -> Floats:
        """Zeros stay zero, and a state that was never visited keeps its row."""
        is_visited = counted.any(axis=-1, keepdims=True)
        return normalised(counted + options.smoothing * ((previous > 0) & is_visited), previous)

    new = {
        "start": estimate(counts["start"], old.start),
        "emission": estimate(counts["emission"][FIRST_SYMBOL_ROW:].T, old.emission),
    }
    if old.end is None or not end_is_a_move(old.transition, old.end):
        new["transition"] = estimate(counts["transition"], old.transition)
    elif "end" in options.frozen:
        shares = estimate(counts["transition"], normalised(old.transition, 0))
        new["transition"] = shares * (1 - old.end[:, None])
    elif "transition" not in options.frozen:  # A frozen row leaves `end` no choice either.
        rows = estimate(
            np.column_stack([counts["transition"], counts["end"]]),
            np.column_stack([old.transition, old.end]),
        )
        new["transition"], new["end"] = rows[:, :-1], rows[:, -1]
    return replace(old, **{name: new[name] for name in new if name not in options.frozen})


@contextmanager
def _progress_bar(options: TrainingOptions, n_guesses: int) -> Iterator[Callable[..., None]]:
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    if not (on_terminal if options.progress is None else options.progress):
        yield lambda history, is_done: None
        return
    from tqdm.auto import tqdm

    most = options.max_iterations + 1
    delay = 0 if options.progress else 1
    with tqdm(total=n_guesses * most, desc="Baum-Welch", delay=delay, leave=False) as bar:

        def report(history: list[float], is_done: bool) -> None:
            bar.set_postfix_str(f"log-likelihood {history[-1]:,.2f}", refresh=False)
            bar.total = (bar.total or 0) - (most - len(history)) * is_done
            bar.update()

        yield report
