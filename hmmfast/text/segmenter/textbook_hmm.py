"""A segmenter's textbook tables as an `HMM` over characters."""

import numpy as np

from hmmfast.models import HMM
from hmmfast.text.segmenter.arcs import ARC_FROM, ARC_TO, STATES
from hmmfast.text.segmenter.characters import UNKNOWN, code_points
from hmmfast.text.segmenter.tables import Tables
from hmmfast.text.segmenter.textbook import classic_model


def textbook_hmm(tables: Tables) -> HMM:
    model = classic_model(tables.textbook_counts)
    transition = np.zeros((4, 4))
    transition[ARC_FROM, ARC_TO] = model.arcs

    chars = sorted(set(tables.vocabulary_lines()) - {"\n"})
    ranges = np.searchsorted(tables.range_starts, code_points("".join(chars)), "right") - 1
    symbols = np.asarray(tables.range_values)[ranges] & 0xFFFF
    # Characters that read as one symbol, such as the digits, share its probability.
    emission = model.emission[symbols].T / np.bincount(symbols)[symbols]
    return HMM(
        model.start,
        transition,
        emission,
        states=STATES,
        symbols=chars,
        end=[0, 0, 1, 1],
        unknown=model.emission[UNKNOWN],
    )
