"""Decoding and evaluation on arrays of log scores."""

from hmmfast._kernels.builds import BuildInfo, build_info
from hmmfast.arrays.constraints import Constraints, tag_constraints
from hmmfast.arrays.functions import (
    backward,
    beam_search,
    expected_counts,
    forward,
    log_likelihood,
    nbest,
    posteriors,
    viterbi,
)
from hmmfast.arrays.online import OnlineViterbi
from hmmfast.arrays.results import Counts, Decoding, ExpectedCounts, Forward, Posteriors, Trellis

__all__ = [
    "BuildInfo",
    "Constraints",
    "Counts",
    "Decoding",
    "ExpectedCounts",
    "Forward",
    "OnlineViterbi",
    "Posteriors",
    "Trellis",
    "backward",
    "beam_search",
    "build_info",
    "expected_counts",
    "forward",
    "log_likelihood",
    "nbest",
    "posteriors",
    "tag_constraints",
    "viterbi",
]
