"""A Viterbi step that skips the arcs which provably can't win, and so stays exact.

    out[j] = max over i of (row[i] + trans[i, j])

The few best states of `row`, the leaders, go first. An arc from any other state can only win if
it is a good one, and there are two ways to find those:

- By source. The lowest score that the leaders give any destination is a bar. A state whose score
  plus its best arc doesn't clear the bar is skipped. That leaves few if emissions are sharp.
- By destination. Try each destination's few best arcs, which were ranked beforehand. If it then
  has more than any other state could give it by any other arc, its column is skipped.

While neither way skips enough, steps take the whole N x N product, with a new trial now and then.
"""

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint64_t

from hmmfast._kernels.dense.interface cimport ChainView
from hmmfast._kernels.dense.matrix cimport DENSE
from hmmfast._kernels.dense.padded_row cimport row_min, row_sum
from hmmfast._kernels.dense.product cimport TILE_ROWS, fits_in_registers, max_plus_from
from hmmfast._kernels.dense.viterbi.beam cimport prune
from hmmfast._native.arena cimport Arena, take, take_doubles
from hmmfast._native.platform cimport lowest_bit, specialised, standalone
from hmmfast._native.vector cimport (
    ALL_LANES, LANES, add, gather, larger, largest, less_bits, load, splat, store, vec
)


cdef enum:
    MIN_SHORTLIST_STATES = 12 * LANES + 1  # with fewer, choosing takes as long as it saves
    MIN_RANKED_STATES = 72
    MANY_STATES = 200
    MAX_GROUPS = 32
    STEPS_BETWEEN_TRIALS = 24
    STEPS_BEFORE_RANKING = 48  # ranking the arcs costs about as much as these many whole steps


cdef enum StateList:
    LEADERS  # the sources whose score is at least `lead`; see `_lead`
    CONTENDERS  # the other sources that can clear the bar
    DOUBTFUL  # the destinations that an unranked arc from another source might improve


cdef struct Shortlist:
    Py_ssize_t n_whole_steps  # how many to take before trying a shortlist again
    Py_ssize_t n_ranked_steps  # how many to take before trying to go by source again
    Py_ssize_t n_slow_steps  # so far, in which going by source skipped little
    Py_ssize_t source_cost  # of the last few steps by source
    # The ranked arcs: for each vector of destinations, `n_ranked` vectors of arcs into them.
    Py_ssize_t n_ranked
    int32_t* sources
    double* scores
    double* cutoffs  # a padded row: no arc into a destination that isn't ranked scores more
    double* spare  # three rows


cdef inline void prepare_shortlist(
    Shortlist* shortlist, const ChainView* chain, Arena* arena
) noexcept nogil:
    shortlist.n_whole_steps = shortlist.n_ranked_steps = 0
    shortlist.n_slow_steps = shortlist.n_ranked = 0
    shortlist.source_cost = chain.n_states
    if chain.n_states < MIN_RANKED_STATES or chain.trans.log_columns == NULL:
        return
    shortlist.n_ranked = 5 + min(chain.n_states, 1024) // 40
    shortlist.sources = <int32_t*>take(arena, shortlist.n_ranked * chain.stride, sizeof(int32_t))
    shortlist.scores = take_doubles(arena, (shortlist.n_ranked + 4) * chain.stride)
    if not arena.failed:
        shortlist.cutoffs = shortlist.scores + shortlist.n_ranked * chain.stride
        shortlist.spare = shortlist.cutoffs + chain.stride


cdef inline Py_ssize_t take_whole_steps(
    Shortlist* shortlist, const ChainView* chain, Py_ssize_t most
) noexcept nogil:
    """How many of the next steps to take with the whole product."""
    if chain.n_states < MIN_SHORTLIST_STATES:
        return most
    most = min(most, shortlist.n_whole_steps)
    shortlist.n_whole_steps -= most
    return most


