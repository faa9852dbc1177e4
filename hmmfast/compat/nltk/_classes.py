"""The tagger and its trainer, each of which makes the other.

`install()` copies these methods onto nltk's classes, so none of them may use a bare `super()`.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from nltk.probability import ConditionalProbDist, MLEProbDist, MutableProbDist
from nltk.tag import hmm

from hmmfast.arrays import engine
from hmmfast.arrays.results import Counts
from hmmfast.compat._arrays import Floats
from hmmfast.compat._patching import original_methods
from hmmfast.compat.nltk._tables import (
    LN_2,
    NLTK_LOG_ZERO,
    NltkTagger,
    TaggingTables,
    best_path,
    ignore_unseen,
    penalise_zeros,
    read_chain,
    read_outputs,
)
from hmmfast.compat.nltk._training import (
    BaumWelch,
    TaggedSymbol,
    as_tokens,
    count_labelled,
    extended,
    lidstone,
)
from hmmfast.errors import ImpossibleSequenceError, InputError

Sequences = Iterable[Iterable[Any]]
DistributionFactory = Callable[[Any, int], Any]

_PeerTrainer = original_methods(hmm.HiddenMarkovModelTrainer)


class HiddenMarkovModelTagger(hmm.HiddenMarkovModelTagger):
    """nltk's tagger, with the same arguments and methods.

    As in nltk, `tag` and `best_path` read the distributions once, until `reset_cache()`. The other
    methods read them on every call.
    """

    _cache: Any

    @classmethod
    def _train(
        cls,
        labeled_sequence: Sequences,
        test_sequence: Sequences | None = None,
        unlabeled_sequence: Sequences | None = None,
        transform: Callable[[Any], Any] = hmm._identity,
        estimator: DistributionFactory | None = None,
        **kwargs: Any,
    ) -> NltkTagger:
        trainer = HiddenMarkovModelTrainer()
        counted = trainer.train_supervised(map(transform, labeled_sequence), estimator or lidstone)
        distributions = counted._transitions, counted._outputs, counted._priors
        tagger = cls(counted._symbols, counted._states, *distributions, transform=transform)
        if test_sequence:
            tagger.test(test_sequence, verbose=kwargs.get("verbose", False))
        if unlabeled_sequence:
            max_iterations = kwargs.get("max_iterations", 5)
            trainer.train_unsupervised(
                unlabeled_sequence, model=tagger, max_iterations=max_iterations
            )
            if test_sequence:
                tagger.test(test_sequence, verbose=kwargs.get("verbose", False))
        return tagger

    def _best_path(self, unlabeled_sequence: Sequence[Hashable]) -> list[Hashable]:
        tables, states = self._cache, self._states
        if type(tables) is not TaggingTables:
            tables = self._cache = TaggingTables(self)
        return [states[state] for state in tables.best_path(self, unlabeled_sequence).tolist()]

    def _best_path_simple(self, unlabeled_sequence: Sequence[Hashable]) -> list[Hashable]:
        log_frames = read_outputs(self, unlabeled_sequence)
        return [self._states[state] for state in best_path(*read_chain(self), log_frames).tolist()]

    def probability(self, sequence: Iterable[Any]) -> float:
        """P(symbols, tags) for (symbol, tag) tokens; P(symbols) if the tags are None."""
        return float(2 ** self.log_probability(sequence))

    def log_probability(self, sequence: Iterable[Any]) -> float:
        """The base-2 log of `probability`."""
        if type(tokens := self._transform(sequence)) is not list:
            tokens = list(tokens)
        score, previous = 0.0, None
        for token in tokens:
            # A false tag such as 0 is a label if the model has it, and otherwise a missing one.
            if isinstance(token, str) or not ((state := token[1]) or state in self._states):
                return _log_marginal(self, as_tokens(tokens))
            source = self._priors if previous is None else self._transitions[previous]
            score += source.logprob(state) + self._output_logprob(state, token[0])
            previous = state
        return -np.inf if score <= NLTK_LOG_ZERO else score

    def entropy(self, unlabeled_sequence: Iterable[Any]) -> float:
        """The entropy, in bits, of the distribution over whole taggings."""
        counts, tables = _expected_counts(self, unlabeled_sequence)
        expected_log_joint = sum(
            used[used > 0] @ table[used > 0]
            for used, table in zip(
                (counts.start, counts.transition, counts.emission), tables, strict=True
            )
        )
        return float(counts.log_likelihood / LN_2 - expected_log_joint)

    def point_entropy(self, unlabeled_sequence: Iterable[Any]) -> Floats:
        """The entropy, in bits, of each token's tag."""
        posteriors = _expected_counts(self, unlabeled_sequence)[0].emission
        bits = np.log2(posteriors, out=np.zeros_like(posteriors), where=posteriors > 0)
        return np.asarray(-(posteriors * bits).sum(axis=1))


