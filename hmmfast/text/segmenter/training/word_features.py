"""What a `crf` model knows of a word: its length, its count in a list, and how the corpus cuts it.

Words that are alike in these share their weights, so the model also trusts words that it has only
seen in a list.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmfast.text.cutting._word_index import WordIndex
from hmmfast.text.segmenter.characters import BOUNDARY

N_FOLDS = 5
N_LENGTHS = 4  # 2, 3, 4 and longer
LISTED_COUNTS = [1e-9, *2 ** np.arange(1.5, 14, 1.5)]  # the edges between classes
OCCURRENCES = [1, 2, 4, 10, 40]
WHOLE_SHARES = [1e-9, 0.05, 0.2, 0.45, 0.7, 0.9, 0.99]

N_LISTED_CLASSES = (len(LISTED_COUNTS) + 1) * N_LENGTHS
N_CLASSES = N_LISTED_CLASSES + (len(OCCURRENCES) + 1) * (len(WHOLE_SHARES) + 1) * 2 * N_LENGTHS
# A class has a row of weights for a word's first pair of characters, its inner ones and its last.
FIRST, INNER, LAST = range(3)


class WordFeatures(NamedTuple):
    rows: NDArray[np.int32]  # class * 3 + FIRST, INNER or LAST, step after step
    starts: NDArray[np.int64]  # by step and one more: where its rows start
    classes: NDArray[np.int64]  # by word: its two classes once the whole corpus is counted


def find_word_features(
    spelled: NDArray[np.uint32],  # the words' symbols, each word followed by the boundary
    listed: NDArray[np.float64],  # by word: its count in the list, or 0
    symbols: NDArray[np.uint32],  # by step
    cuts: NDArray[np.int8],  # 1 where a word of the corpus starts, by step
) -> WordFeatures:
    padded = np.pad(symbols, (0, 16), constant_values=BOUNDARY)
    found = WordIndex(spelled.data, BOUNDARY).matches(padded.data)
    starts, lengths, words = np.frombuffer(found, np.int32).reshape(-1, 3).T
    n_started = np.cumsum(cuts, dtype=np.int32)
    ends = starts + lengths
    is_whole = cuts[starts] & cuts[ends] & (n_started[ends] - n_started[starts] == 1)

    # A list made from the corpus would hold every word of it, and the model would trust it too
    # much. So each fifth of the corpus sees only what the other four say of a word.
    cells = words.astype(np.int64) * N_FOLDS + starts.astype(np.int64) * N_FOLDS // len(symbols)
    seen, whole = (np.bincount(cells, each, len(listed) * N_FOLDS) for each in (None, is_whole))
    all_seen, all_whole = (each.reshape(-1, N_FOLDS).sum(1) for each in (seen, whole))
    seen, whole = all_seen[words] - seen[cells], all_whole[words] - whole[cells]
    is_known = (listed[words] > 0) | (whole > 0)
    classes = _classify(lengths, listed[words], seen, whole)[is_known]
    starts, n_pairs = starts[is_known], lengths[is_known] - 1

    match = np.repeat(np.arange(len(starts)), n_pairs)
    place = np.arange(len(match)) - (np.cumsum(n_pairs) - n_pairs)[match]
    role = np.where(place == 0, FIRST, np.where(place == n_pairs[match] - 1, LAST, INNER))
    steps = starts[match] + place + 1
    order = np.argsort(steps, kind="stable")
    rows = classes[match[order]] * 3 + role[order, None]
    word_lengths = np.diff(np.flatnonzero(spelled == BOUNDARY), prepend=-1) - 1
    return WordFeatures(
        rows.astype(np.int32).ravel(),
        2 * np.r_[0, np.cumsum(np.bincount(steps, minlength=len(symbols)), dtype=np.int64)],
        _classify(word_lengths, listed, all_seen, all_whole),
    )


def _classify(
    lengths: NDArray[np.integer],
    listed: NDArray[np.float64],
    seen: NDArray[Any],  # how often its characters occur together
    whole: NDArray[Any],  # how often they are a word there
) -> NDArray[np.int64]:
    by_list = np.digitize(listed, LISTED_COUNTS)
    by_corpus = np.digitize(seen, OCCURRENCES) * (len(WHOLE_SHARES) + 1)
    by_corpus += np.digitize(whole / np.maximum(seen, 1), WHOLE_SHARES)
    by_length = np.clip(lengths - 2, 0, N_LENGTHS - 1)
    by_corpus = N_LISTED_CLASSES + (by_corpus * 2 + (listed > 0)) * N_LENGTHS + by_length
    return np.column_stack([by_list * N_LENGTHS + by_length, by_corpus]).astype(np.int64)
