"""Decoding and evaluation on arrays of log scores."""

from hmmfast._kernels.builds import BuildInfo, build_info
from hmmfast.arrays._transitions import Transitions
from hmmfast.arrays.constraints import Constraints, tag_constraints
from hmmfast.arrays.functions import (
    backward,
    beam_search,
    expected_counts,
    forward,
    log_likelihood,
    nbest,
    posteriors,
    sample_paths,
    viterbi,
)
from hmmfast.arrays.online import OnlineFilter, OnlineViterbi
from hmmfast.arrays.results import Counts, Decoding, ExpectedCounts, Forward, Posteriors, Trellis

__all__ = [
    "BuildInfo",
    "Constraints",
    "Counts",
    "Decoding",
    "ExpectedCounts",
    "Forward",
    "OnlineFilter",
    "OnlineViterbi",
    "Posteriors",
    "Transitions",
    "Trellis",
    "backward",
    "beam_search",
    "build_info",
    "expected_counts",
    "forward",
    "log_likelihood",
    "nbest",
    "posteriors",
    "sample_paths",
    "tag_constraints",
    "viterbi",
]
