"""The forward and the backward recursion over one window, on scaled weights.

Forward, where `factor[t]` is 1 unless the row had to be rescaled:

    incoming[t, j] = factor[t] * sum over i of (outgoing[t - 1, i] * trans[i, j])
    outgoing[t, j] = incoming[t, j] * emit[t, j]

Backward, with the same factors, which makes each row of posteriors sum to 1:

    beta[t, i]      = sum over j of (trans[i, j] * returning[t + 1, j])
    posterior[t, i] = outgoing[t, i] * beta[t, i]
    returning[t, i] = factor[t] * emit[t, i] * beta[t, i]

Each is a padded row per step and member. Unlike the reference, this takes no logarithm or
exponential in the N x N part. Each direction has a form for a group of sequences, and one for a
row that fits in registers. A sequence's result doesn't depend on its group.
"""

from hmmfast._kernels.dense.few_product cimport (
    FEW_PAIRS, FEW_STATES, FewMatrix, count_pairs, count_vectors, few_sum_product, load_few_matrix
)
from hmmfast._kernels.dense.forward_backward.scaling cimport (
    NEGLIGIBLE, NEGLIGIBLE_IF_RAISED, SMALL_WEIGHT, any_lane, rescale, weights_below
)
from hmmfast._kernels.dense.forward_backward.weights cimport EmissionWeights, new_weights
from hmmfast._kernels.dense.interface cimport (
    BAD_SCORE, DONE, LOG_ALPHA, LOG_BETA, STOPPED, ChainView, Share, Status, has_stack
)
from hmmfast._kernels.dense.matrix cimport REGISTER_VECTORS, Matrix
from hmmfast._kernels.dense.matrix_stack cimport (
    REVERSE_WEIGHTS, WEIGHTS, MatrixCache, MatrixForm, matrix_into, prepare_cache
)
from hmmfast._kernels.dense.padded_row cimport fill_row, load_row
from hmmfast._kernels.dense.possible_states cimport MIN_STATES, multiply_possible
from hmmfast._kernels.dense.product cimport (
    SUM_PRODUCT, fits_in_registers, product_in_registers, sum_product
)
from hmmfast._kernels.dense.window cimport (
    MAX_GROUP, Window, count_members, count_steps, matrix_position, new_window, row_offset,
    take_rows,
)
from hmmfast._native.arena cimport Arena, take_doubles
from hmmfast._native.platform cimport rarely, specialised
from hmmfast._native.vector cimport (
    LANES, larger, load, smaller, specialise, splat, store, times, vec, where_less
)
from hmmfast._support.interrupts cimport must_stop


cdef struct ScaledWindow:
    Window window
    EmissionWeights weights
    double* factors  # indexed like `Window.scores`
    double* returning  # like `Window.incoming`, with one more step: the one after the window
    MatrixCache matrices  # if the transitions change
    MatrixCache reverse_matrices
    double* matrix_log_scales  # then, for each step, the log scale of the matrix that led to it
    # For each member:
    double[MAX_GROUP] earlier_log_scales  # the log of what earlier windows divided its row by
    double[MAX_GROUP] log_scales  # the same for this window
    double[MAX_GROUP] last_betas  # beta at its last step, the same in every state
    bint[MAX_GROUP] was_raised  # see `scaling.pxd`


cdef inline void prepare_scaled(
    ScaledWindow* scaled, const Share* share, Arena* arena
) noexcept nogil:
    cdef Window* window = &scaled.window
    window[0] = new_window(share, False, False, arena)
    take_rows(window, True, arena)
    scaled.weights = new_weights(share, window, arena)
    scaled.factors = take_doubles(arena, (window.max_members + 1) * window.capacity)
    scaled.matrix_log_scales = scaled.factors + window.max_members * window.capacity
    cdef MatrixForm form = REVERSE_WEIGHTS if share.output == LOG_BETA else WEIGHTS
    prepare_cache(&scaled.matrices, share.chain, form, arena)


cdef inline bint _stays_in_registers(const Window* window, const Matrix* matrix) noexcept nogil:
    return fits_in_registers(matrix) and (matrix.n_states <= FEW_STATES or window.n_members == 1)


