"""The `HMM` class: labels in and out, around the array engine."""

from collections.abc import Hashable, Iterable, Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np

from hmmfast._support.checks import check_integer
from hmmfast._support.model_file import SavedModel, StoredModel
from hmmfast.arrays import Decoding, Posteriors, engine
from hmmfast.arrays.results import Floats
from hmmfast.errors import InputError, InputTypeError
from hmmfast.models import baum_welch, labels, sampling, tables
from hmmfast.models._sequences import MEASUREMENTS_ADVICE, as_sequence, labels_at, split_paths
from hmmfast.models.baum_welch import Training
from hmmfast.models.counting import count_labelled
from hmmfast.models.encoded_corpus import encoded
from hmmfast.models.explanation import Explanation, check_trellis_size
from hmmfast.models.labels import Labels
from hmmfast.models.markov_chain import advance
from hmmfast.models.parameters import Parameters, checked_parameters, log
from hmmfast.models.sampling import Sample
from hmmfast.models.tables import GivenTable

Symbols = Iterable[Hashable]


class Decodings(list[Decoding]):
    """A decoding per sequence. `path` and `score` gather those of them all."""

    @property
    def path(self) -> list[Any]:
        return [decoding.path for decoding in self]

    @property
    def score(self) -> Floats:
        return np.array([decoding.score for decoding in self], np.float64)


