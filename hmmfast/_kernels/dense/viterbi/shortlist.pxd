"""A Viterbi step that skips the sources which provably can't win, and so stays exact.

The few best states go first. The lowest score that they give any destination is then a bar: a
state whose score plus its best arc doesn't clear the bar improves no destination. The sharper
the emissions, the more states that rules out.
"""

from libc.float cimport DBL_MAX
from libc.stdint cimport int32_t, uint64_t

from hmmfast._kernels.dense.interface cimport ChainView
from hmmfast._kernels.dense.padded_row cimport row_min
from hmmfast._kernels.dense.product cimport max_plus_from
from hmmfast._native.platform cimport lowest_bit, specialised
from hmmfast._native.vector cimport (
    ALL_LANES, LANES, add, larger, less_bits, load, splat, store, vec
)


cdef enum:
    MANY_STATES = 256
    MAX_HEATS = 16


cdef inline Py_ssize_t max_plus_from_contenders(
    const ChainView* chain, const double* row, int32_t* sources, double* out
) noexcept nogil:
    """`row` times the dense matrix. Returns how many sources that took."""
    cdef Py_ssize_t n_leaders, n_others
    cdef double lead = _lead(row, chain.stride, 8 if chain.n_states < MANY_STATES else MAX_HEATS)
    _list_sources(True, chain, row, lead, 0, sources, &n_leaders)
    max_plus_from(&chain.scores, row, sources, n_leaders, False, out)
    _list_sources(False, chain, row, lead, row_min(out, chain.n_states), sources, &n_others)
    if n_others > 0:
        max_plus_from(&chain.scores, row, sources, n_others, True, out)
    return n_leaders + n_others


cdef inline double _lead(const double* row, Py_ssize_t stride, int n_heats) noexcept nogil:
    """A score that about 3 * `n_heats` states reach: that of the worst winner of a heat."""
    cdef double[MAX_HEATS] winners
    cdef Py_ssize_t v, i
    cdef vec best
    for v in range(n_heats // LANES):
        best = splat(-DBL_MAX)
        for i in range(stride // n_heats):
            best = larger(best, load(row + i * n_heats + v * LANES))
        store(winners + v * LANES, best)
    return row_min(winners, n_heats)


cdef inline specialised _list_sources(
    bint leaders,
    const ChainView* chain,
    const double* row,
    double lead,
    double bar,
    int32_t* sources,
    Py_ssize_t* count,
) noexcept nogil:
    """List the states that reach `lead`, or else those of the others that can clear `bar`."""
    cdef Py_ssize_t word, v, state, n_listed = 0
    cdef uint64_t chosen, behind
    cdef vec scores
    for word in range((chain.stride + 63) // 64):
        chosen = 0
        for v in range(min(64, chain.stride - 64 * word) // LANES):
            state = 64 * word + v * LANES
            scores = load(row + state)
            behind = less_bits(scores, splat(lead))
            if leaders:
                chosen |= (behind ^ ALL_LANES) << v * LANES
            else:
                behind &= less_bits(splat(bar), add(scores, load(chain.best_arcs + state)))
                chosen |= behind << v * LANES
        while chosen != 0:
            sources[n_listed] = 64 * word + lowest_bit(chosen)
            n_listed += 1
            chosen &= chosen - 1
    count[0] = n_listed
