"""The four states of a character in its word, and the eight legal arcs between them."""

import numpy as np
from numpy.typing import NDArray

STATES = "BMES"
B, M, E, S = range(4)

# In the order of a row of arc scores.
ARC_FROM = np.array([E, E, S, S, B, B, M, M])
ARC_TO = np.array([B, S, B, S, M, E, M, E])
N_ARCS = 8
STARTS_WORD = ARC_FROM >= E
# The same arcs in the order of `bmes.pxd`'s vectors, and in the order of their targets.
KERNEL_ORDER = [0, 4, 1, 5, 2, 6, 3, 7]
BY_TARGET_ORDER = [0, 2, 4, 6, 5, 7, 1, 3]

JOIN, CUT, LINK = 1, 2, 4  # what may be settled about a gap, as in _steps.pxd

ARC_BETWEEN = np.full((4, 4), -1, np.int8)
ARC_BETWEEN[ARC_FROM, ARC_TO] = range(N_ARCS)

# Multiplying a row of arcs by one of these adds it up by state.
BY_SOURCE = np.eye(4)[ARC_FROM]
BY_TARGET = np.eye(4)[ARC_TO]

_STATE_BY_START_AND_END = np.array([[M, E], [B, S]], np.int8)


def arcs_of_cuts(cuts: NDArray[np.int8]) -> NDArray[np.int8]:
    """The arc from each character to the next, given 1 or 0 for every gap, both ends included."""
    states = _STATE_BY_START_AND_END[cuts[:-1], cuts[1:]]
    arcs: NDArray[np.int8] = ARC_BETWEEN[states[:-1], states[1:]]
    return arcs
