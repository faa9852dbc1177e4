"""Stochastic gradient descent for a `crf` model.

A step's eight arc scores are the sum of its features' rows of weights. The gradient of the loss
for each of those rows is P(arc) less 1 for the right arc, and `sum_paths` gives the P(arc).
"""

from libc.math cimport INFINITY
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t

from hmmfast._kernels.lattice.layers cimport Layer
from hmmfast._kernels.lattice.sums cimport sum_paths
from hmmfast._support.interrupts cimport must_stop, raise_pending
from hmmfast.text._adagrad cimport descend_row
from hmmfast.text.segmenter.decoding._steps cimport CUT, JOIN


cdef enum:
    N_ARCS = 8
    # The corpus is taken in stretches of so many steps, whose two ends are held to the right
    # states. So the weights are updated as often, whether a line is a phrase or a whole document.
    STRETCH = 64

STRETCH_STEPS = STRETCH

# Here arcs are in order of their targets, B, M, E and S, as `BY_TARGET_ORDER` in arcs.py has them.
cdef int32_t[5] FIRST_ARCS = [0, 2, 4, 6, 8]
cdef int32_t[N_ARCS] SOURCES = [2, 3, 0, 1, 0, 1, 2, 3]
cdef int32_t[N_ARCS] FROM_START = [0, 0, 0, 0, 0, 0, 0, 0]
cdef uint8_t[N_ARCS] STARTS_WORD = [1, 1, 0, 0, 0, 0, 1, 1]


cdef inline void add_rows(
    float* total, const float* weights, const int32_t* rows, Py_ssize_t n_rows
) noexcept nogil:
    cdef Py_ssize_t k, arc
    for k in range(n_rows):
        for arc in range(N_ARCS):
            total[arc] += weights[<Py_ssize_t>rows[k] * N_ARCS + arc]


def descend(
    const int64_t[::1] stretches,        # the first step of each, in the order to take them
    const int32_t[:, ::1] features,      # by step, the rows of `weights` that every step has
    const int32_t[::1] word_features,    # the rows that words add, step after step
    const int64_t[::1] word_starts,      # by step and one more, where its word features start
    const uint8_t[::1] right_arcs,       # by step
    const uint8_t[::1] gaps,             # by step
    const int16_t[:, ::1] base_scores,   # by step, in 2**-8 nats; or None
    float[:, ::1] weights,
    float[::1] history,
    float rate,
    float margin,  # a wrong gap is given so much score, so that the right one learns to beat it
):
    """Take a step of descent on each stretch. The caller has checked every index."""
    cdef Layer[STRETCH] layers
    cdef double[STRETCH * N_ARCS] scores, shares
    cdef double[STRETCH * 4] states
    cdef float[N_ARCS] row
    cdef float squared_norm
    cdef Py_ssize_t i, first, size, t, step, k, arc, feature, unchecked = 0
    cdef bint has_base = base_scores is not None
    cdef uint8_t right = 0, barred
    for t in range(STRETCH):
        layers[t] = Layer(4, &FIRST_ARCS[0], &SOURCES[0], &scores[t * N_ARCS])
    layers[0].sources = FROM_START
    with nogil:
        for i in range(stretches.shape[0]):
            first = stretches[i]
            size = min(right_arcs.shape[0] - first, <Py_ssize_t>STRETCH)
            for t in range(size):
                step, right = first + t, right_arcs[first + t]
                for arc in range(N_ARCS):
                    row[arc] = margin * (STARTS_WORD[arc] ^ STARTS_WORD[right])
                if has_base:
                    for arc in range(N_ARCS):
                        row[arc] += base_scores[step, arc] / <float>256
                add_rows(row, &weights[0, 0], &features[step, 0], features.shape[1])
                k = word_starts[step]
                add_rows(row, &weights[0, 0], &word_features[0] + k, word_starts[step + 1] - k)
                barred = 0 if gaps[step] == CUT else 1 if gaps[step] == JOIN else 2
                for arc in range(N_ARCS):
                    scores[t * N_ARCS + arc] = (
                        -INFINITY if STARTS_WORD[arc] == barred else row[arc] - row[right]
                    )
            for arc in range(N_ARCS):
                if SOURCES[arc] != SOURCES[right_arcs[first]]:
                    scores[arc] = -INFINITY
                if arc // 2 != right // 2:
                    scores[(size - 1) * N_ARCS + arc] = -INFINITY
            sum_paths(layers, size, shares, states)

            for t in range(size):
                step, squared_norm = first + t, 0
                shares[t * N_ARCS + right_arcs[step]] -= 1
                for arc in range(N_ARCS):
                    row[arc] = shares[t * N_ARCS + arc]
                    squared_norm += row[arc] * row[arc]
                if squared_norm < 1e-5:  # most steps are soon right, and would change nothing
                    continue
                for k in range(-features.shape[1], word_starts[step + 1] - word_starts[step]):
                    feature = features[step, ~k] if k < 0 else word_features[word_starts[step] + k]
                    descend_row(
                        &weights[feature, 0], &history[feature], row, N_ARCS, squared_norm, rate
                    )
            if must_stop(&unchecked, 200 * size):
                break
    raise_pending()