cdef inline bint max_plus_by_shortlist(
    Shortlist* shortlist,
    const ChainView* chain,
    const double* rows,
    Py_ssize_t n_rows,
    int32_t* states,
    double* out,
) noexcept nogil:
    """Consecutive rows times the matrix. False if the whole product is likely to be quicker."""
    if chain.n_states < MIN_SHORTLIST_STATES or chain.trans.scores.layout != DENSE:
        return False
    cdef Py_ssize_t r, n_skipped = 0, n = chain.n_states
    if shortlist.n_whole_steps > 0:
        shortlist.n_whole_steps -= 1
        _count_slow_steps(shortlist, chain, n_rows, states)
        return False
    for r in range(n_rows):
        n_skipped += n - _step(
            shortlist, chain, rows + r * chain.stride, states, out + r * chain.stride
        )
    # A shortlist pays if it skips 2/8 of the matrix. It takes 3/8 to beat a product in registers,
    # and 5/8 to beat AVX-512 on a group that shares each load from the matrix.
    cdef int eighths = 3 if fits_in_registers(&chain.trans.scores) else 2
    if 8 * n_skipped < (5 if LANES > 4 and n_rows >= TILE_ROWS else eighths) * n * n_rows:
        # Going by destination, if it is about to start, gets its turn first.
        if shortlist.n_ranked_steps < STEPS_BETWEEN_TRIALS - n_rows:
            shortlist.n_whole_steps, shortlist.n_ranked_steps = STEPS_BETWEEN_TRIALS, 0
    return True


