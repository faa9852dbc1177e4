"""P(tag | spelling): a softmax over features of a word, fitted to each distinct word once."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from hmmfast.text.tagger._descent import descend
from hmmfast.text.tagger._vocabulary import FEATURES_PER_WORD, Vocabulary
from hmmfast.text.tagger.corpus import MAX_CELLS, AnyFloats, Corpus, Ints

_LEARNING_RATE = 0.3
_EPOCHS = 4
# A small vocabulary is gone through more often, up to this many words or ten times.
_MIN_UPDATES = 10_000


class Guesser:
    """Row 0 of `weights` is zeros, for the features that are too rare to have their own."""

    def __init__(
        self, corpus: Corpus, lexicon: Mapping[str, str], free_tag: int, max_features: int
    ) -> None:
        # A word's class in the lexicon is one more feature, and labels a word with no counts.
        numbers = {name: number for number, name in enumerate(sorted(set(lexicon.values())), 1)}
        classes = np.array([numbers.get(lexicon.get(word, ""), 0) for word in corpus.words])
        n_counted = corpus.n_counted_words
        labels = [corpus.commonest_tags(), corpus.n_tags + classes[n_counted:]]
        self.word_labels = np.concatenate(labels).astype(np.uint16)
        if lexicon:  # that a word is usually outside every span says less than its class
            is_outside = self.word_labels == free_tag
            self.word_labels[is_outside] = corpus.n_tags + classes[is_outside]

        keys = np.zeros((len(corpus.words) + 1, FEATURES_PER_WORD + 1), np.uint64)
        lengths = np.fromiter(map(len, corpus.words), np.uint16)
        no_folding = np.empty(0, np.uint16)
        vocabulary = Vocabulary(
            "".join(corpus.words), lengths, self.word_labels, np.ones_like(lengths), no_folding
        )
        vocabulary.write_features(corpus.words, keys[1:])
        keys[1:, -1] = 2 * classes  # the keys of spellings are odd

        limit = min(max_features, MAX_CELLS // corpus.n_tags)
        self.keys, self._features = _number_features(keys, n_counted, limit)
        self.weights = np.zeros((len(self.keys), corpus.n_tags), np.float32)
        self._fit(corpus)

    def _fit(self, corpus: Corpus) -> None:
        gradient_sums = np.ones(len(self.weights), np.float32)
        scratch = np.empty(corpus.n_tags, np.float32)
        order = np.random.RandomState(0).permutation(corpus.n_counted_words) + 1
        for _ in range(min(max(_EPOCHS, _MIN_UPDATES // len(order)), 10)):
            for words, counts in corpus.tag_counts(order):
                counts /= counts.sum(axis=1, keepdims=True)
                features = self._features[words]
                descend(self.weights, gradient_sums, features, counts, scratch, _LEARNING_RATE)

    def probabilities(self, words: Ints) -> AnyFloats:
        """A row by tag for each word."""
        scores = np.zeros((len(words), self.weights.shape[1]), np.float32)
        for rows in self._features[words].T:
            scores += self.weights.take(rows, axis=0)
        scores = np.exp(scores - scores.max(axis=1, keepdims=True))
        return scores / scores.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]


def _number_features(
    keys: NDArray[np.uint64], n_counted: int, limit: int
) -> tuple[NDArray[np.uint64], NDArray[np.int32]]:
    """The keys that two counted words share, commonest first after key 0, and each key's number."""
    distinct, where = np.unique(keys.ravel(), return_inverse=True)
    n_words = np.bincount(where[: (n_counted + 1) * keys.shape[1]], minlength=len(distinct))
    n_words[0] = keys.size
    kept = np.argsort(-n_words, kind="stable")[: min(limit, np.count_nonzero(n_words >= 2))]
    numbers = np.zeros(len(distinct), np.int32)
    numbers[kept] = np.arange(len(kept))
    return distinct[kept], numbers[where].reshape(keys.shape)
