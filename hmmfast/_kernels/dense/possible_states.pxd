"""A row times a large matrix, for a step at which few states are possible.

    out[j] = as in `product.pxd`, but only for the j that the step's emissions allow

Only the arcs between possible states are read, as for the few characters that match a syllable
among the thousands of an input method.
"""

from libc.stdint cimport int32_t, uint64_t

from hmmfast._kernels.dense.matrix cimport DENSE, Matrix, dense_column
from hmmfast._kernels.dense.product cimport (
    SUM_PRODUCT, Semiring, along_arcs, no_arcs, sum_product_from, with_arc
)
from hmmfast._native.platform cimport lowest_bit
from hmmfast._native.vector cimport LANES, less_bits, load_part, splat, store


cdef enum:
    MIN_STATES = 100  # with fewer, the whole product is about as quick
    SCALAR_COST = 16  # of one arc, in vectorised arcs


cdef inline bint multiply_possible(
    Semiring semiring,
    const Matrix* matrix,
    const double* row,
    const double* wanted,  # an unpadded row in which other states are impossible, or NULL for all
    int32_t* targets,  # scratch: two lists of N states
    double* out,
) noexcept nogil:
    """False, with `out` unchanged, if the whole product would be quicker."""
    cdef Py_ssize_t i, k, n = matrix.n_states, n_sources = 0, n_wanted = n
    if n < MIN_STATES or matrix.background > matrix.impossible:
        return False
    cdef int32_t* sources = targets + n
    if wanted != NULL:
        n_wanted = _list_possible(matrix, wanted, targets)
    if matrix.layout == DENSE:
        n_sources = _list_possible(matrix, row, sources)
        if n_sources == n:
            return False
        if n_wanted == n or SCALAR_COST * n_wanted > n:
            if semiring == SUM_PRODUCT:  # for MAX_PLUS, `shortlist.pxd` skips these too
                sum_product_from(matrix, row, sources, n_sources, out)
            return semiring == SUM_PRODUCT
    elif SCALAR_COST * n_wanted > n:
        return False

    cdef const double* column
    cdef double total
    for i in range(matrix.n_vectors):
        store(out + i * LANES, splat(no_arcs(semiring)))
    for k in range(n_wanted):
        if matrix.layout != DENSE:
            out[targets[k]] = along_arcs(semiring, matrix.arcs, row, targets[k])
            continue
        column, total = dense_column(matrix, targets[k]), no_arcs(semiring)
        for i in range(n_sources):
            total = with_arc(
                semiring, total, row[sources[i]], column[sources[i] * matrix.source_stride]
            )
        out[targets[k]] = total
    return True


cdef inline Py_ssize_t _list_possible(
    const Matrix* matrix, const double* row, int32_t* states
) noexcept nogil:
    """List the possible states and return their count. If they seem many, return n_states."""
    cdef Py_ssize_t v, count = 0, n = matrix.n_states
    cdef double impossible = matrix.impossible
    cdef uint64_t bits
    if min(row[1], row[n // 3], row[2 * n // 3], row[n - 2]) > impossible:  # a sample of four
        return n
    for v in range(matrix.n_vectors):
        bits = less_bits(splat(impossible), load_part(row + v * LANES, n - v * LANES, impossible))
        while bits != 0:
            states[count] = v * LANES + lowest_bit(bits)
            count += 1
            bits &= bits - 1
        if 4 * count > n:
            return n
    return count