cdef inline Py_ssize_t _step(
    Shortlist* shortlist, const ChainView* chain, const double* row, int32_t* states, double* out
) noexcept nogil:
    """Returns the cost, in rows of the matrix."""
    cdef Py_ssize_t n_leaders, count, n = chain.n_states
    cdef Py_ssize_t ranked_cost = LANES * shortlist.n_ranked  # its arcs are read one by one
    cdef double lead = _lead(row, chain.stride, shortlist.n_ranked_steps == 0)
    _list_states(LEADERS, chain.stride, row, lead, NULL, 0, states, &n_leaders)
    max_plus_from(&chain.trans.scores, row, states, n_leaders, False, out)
    if shortlist.n_ranked_steps > 0:
        shortlist.n_ranked_steps -= 1
        _take_ranked_arcs(shortlist, chain, row, out)
        _list_states(DOUBTFUL, chain.stride, out, lead, shortlist.cutoffs, 0, states, &count)
        _take_columns(chain, row, states, count, out)
        return n_leaders + ranked_cost + count

    cdef double bar = row_min(out, n)
    _list_states(CONTENDERS, chain.stride, row, lead, chain.trans.best_arcs, bar, states, &count)
    if count > 0:
        max_plus_from(&chain.trans.scores, row, states, count, True, out)
    shortlist.source_cost = (shortlist.source_cost + n_leaders + count) // 2
    if shortlist.source_cost > min(24 + 2 * ranked_cost, 5 * n // 8):
        _count_slow_steps(shortlist, chain, 1, states)
        if shortlist.n_slow_steps >= STEPS_BEFORE_RANKING:
            shortlist.n_ranked_steps = STEPS_BETWEEN_TRIALS
    return n_leaders + count


cdef inline double _lead(const double* row, Py_ssize_t stride, bint by_source) noexcept nogil:
    """The score that makes a state a leader, estimated without sorting the row.

    The states are dealt into groups, and each group's best score is found. Going by source needs
    many leaders, so it takes the lowest of those. Going by destination takes their mean.
    """
    cdef double[MAX_GROUPS] bests
    cdef Py_ssize_t v, i, n_groups = (8 if stride < MANY_STATES else 16) * (1 if by_source else 2)
    cdef vec best
    for v in range(n_groups // LANES):
        best = splat(-DBL_MAX / 64)  # so that their sum is finite
        for i in range(stride // n_groups):
            best = larger(best, load(row + i * n_groups + v * LANES))
        store(bests + v * LANES, best)
    return row_min(bests, n_groups) if by_source else row_sum(bests, n_groups) / n_groups


cdef inline specialised _list_states(
    StateList kind,
    Py_ssize_t stride,
    const double* row,
    double lead,
    const double* arcs,  # per state: its best arc out, or for DOUBTFUL its `cutoffs`
    double bar,
    int32_t* states,
    Py_ssize_t* count,
) noexcept nogil:
    cdef Py_ssize_t word, v, state, n_listed = 0
    cdef uint64_t chosen, bits
    cdef vec scores
    for word in range((stride + 63) // 64):
        chosen = 0
        for v in range(min(64, stride - 64 * word) // LANES):
            state = 64 * word + v * LANES
            scores = load(row + state)
            if kind == LEADERS:
                bits = less_bits(scores, splat(lead)) ^ ALL_LANES
            elif kind == CONTENDERS:
                bits = less_bits(scores, splat(lead))
                bits &= less_bits(splat(bar), add(scores, load(arcs + state)))
            else:
                bits = less_bits(scores, add(splat(lead), load(arcs + state)))
            chosen |= bits << v * LANES
        while chosen != 0:
            states[n_listed] = 64 * word + lowest_bit(chosen)
            n_listed += 1
            chosen &= chosen - 1
    count[0] = n_listed


cdef inline void _count_slow_steps(
    Shortlist* shortlist, const ChainView* chain, Py_ssize_t count, int32_t* states
) noexcept nogil:
    """Rank the arcs once a call has lasted long enough to pay for it."""
    if shortlist.n_ranked == 0 or shortlist.n_slow_steps >= STEPS_BEFORE_RANKING:
        return
    shortlist.n_slow_steps += count
    if shortlist.n_slow_steps >= STEPS_BEFORE_RANKING:
        _rank_arcs(shortlist, chain, states)


cdef inline standalone _rank_arcs(
    Shortlist* shortlist, const ChainView* chain, int32_t* best
) noexcept nogil:
    cdef Py_ssize_t to, k, count, cell, n = chain.n_states, n_ranked = shortlist.n_ranked
    cdef double* column = shortlist.spare
    for to in range(chain.stride):
        count = 0
        if to < n:
            for k in range(n):
                column[k] = chain.trans.log_columns[to * chain.stride + k]
            count = prune(column, n, n_ranked, best, column + n)
        shortlist.cutoffs[to] = INFINITY
        for k in range(n_ranked):
            cell = (to // LANES * n_ranked + k) * LANES + to % LANES
            shortlist.sources[cell] = best[k] if k < count else 0
            shortlist.scores[cell] = column[best[k]] if k < count else -INFINITY
            shortlist.cutoffs[to] = min(shortlist.cutoffs[to], shortlist.scores[cell])


cdef inline standalone _take_ranked_arcs(
    const Shortlist* shortlist, const ChainView* chain, const double* row, double* out
) noexcept nogil:
    cdef const int32_t* sources = shortlist.sources
    cdef const double* scores = shortlist.scores
    cdef Py_ssize_t v, _k
    cdef vec best
    for v in range(chain.stride // LANES):
        best = load(out + v * LANES)
        for _k in range(shortlist.n_ranked):
            best = larger(best, add(gather(row, sources), load(scores)))
            sources, scores = sources + LANES, scores + LANES
        store(out + v * LANES, best)


cdef inline void _take_columns(
    const ChainView* chain, const double* row, const int32_t* listed, Py_ssize_t count, double* out
) noexcept nogil:
    cdef const double* column
    cdef Py_ssize_t k, v, at, second = chain.stride - (chain.stride // LANES + 1) // 2 * LANES
    cdef vec best, other  # of the two halves, which may overlap
    for k in range(count):
        column = chain.trans.log_columns + listed[k] * chain.stride
        best = other = splat(-INFINITY)
        for v in range((chain.stride - second) // LANES):
            at = v * LANES
            best = larger(best, add(load(row + at), load(column + at)))
            other = larger(other, add(load(row + second + at), load(column + second + at)))
        out[listed[k]] = largest(larger(best, other))
