"""What the array kernels read and write, and the table through which a build offers them.

A row holds one double per state. A padded row is `ChainView.stride` doubles long, a whole number
of vectors, and its extra states are impossible.
"""

from libc.stdint cimport int16_t, int64_t

from hmmfast._kernels.dense.matrix cimport Matrix


cdef extern from *:
    const double SCORE_LIMIT "1e290"  # no sum of scores below this can overflow


cdef enum:
    MAX_LANES = 8


cdef enum Status:
    DONE
    BAD_SCORE  # an emission score is NaN or not below SCORE_LIMIT
    NO_MEMORY
    STOPPED


cdef enum ForwardOutput:
    # What the forward recursion writes to `Share.output_rows`.
    NOTHING
    LOG_ALPHA
    LOG_BETA  # the same recursion, run from the last step to the first
    FILTERED
    LAST_FILTERED  # of one sequence: each row takes the place of the one before it


cdef struct ChainView:
    # Start, transition and end scores. Each matrix is laid out when it is first needed.
    Py_ssize_t n_states
    Py_ssize_t stride
    bint highest_predecessor  # the tie rule
    bint has_end
    double* log_start  # a padded row
    double* log_end  # a padded row; zeros when there are no end scores
    double* log_columns  # a padded row for each destination, indexed by source
    double* best_arcs  # a padded row: the best score out of each state
    double* columns  # `log_columns` as weights: exp(log_columns - log_scale)
    double log_scale
    Matrix scores  # for Viterbi
    Matrix weights  # for the forward recursion
    Matrix reverse_weights  # for the backward recursion
    Matrix arcs  # the possible arcs into each state, as scores
    Matrix reverse_arcs  # the possible arcs out of each state


cdef struct EmissionView:
    # The emission scores of a batch. A position counts steps through the whole batch.
    const char* table
    Py_ssize_t row_bytes
    Py_ssize_t cell_bytes
    const int64_t* cell_offsets  # NULL, or the byte in a row at which each state's score lies
    bint is_float32
    const double* weights  # NULL, or for each table row its weights and then their log scale
    Py_ssize_t n_rows
    const void* row_indices  # each position's table row; NULL if position p reads row p
    int row_index_bytes
    const int64_t* firsts  # each sequence's first position
    const int64_t* lengths


cdef struct CountRows:
    # Expected counts, as padded rows. The kernels add to them.
    double* start
    double* end
    double* columns  # a row for each destination
    double* emission  # a row for each table row, or NULL


cdef struct Share:
    # One thread's share of a call: the sequences from `first` up to `stop`.
    const ChainView* chain
    EmissionView emissions
    Py_ssize_t first
    Py_ssize_t stop
    Py_ssize_t beam_width  # 0 keeps every state
    ForwardOutput output

    double* scores  # one per sequence. NaN asks for the sequence to be redone by extended_range.pxd
    int64_t* path  # one per position
    double* output_rows  # NULL, or an unpadded row per position
    CountRows counts  # all NULL when they aren't wanted

    Py_ssize_t unchecked  # for `must_stop`


cdef struct TrellisOutput:
    # One sequence's Viterbi recursion, laid open. `Share.output_rows` takes the best scores.
    int16_t* back_pointers  # NULL, or an unpadded row per step
    double* last_scores  # NULL, or an unpadded row
    bint resumes  # whether `last_scores` comes in holding the step before the first
    Py_ssize_t dead_step  # the first step at which no state is possible, or -1


cdef struct Kernels:
    int lanes
    Status (*viterbi)(Share* share) noexcept nogil
    Status (*trellis)(Share* share, TrellisOutput* trellis) noexcept nogil
    Status (*forward)(Share* share) noexcept nogil
    Status (*posteriors)(Share* share) noexcept nogil
    void (*exponentiate)(double* values, Py_ssize_t count) noexcept nogil


cdef inline Py_ssize_t step_work(const Matrix* matrix) noexcept nogil:
    """Roughly what one step costs, in nanoseconds."""
    return matrix.n_cells // 4 + 4 * matrix.n_states + 8


cdef inline bint is_filtering(const Share* share) noexcept nogil:
    return share.output == FILTERED or share.output == LAST_FILTERED


cdef inline double* output_row(const Share* share, Py_ssize_t position) noexcept nogil:
    return share.output_rows + (0 if share.output == LAST_FILTERED else position * share.chain.n_states)


cdef inline const double* opening_scores(const Share* share) noexcept nogil:
    """The scores that go with the step at which the forward recursion begins."""
    return share.chain.log_end if share.output == LOG_BETA else share.chain.log_start


cdef inline const double* closing_scores(const Share* share) noexcept nogil:
    """The scores that go with the step at which it ends, or NULL."""
    if share.output == LOG_BETA or is_filtering(share) or not share.chain.has_end:
        return NULL
    return share.chain.log_end
