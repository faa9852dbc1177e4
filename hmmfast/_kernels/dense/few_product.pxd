"""A row of up to eight states times an N x N matrix, as in `product.pxd`.

    row[j] = sum over i of (row[i] * matrix[i, j])

The trick: so small a matrix stays in registers along with the row. The loops are compiled once for
each number of pairs of states, 1 to 4, which unrolls them.
"""

from hmmfast._kernels.dense.matrix cimport Matrix
from hmmfast._native.platform cimport specialised
from hmmfast._native.vector cimport (
    LANES, add, load, splat, spread, spread_in_pairs, times, times_plus, vec
)


cdef enum:
    FEW_STATES = 8
    FEW_PAIRS = 4
    FEW_VECTORS = 4  # in a row, on the narrowest build


cdef struct FewMatrix:
    vec[FEW_STATES][FEW_VECTORS] cells  # by source, then by vector of destinations


cdef inline int count_pairs(Py_ssize_t n_states) noexcept nogil:
    return (n_states + 1) // 2


cdef inline int count_vectors(int n_pairs) noexcept nogil:
    return (2 * n_pairs + LANES - 1) // LANES


cdef inline specialised load_few_matrix(
    int n_pairs, const Matrix* matrix, double impossible, FewMatrix* few
) noexcept nogil:
    cdef int i, v, n_vectors = count_vectors(n_pairs)
    for i in range(2 * n_pairs):
        for v in range(n_vectors):
            few.cells[i][v] = splat(impossible)
            if i < 2 * n_pairs - 1 or i < matrix.n_states:
                few.cells[i][v] = load(matrix.values + (i * n_vectors + v) * LANES)


cdef inline specialised spread_sources(int n_pairs, const vec* row, vec* sources) noexcept nogil:
    """Fill every lane of `sources[i]` with state i's value."""
    cdef int i
    for i in range(2 * n_pairs):
        if n_pairs == 1:
            sources[i] = spread_in_pairs(row[0], i)
        else:
            sources[i] = spread(row[i // LANES], i % LANES)


cdef inline specialised few_sum_product(
    int n_pairs, const FewMatrix* trans, vec* row
) noexcept nogil:
    """Multiply `row` by a matrix of weights. Sums of pairs can run side by side in the CPU."""
    cdef vec[FEW_STATES] sources
    cdef vec[FEW_PAIRS] pairs
    cdef int i, v
    spread_sources(n_pairs, row, sources)
    for v in range(count_vectors(n_pairs)):
        for i in range(n_pairs):
            pairs[i] = times_plus(
                sources[2 * i + 1],
                trans.cells[2 * i + 1][v],
                times(sources[2 * i], trans.cells[2 * i][v]),
            )
        row[v] = pairs[0] if n_pairs == 1 else add(pairs[0], pairs[1])
        if n_pairs > 2:
            row[v] = add(row[v], pairs[2] if n_pairs == 3 else add(pairs[2], pairs[3]))
