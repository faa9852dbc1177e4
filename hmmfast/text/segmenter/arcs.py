"""The four states of a character in its word, and the eight legal arcs between them."""

import numpy as np

STATES = "BMES"
B, M, E, S = range(4)

# In the order of a row of arc scores.
ARC_FROM = np.array([E, E, S, S, B, B, M, M])
ARC_TO = np.array([B, S, B, S, M, E, M, E])
N_ARCS = 8

ARC_BETWEEN = np.full((4, 4), -1)
ARC_BETWEEN[ARC_FROM, ARC_TO] = range(N_ARCS)

# Multiplying a row of arcs by one of these adds it up by state.
BY_SOURCE = np.eye(4)[ARC_FROM]
BY_TARGET = np.eye(4)[ARC_TO]