def _log_marginal(tagger: NltkTagger, tokens: list[TaggedSymbol]) -> float:
    labelled = [bool(tag) or tag in tagger._states for _, tag in tokens]
    if any(labelled):
        raise InputError(
            f"token {labelled.index(True)} has a tag and token {labelled.index(False)} has none;"
            " tag every token or none"
        )
    log_frames = read_outputs(tagger, [symbol for symbol, _ in tokens])
    return float(engine.log_likelihood(*_in_nats(*read_chain(tagger), log_frames))) / LN_2


def _in_nats(
    log_start: Floats, log_trans: Floats, log_frames: Floats
) -> tuple[engine.Chain, engine.Emissions]:
    return engine.Chain(log_start * LN_2, log_trans * LN_2), engine.Emissions(log_frames * LN_2)


def _expected_counts(tagger: NltkTagger, sequence: Iterable[Any]) -> tuple[Counts, list[Floats]]:
    """The counts under the scores that tagging uses, and those scores."""
    symbols = [symbol for symbol, _ in as_tokens(tagger._transform(sequence))]
    tables = [*read_chain(tagger), ignore_unseen(read_outputs(tagger, symbols))]
    try:
        return engine.expected_counts(*_in_nats(*tables)), tables
    except ImpossibleSequenceError:
        tables = penalise_zeros(*tables)
        return engine.expected_counts(*_in_nats(*tables)), tables


class HiddenMarkovModelTrainer(hmm.HiddenMarkovModelTrainer):
    """nltk's trainer, with the same arguments and methods."""

    _states: Collection[Hashable]
    _symbols: Collection[Hashable]

    def train(
        self,
        labeled_sequences: Sequences | None = None,
        unlabeled_sequences: Sequences | None = None,
        **kwargs: Any,
    ) -> NltkTagger:
        """Supervised training, then unsupervised training from its result; either may be absent."""
        if not unlabeled_sequences:
            if not labeled_sequences:
                raise InputError("training needs labeled_sequences or unlabeled_sequences")
            return self.train_supervised(labeled_sequences, **kwargs)
        if labeled_sequences:
            supervised = {"estimator": kwargs.pop("estimator")} if "estimator" in kwargs else {}
            kwargs["model"] = self.train_supervised(labeled_sequences, **supervised)
        return self.train_unsupervised(unlabeled_sequences, **kwargs)

    def train_supervised(
        self, labelled_sequences: Sequences, estimator: DistributionFactory | None = None
    ) -> NltkTagger:
        """Count sequences of (symbol, tag). The default estimator does no smoothing."""
        estimator = estimator or MLEProbDist
        counts = count_labelled(labelled_sequences)
        self._states = extended(self._states, counts.outputs)
        self._symbols = extended(self._symbols, counts.symbols)
        priors = estimator(counts.starts, len(self._states))
        transitions = ConditionalProbDist(counts.transitions, estimator, len(self._states))
        outputs = ConditionalProbDist(counts.outputs, estimator, len(self._symbols))
        return _tagger_class(self)(self._symbols, self._states, transitions, outputs, priors)

    def train_unsupervised(
        self, unlabeled_sequences: Sequences, update_outputs: bool = True, **kwargs: Any
    ) -> NltkTagger:
        """Baum-Welch on `model`, in place, or from a random start.

        Also takes `max_iterations`, `convergence_logprob` and `update_priors`. The last is ours:
        by default the start probabilities stay fixed, as in nltk.
        """
        sequences = [[symbol for symbol, _ in as_tokens(tokens)] for tokens in unlabeled_sequences]
        tagger = kwargs.get("model")
        if update_outputs:
            owner = tagger or self
            owner._symbols = extended(owner._symbols, dict.fromkeys(chain(*sequences)))
        # With no iterations, nltk only draws the random start and makes the distributions mutable.
        start = _PeerTrainer.train_unsupervised(
            self, [], update_outputs, model=tagger, max_iterations=0
        )
        if not tagger:
            distributions = start._transitions, start._outputs, start._priors
            tagger = _tagger_class(self)(start._symbols, start._states, *distributions)
        update_priors = kwargs.get("update_priors", False)
        if update_priors:
            tagger._priors = MutableProbDist(tagger._priors, tagger._states)

        baum_welch, previous = BaumWelch(tagger, sequences), np.inf
        for iteration in range(kwargs.get("max_iterations", 1000)):
            log_probability = baum_welch.step(update_outputs, update_priors)
            print("iteration", iteration, "logprob", log_probability)
            if abs(log_probability - previous) < kwargs.get("convergence_logprob", 1e-6):
                break
            previous = log_probability
        return tagger


def _tagger_class(trainer: object) -> type[NltkTagger]:
    """After `install()`, nltk's trainer still makes nltk's tagger."""
    ours = isinstance(trainer, HiddenMarkovModelTrainer)
    return HiddenMarkovModelTagger if ours else hmm.HiddenMarkovModelTagger