cdef inline specialised _recurse_in_registers(
    bint is_backward, const Matrix* matrix, ScaledWindow* scaled
) noexcept nogil:
    """Run the copy of the recursion that was compiled for this width and kind of group."""
    if matrix.n_states <= FEW_STATES:
        specialise(
            count_pairs(matrix.n_states), 1, FEW_PAIRS, _recurse_few, is_backward, matrix, scaled
        )
    else:
        specialise(
            matrix.n_vectors, FEW_STATES // LANES + 1, REGISTER_VECTORS, _recurse,
            0, False, is_backward, matrix, scaled,
        )


cdef inline specialised _recurse_few(
    int n_pairs, bint is_backward, const Matrix* matrix, ScaledWindow* scaled
) noexcept nogil:
    if scaled.window.n_members > 1:
        _recurse(count_vectors(n_pairs), n_pairs, True, is_backward, matrix, scaled)
    else:
        _recurse(count_vectors(n_pairs), n_pairs, False, is_backward, matrix, scaled)


cdef inline specialised _recurse(
    int n_vectors,
    int n_pairs,
    bint takes_turns,
    bint is_backward,
    const Matrix* matrix,
    ScaledWindow* scaled,
) noexcept nogil:
    if is_backward:
        _backward_in_registers(n_vectors, n_pairs, takes_turns, matrix, scaled)
    else:
        _forward_in_registers(n_vectors, n_pairs, takes_turns, matrix, scaled)


cdef inline Status _check_after_window(Share* share, const Window* window) noexcept nogil:
    cdef Py_ssize_t work = window.n_members * count_steps(window, 0) * share.chain.step_work
    return STOPPED if must_stop(&share.unchecked, work) else DONE


cdef inline Status recurse_forward(Share* share, ScaledWindow* scaled) noexcept nogil:
    """Fill in the window's incoming and outgoing rows and its factors."""
    cdef Window* window = &scaled.window
    cdef const ChainView* chain = share.chain
    cdef const Matrix* trans = (
        &chain.trans.reverse_weights if share.output == LOG_BETA else &chain.trans.weights
    )
    if _stays_in_registers(window, trans):
        _recurse_in_registers(False, trans, scaled)
        return _check_after_window(share, window)

    cdef Py_ssize_t t, m, n_members
    cdef const double* wanted[MAX_GROUP]
    for t in range(count_steps(window, 0)):
        n_members = count_members(window, t)
        scaled.matrix_log_scales[t] = 0
        if window.start + t == 0:
            for m in range(n_members):
                fill_row(window.incoming + row_offset(window, m, 0), chain.n_states, 1)
        else:
            if has_stack(chain):
                trans = matrix_into(&scaled.matrices, matrix_position(share, window, t))
                if not scaled.matrices.is_valid:
                    return BAD_SCORE
                scaled.matrix_log_scales[t] = scaled.matrices.log_scale
                scaled.log_scales[0] += scaled.matrices.log_scale
            for m in range(n_members):
                wanted[m] = scaled.weights.emit[m * window.capacity + t]
                # These outputs need every state, even one that this step's weights rule out.
                if share.output == LOG_BETA or share.output == LOG_ALPHA and (
                    window.start + t == window.members[m].length - 1
                ):
                    wanted[m] = NULL
            _multiply_rows(trans, window, window.outgoing, t - 1, t, n_members, wanted)
        for m in range(n_members):
            _emit_forward(scaled, m, t)
        if must_stop(&share.unchecked, n_members * chain.step_work):
            return STOPPED
    return DONE


cdef inline void _multiply_rows(
    const Matrix* matrix,
    Window* window,
    const double* rows,
    Py_ssize_t from_step,
    Py_ssize_t to_step,
    Py_ssize_t n_members,
    const double** wanted,
) noexcept nogil:
    """Set a step's incoming rows to another's `rows` times `matrix`, at least where `wanted`."""
    cdef double* out = window.incoming + to_step * window.pitch
    cdef Py_ssize_t m, first = 0, stride = window.stride
    rows += from_step * window.pitch
    # Rows with few possible states go alone. The runs of rows between them go together.
    for m in range(n_members if window.stride >= MIN_STATES else 0):
        if multiply_possible(
            SUM_PRODUCT, matrix, rows + m * stride, wanted[m], window.states, out + m * stride
        ):
            if first < m:
                sum_product(matrix, rows + first * stride, m - first, out + first * stride)
            first = m + 1
    if first < n_members:
        sum_product(matrix, rows + first * stride, n_members - first, out + first * stride)