class HMM(SavedModel):
    """An immutable hidden Markov model over discrete symbols.

    Tables hold plain probabilities with a row per state, as lists, arrays or dicts. `end` weighs
    the last state of a sequence. `unknown` is each state's score for a symbol outside `symbols`;
    without it, such a symbol is an error. None or NaN in a sequence is a missing observation.

    >>> hmm = HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[0.5, 0.5], [0.9, 0.1]],
    ...           states=["fair", "loaded"], symbols="HT")
    >>> hmm.decode("TTH").path
    ['fair', 'fair', 'fair']
    """

    _file_kind = "hmm"

    def __init__(
        self,
        start: GivenTable,
        transition: GivenTable,
        emission: GivenTable,
        states: Iterable[Hashable] | None = None,
        symbols: Iterable[Hashable] | None = None,
        end: GivenTable | None = None,
        unknown: GivenTable | None = None,
    ) -> None:
        states = tables.state_labels(states, start, transition)
        symbols = tables.symbol_labels(symbols, emission)
        model = checked_parameters(states, symbols, start, transition, emission, end, unknown)
        self._set_parts(model, states, symbols, None)

    def _set_parts(
        self, model: Parameters, states: Labels, symbols: Labels, training: Training | None
    ) -> None:
        self._model = model.read_only()
        self._states, self._symbols, self._training = states, symbols, training
        self._encoder = labels.symbol_encoder(symbols, has_unknown=model.unknown is not None)
        self._label_array = labels.array_labeller(states)

    @classmethod
    def _assemble(
        cls, model: Parameters, states: Labels, symbols: Labels, training: Training | None = None
    ) -> "HMM":
        """A model from parts that need no checking. Some pickles name this method."""
        hmm = cls.__new__(cls)
        hmm._set_parts(model, states, symbols, training)
        return hmm

    @property
    def start(self) -> Floats:
        return self._model.start

    @property
    def transition(self) -> Floats:
        return self._model.transition

    @property
    def emission(self) -> Floats:
        return self._model.emission

    @property
    def end(self) -> Floats | None:
        return self._model.end

    @property
    def unknown(self) -> Floats | None:
        return self._model.unknown

    @property
    def states(self) -> Labels:
        return self._states

    @property
    def symbols(self) -> Labels:
        return self._symbols

    @property
    def training(self) -> Training | None:
        """The history of the Baum-Welch run that made this model, and why it stopped."""
        return self._training

    def __repr__(self) -> str:
        return f"<HMM of {len(self._states)} states and {len(self._symbols)} symbols>"

    # Learning

    @classmethod
    def from_labelled(
        cls,
        sequences: Iterable[Iterable[tuple[Hashable, Hashable]]],
        *,
        smoothing: float = 0.01,
        end: bool = False,
    ) -> "HMM":
        """Count sequences of (symbol, state), adding `smoothing` to every count.

        With `end`, the model also learns in which states sequences stop.
        """
        smoothing = tables.non_negative("smoothing", smoothing)
        return cls._assemble(*count_labelled(_checked_batch(sequences), smoothing, bool(end)))

    @classmethod
    def from_unlabelled(
        cls,
        sequences: Iterable[Symbols],
        n_states: int = 3,
        seed: int | None = 0,
        *,
        restarts: int = 6,
        end: bool = False,
        max_iterations: int = 500,
        tolerance: float = 1e-7,
        smoothing: float = 1e-12,
        threads: int | None = None,
        progress: bool | None = None,
    ) -> "HMM":
        """Run Baum-Welch from `restarts` random models and keep the best. See `refine`."""
        options = baum_welch.TrainingOptions(
            max_iterations, tolerance, smoothing, (), threads, progress
        )
        n_states = check_integer(n_states, "n_states")
        restarts = check_integer(restarts, "restarts")
        seen: list[Hashable] = []
        with encoded(_checked_batch(sequences), labels.learning_encoder(seen)) as corpus:
            if not seen:
                raise InputError("there is nothing to learn from: every observation is missing")
            labels.refuse_measurements(seen, corpus.n_observations)
            guesses = baum_welch.random_guesses(
                corpus, n_states, len(seen), bool(end), _seed(seed), restarts
            )
            model, training = baum_welch.best_of(guesses, restarts, corpus, options)
        symbols, order = labels.in_order(seen)
        model = replace(model, emission=model.emission[:, order])
        return cls._assemble(model, tuple(range(n_states)), symbols, training)

    def refine(
        self,
        sequences: Iterable[Symbols],
        *,
        frozen: Iterable[str] = (),
        max_iterations: int = 500,
        tolerance: float = 1e-7,
        smoothing: float = 1e-12,
        threads: int | None = None,
        progress: bool | None = None,
    ) -> "HMM":
        """Run Baum-Welch from this model and return the new one.

        It stops when the log-likelihood changes by less than `tolerance` per step. The tables
        named in `frozen` stay as they are. Zeros stay zero, and `smoothing` is added to every other
        count. `sequences` is read once, and needn't fit in memory.
        """
        options = baum_welch.TrainingOptions(
            max_iterations, tolerance, smoothing, frozen, threads, progress
        )
        with encoded(_checked_batch(sequences), self._encoder) as corpus:
            model, training = baum_welch.best_of([self._model], 1, corpus, options)
        return self._assemble(model, self._states, self._symbols, training)

    # Decoding

    def decode(self, sequence: Symbols) -> Decoding:
        """The likeliest path and log P(sequence, path).

        The path holds state labels: in an array if the sequence is one, and otherwise in a list.
        """
        emissions, is_array = self._emissions(sequence)
        path, score = engine.viterbi(self._model.chain, emissions)
        del emissions  # Frees the rows before a long path is labelled.
        return Decoding(self._labelled(path, is_array), score)

    def decode_batch(
        self,
        sequences: Iterable[Symbols],
        *,
        on_impossible: engine.OnImpossible = "raise",
        threads: int | None = None,
    ) -> Decodings:
        """`decode` for each sequence. "mark" gives an impossible one Nones and minus infinity."""
        rows, lengths, are_arrays = self._encoder.encode(list(_checked_batch(sequences)), 0)
        emissions = engine.Emissions(self._model.table, rows, lengths)
        paths, scores = engine.viterbi(self._model.chain, emissions, on_impossible, threads)
        del emissions, rows
        if not are_arrays:
            return Decodings(split_paths(Decoding, paths, lengths, scores, self._states))
        decodings = Decodings(
            split_paths(Decoding, self._label_array(paths), lengths, scores, None)
        )
        if on_impossible == "mark":
            for index in np.flatnonzero(scores == -np.inf):
                decodings[index] = Decoding(np.full(lengths[index], None), -np.inf)
        return decodings

    def nbest(self, sequence: Symbols, n: int = 5) -> list[Decoding]:
        """The `n` likeliest paths, best first; fewer if fewer are possible."""
        emissions, is_array = self._emissions(sequence)
        found = engine.nbest(self._model.chain, emissions, n)
        return [Decoding(self._labelled(path, is_array), score) for path, score in found]

    def explain(self, sequence: Symbols) -> Explanation:
        """The trellis behind `decode`, to print, show in a notebook or plot."""
        steps = as_sequence(sequence)
        check_trellis_size(len(steps), len(self._states))
        emissions, _ = self._emissions(steps)
        path, score = engine.viterbi(self._model.chain, emissions)
        scores, back_pointers = engine.trellis(self._model.chain, emissions)
        return Explanation(self._states, steps, scores, back_pointers, path, score)

    # Evaluation

    def log_likelihood(self, sequence: Symbols) -> float:
        """log P(sequence), over all paths; minus infinity if none is possible."""
        return float(engine.log_likelihood(self._model.chain, self._emissions(sequence)[0]))

    def log_likelihood_batch(
        self, sequences: Iterable[Symbols], *, threads: int | None = None
    ) -> Floats:
        """`log_likelihood` for each sequence."""
        rows, lengths, _ = self._encoder.encode(list(_checked_batch(sequences)), 0)
        emissions = engine.Emissions(self._model.table, rows, lengths)
        return np.asarray(engine.log_likelihood(self._model.chain, emissions, threads))

    def log_joint(self, sequence: Symbols, path: Iterable[Hashable]) -> float:
        """log P(sequence, path)."""
        rows, _, _ = self._encoder.encode([sequence])
        states = labels.state_indices(self._states, path)
        if len(states) != len(rows):
            raise InputError(f"the sequence has {len(rows)} steps, but the path has {len(states)}")
        if not len(rows):
            return 0.0
        edges = np.array([self.start[states[0]], 1 if self.end is None else self.end[states[-1]]])
        moves = self.transition[states[:-1], states[1:]]
        return float(log(edges).sum() + log(moves).sum() + self._model.log_rows[rows, states].sum())

    def posteriors(self, sequence: Symbols) -> Posteriors:
        """P(state at each step | the whole sequence), with a column per state."""
        return engine.posteriors(self._model.chain, self._emissions(sequence)[0])

    def filter(self, sequence: Symbols) -> Posteriors:
        """P(state at each step | the sequence up to that step), for one that may go on."""
        return engine.filtered(self._model.chain, self._emissions(sequence)[0])

    def forecast(self, sequence: Symbols, steps: int = 1) -> Floats:
        """P(state `steps` steps after the last observation), given that the sequence goes on."""
        emissions = self._emissions(sequence)[0]
        if not emissions.n_steps:  # The first state lies one step ahead.
            now, steps = self.start, check_integer(steps, "steps") - 1
        else:
            now = engine.last_filtered(self._model.chain, emissions)
            steps = check_integer(steps, "steps", least=0)
        if not (later := advance(now, self.transition, steps)).any():
            raise InputError("under this model, the sequence is sure to have ended by then")
        return later

    def sample(self, length: int, seed: int | None = None) -> Sample:
        """Draw `length` symbols and their states. A seed makes the draw repeatable."""
        symbols, states = sampling.draw(
            self._model, check_integer(length, "length", least=0), _seed(seed)
        )
        return Sample(labels_at(self._symbols, symbols), labels_at(self._states, states))

    def _emissions(self, sequence: Symbols) -> tuple[engine.Emissions, bool]:
        rows, _, is_array = self._encoder.encode([sequence])
        return engine.Emissions(self._model.table, rows), is_array

    def _labelled(self, path: Any, as_array: bool) -> Any:
        return self._label_array(path) if as_array else labels_at(self._states, path)

    # Saving

    def _to_stored(self) -> tuple[dict[str, Any], dict[str, Floats]]:
        arrays = self._model.tables()
        settings: dict[str, Any] = {
            "states": list(map(labels.to_json, self._states)),
            "symbols": list(map(labels.to_json, self._symbols)),
            "has_end": self.end is not None,
            "has_unknown": self.unknown is not None,
        }
        if self._training:
            arrays["history"] = np.array(self._training.history)
            settings["converged"] = self._training.converged
        return settings, arrays

    @classmethod
    def _from_stored(cls, stored: StoredModel) -> "HMM":
        hmm = cls(
            stored.array("start", "d"),
            stored.array("transition", "d", 2),
            stored.array("emission", "d", 2),
            map(labels.from_json, stored.setting("states", list)),
            map(labels.from_json, stored.setting("symbols", list)),
            stored.array("end", "d") if stored.setting("has_end", bool) else None,
            stored.array("unknown", "d") if stored.setting("has_unknown", bool) else None,
        )
        if "converged" in stored.settings:
            if len(history := tuple(stored.array("history", "d"))) < 2:
                raise stored.damaged("its training history is cut short")
            hmm._training = Training(history, stored.setting("converged", bool))
        return hmm

    def __reduce__(self) -> Any:
        try:
            return super().__reduce__()
        except InputTypeError:  # A label that only pickle can hold, such as an Enum's member.
            model = Parameters(**self._model.tables())
            return self._assemble, (model, self._states, self._symbols, self._training)


def _checked_batch(sequences: Any) -> Iterable[Any]:
    """Refuse the things that iterate, but not over sequences."""
    if type(sequences) is list:
        return sequences
    if isinstance(sequences, str | bytes | Mapping | Set) or not np.iterable(sequences):
        raise InputTypeError(
            f"expected a list of sequences, not {type(sequences).__name__};"
            " put a single one in a list"
        )
    if hasattr(sequences, "columns"):  # A data frame iterates over its columns.
        raise InputTypeError("expected a list of sequences, not a data frame; pass one column")
    shape: tuple[int, ...] = getattr(sequences, "shape", ())
    if shape[1:] == (1,) and shape[0] > 1:
        advice = (
            f". {MEASUREMENTS_ADVICE}" if "float" in str(getattr(sequences, "dtype", "")) else ""
        )
        raise InputError(
            f"an array of the shape {shape} would be {shape[0]} sequences of one step;"
            f" for one sequence, pass [array.ravel()]{advice}"
        )
    return sequences


def _seed(seed: int | None) -> int | None:
    return None if seed is None else check_integer(seed, "seed", least=0)