cdef inline void _emit_forward(ScaledWindow* scaled, Py_ssize_t m, Py_ssize_t t) noexcept nogil:
    cdef Window* window = &scaled.window
    cdef Py_ssize_t v, slot = m * window.capacity + t, stride = window.stride
    cdef double* incoming = window.incoming + row_offset(window, m, t)
    cdef double* outgoing = window.outgoing + row_offset(window, m, t)
    cdef const double* emit = scaled.weights.emit[slot]
    cdef vec weights, small = splat(0)
    for v in range(stride // LANES):
        weights = load(incoming + v * LANES)
        small = larger(small, weights_below(weights, SMALL_WEIGHT))
        store(outgoing + v * LANES, times(weights, load(emit + v * LANES)))
    scaled.factors[slot] = 1
    if rarely(any_lane(small)):
        scaled.factors[slot] = rescale(
            incoming, stride, &scaled.log_scales[m], &scaled.was_raised[m]
        )
        for v in range(stride // LANES):
            store(outgoing + v * LANES, times(load(incoming + v * LANES), load(emit + v * LANES)))


cdef inline specialised _forward_in_registers(
    int n_vectors, int n_pairs, bint takes_turns, const Matrix* trans, ScaledWindow* scaled
) noexcept nogil:
    """`n_pairs` is 0 above FEW_STATES. With `takes_turns`, several members step in turn."""
    cdef Window window = scaled.window  # a copy, so that its fields can stay in registers
    cdef double* factors = scaled.factors
    cdef const double** emit = scaled.weights.emit
    cdef Py_ssize_t t, m, slot, n_members = 1
    cdef double* incoming
    cdef double* outgoing
    cdef FewMatrix few
    cdef vec[REGISTER_VECTORS] row
    cdef vec small
    cdef int v
    load_few_matrix(n_pairs, trans, 0, &few)
    if window.start == 0:
        for m in range(window.n_members):
            fill_row(window.outgoing + row_offset(&window, m, -1), trans.n_states, 1)
    load_row(n_vectors, window.outgoing - window.pitch, row)
    for t in range(count_steps(&window, 0)):
        if takes_turns:
            n_members = count_members(&window, t)
        for m in range(n_members):
            slot = m * window.capacity + t
            incoming = window.incoming + row_offset(&window, m, t)
            outgoing = window.outgoing + row_offset(&window, m, t)
            if takes_turns:
                load_row(n_vectors, outgoing - window.pitch, row)
            if window.start + t > 0:
                _multiply_row(n_vectors, n_pairs, trans, &few, outgoing - window.pitch, row)
            small = weights_below(row[0], SMALL_WEIGHT)
            for v in range(1, n_vectors):
                small = larger(small, weights_below(row[v], SMALL_WEIGHT))
            for v in range(n_vectors):
                store(incoming + v * LANES, row[v])
            factors[slot] = 1
            if rarely(any_lane(small)):
                factors[slot] = rescale(
                    incoming, n_vectors * LANES, &scaled.log_scales[m], &scaled.was_raised[m]
                )
                load_row(n_vectors, incoming, row)
            for v in range(n_vectors):
                row[v] = times(row[v], load(emit[slot] + v * LANES))
                store(outgoing + v * LANES, row[v])


cdef inline Status recurse_backward(Share* share, ScaledWindow* scaled) noexcept nogil:
    """Fill in the window's returning rows, and replace its incoming rows with the posteriors."""
    cdef Window* window = &scaled.window
    cdef const Matrix* reverse = &share.chain.trans.reverse_weights
    if _stays_in_registers(window, reverse):
        _recurse_in_registers(True, reverse, scaled)
        return _check_after_window(share, window)

    cdef Py_ssize_t t, m, v, n_continuing, offset, slot, n = share.chain.n_states
    cdef const double* wanted[MAX_GROUP]
    cdef double least
    cdef vec beta
    for t in reversed(range(count_steps(window, 0))):
        n_continuing = count_members(window, t + 1)
        if has_stack(share.chain) and n_continuing > 0:
            reverse = matrix_into(&scaled.reverse_matrices, matrix_position(share, window, t + 1))
        for m in range(n_continuing):
            wanted[m] = window.outgoing + row_offset(window, m, t)
        _multiply_rows(reverse, window, scaled.returning, t + 1, t, n_continuing, wanted)
        for m in range(count_members(window, t)):
            offset, slot = row_offset(window, m, t), m * window.capacity + t
            least = negligible(scaled.was_raised[m])
            if m >= n_continuing:
                fill_row(window.incoming + offset, n, scaled.last_betas[m])
            for v in range(window.stride // LANES):
                beta = load(window.incoming + offset + v * LANES)
                emit_backward(
                    &beta,
                    times(load(scaled.weights.emit[slot] + v * LANES), splat(scaled.factors[slot])),
                    load(window.outgoing + offset + v * LANES),
                    least,
                    window.incoming + offset + v * LANES,
                    scaled.returning + offset + v * LANES,
                )
        if must_stop(&share.unchecked, n_continuing * share.chain.step_work):
            return STOPPED
    return DONE


cdef inline double negligible(bint was_raised) noexcept nogil:
    return NEGLIGIBLE_IF_RAISED if was_raised else NEGLIGIBLE


cdef inline specialised emit_backward(
    vec* beta, vec emit, vec outgoing, double least, double* posteriors, double* returning
) noexcept nogil:
    """Store a vector of posteriors, and turn `beta` into returning weights and store those."""
    cdef vec posterior = times(outgoing, beta[0])
    beta[0] = where_less(splat(least), posterior, times(beta[0], emit))
    store(posteriors, where_less(splat(least), posterior, smaller(posterior, splat(1))))
    store(returning, beta[0])


cdef inline specialised _backward_in_registers(
    int n_vectors, int n_pairs, bint takes_turns, const Matrix* reverse, ScaledWindow* scaled
) noexcept nogil:
    cdef Window window = scaled.window
    cdef double* returning = scaled.returning
    cdef const double* factors = scaled.factors
    cdef const double** emit = scaled.weights.emit
    cdef Py_ssize_t t, m, slot, offset, n_members = 1, count = count_steps(&window, 0)
    cdef double least
    cdef Py_ssize_t n_continuing = count_members(&window, count)
    cdef FewMatrix few
    cdef vec[REGISTER_VECTORS] row
    cdef int v
    load_few_matrix(n_pairs, reverse, 0, &few)
    load_row(n_vectors, returning + count * window.pitch, row)
    for t in reversed(range(count)):
        if takes_turns:
            n_members = count_members(&window, t)
        for m in range(n_members):
            offset, slot = row_offset(&window, m, t), m * window.capacity + t
            least = negligible(scaled.was_raised[m])
            if m < n_continuing:
                if takes_turns:
                    load_row(n_vectors, returning + offset + window.pitch, row)
                _multiply_row(
                    n_vectors, n_pairs, reverse, &few, returning + offset + window.pitch, row
                )
            else:
                for v in range(n_vectors):
                    row[v] = splat(scaled.last_betas[m])
            for v in range(n_vectors):
                emit_backward(
                    &row[v],
                    times(load(emit[slot] + v * LANES), splat(factors[slot])),
                    load(window.outgoing + offset + v * LANES),
                    least,
                    window.incoming + offset + v * LANES,
                    returning + offset + v * LANES,
                )
        n_continuing = n_members


cdef inline specialised _multiply_row(
    int n_vectors,
    int n_pairs,
    const Matrix* matrix,
    const FewMatrix* few,
    const double* stored_row,
    vec* row,
) noexcept nogil:
    """Multiply `row`, of which `stored_row` is a copy, by the matrix."""
    if n_pairs > 0:
        few_sum_product(n_pairs, few, row)
    else:
        product_in_registers(SUM_PRODUCT, n_vectors, matrix, stored_row, row)
