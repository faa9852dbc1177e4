"""What the array kernels read and write, and the table through which a build offers them.

`hmmfast/reference.py` has the recursions that they compute, for T steps and N states. A row holds
one double per state. A padded row is `stride` doubles long, a whole number of vectors, and its
extra states are impossible. A position counts steps through the whole batch.

An arc is a transition from a source state to a destination. A score is a natural log, and a weight
is exp(score), scaled. A vector is LANES doubles. A sequence is "given up" when a fast kernel can't
promise an exact result for it: its score is then NaN, and a slower kernel does it again.
"""

from libc.stdint cimport int16_t, int64_t, uint8_t

from hmmfast._kernels.dense.matrix cimport Matrix, RawMatrix


cdef extern from *:
    const double SCORE_LIMIT "1e290"  # no sum of scores below this can overflow


cdef enum:
    MAX_LANES = 8  # of any build


cdef enum Status:
    DONE
    BAD_SCORE  # a score is NaN or not below SCORE_LIMIT
    NO_MEMORY
    STOPPED  # by Ctrl-C, or by a failure on another thread


cdef enum ForwardOutput:
    # What the forward recursion writes to `Share.output_rows`.
    NOTHING
    LOG_ALPHA
    LOG_BETA  # the same recursion, run from the last step to the first
    FILTERED  # end scores play no part


cdef struct TransitionLayouts:
    # One matrix, in each form that some kernel reads. Each is made when it is first needed.
    double* log_columns  # a padded row for each destination; NULL if the matrix is sparse
    double* best_arcs  # a padded row: the best score out of each state
    double log_scale  # weights are exp(score - log_scale)
    Matrix scores  # for Viterbi
    Matrix weights  # for the forward recursion
    Matrix reverse_weights  # for the backward recursion
    Matrix arcs  # the possible arcs into each state, as scores
    Matrix reverse_arcs  # the possible arcs out of each state


cdef struct MatrixStack:
    # Transitions that change with the step, as the caller holds them.
    Py_ssize_t n_matrices  # 0 if they don't change
    RawMatrix first
    Py_ssize_t matrix_bytes
    const void* indices  # the matrix that leads into each position; NULL if matrix p leads into p
    int index_bytes
    bint is_per_step  # whether no two positions share a matrix


cdef struct ChainView:
    Py_ssize_t n_states
    Py_ssize_t stride
    Py_ssize_t step_work  # roughly the nanoseconds that a step takes
    bint highest_predecessor  # whether the highest source wins a tie, and not the lowest
    bint has_end
    double* log_start  # a padded row
    double* log_end  # a padded row; zeros when there are no end scores
    const TransitionLayouts* trans  # all zeros if the transitions change
    MatrixStack stack


cdef struct EmissionView:
    # The emission scores of a batch.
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
    double* arcs  # a row for each source of each matrix
    double* emission  # a row for each table row, or NULL


cdef struct Share:
    # One thread's share of a call: the sequences from `first` up to `stop`.
    const ChainView* chain
    EmissionView emissions
    Py_ssize_t first
    Py_ssize_t stop
    const uint8_t* is_done  # NULL, or for each sequence whether to pass over it
    Py_ssize_t beam_width  # 0 keeps every state
    ForwardOutput output

    double* scores  # one per sequence. NaN gives the sequence up to a slower kernel
    int64_t* path  # one per position
    double* output_rows  # NULL, or an unpadded row per position
    double* last_row  # NULL, or for one sequence its last row of log alpha, plus any constant
    CountRows counts  # all NULL when they aren't wanted
    bint has_bad_counts  # whether a sequence was given up after it had added to the counts

    Py_ssize_t unchecked  # work done since `must_stop` last looked for Ctrl-C


cdef struct TrellisOutput:
    # Every cell of one sequence's Viterbi recursion. `Share.output_rows` takes the best scores.
    int16_t* back_pointers  # NULL, or an unpadded row per step
    double* last_scores  # NULL, or an unpadded row
    bint resumes  # whether `last_scores` comes in holding the step before the first
    Py_ssize_t dead_step  # the first step at which no state is possible, or -1


cdef struct PieceRange:
    # Some of the pieces into which `pieces.pxd` cuts one long sequence.
    Py_ssize_t length  # of a piece
    Py_ssize_t margin  # the steps on either side that are read along with it
    Py_ssize_t first
    Py_ssize_t stop
    bint goes_back  # whether posteriors or counts are wanted
    double log_likelihood  # these pieces' part of it, or NaN if they must be given up


cdef struct Kernels:
    int lanes
    Status (*viterbi)(Share* share) noexcept nogil
    Status (*trellis)(Share* share, TrellisOutput* trellis) noexcept nogil
    Status (*forward)(Share* share) noexcept nogil
    Status (*posteriors)(Share* share) noexcept nogil
    Status (*pieces)(Share* share, PieceRange* pieces) noexcept nogil
    void (*exponentiate)(double* values, Py_ssize_t count) noexcept nogil


cdef inline bint has_stack(const ChainView* chain) noexcept nogil:
    """Whether the transitions change with the step."""
    return chain.stack.n_matrices > 0


cdef inline double* output_row(const Share* share, Py_ssize_t position) noexcept nogil:
    return share.output_rows + position * share.chain.n_states


cdef inline const double* opening_scores(const Share* share) noexcept nogil:
    """The scores that go with the step at which the forward recursion begins."""
    return share.chain.log_end if share.output == LOG_BETA else share.chain.log_start


cdef inline const double* closing_scores(const Share* share) noexcept nogil:
    """The scores that go with the step at which it ends, or NULL."""
    if share.output == LOG_BETA or share.output == FILTERED or not share.chain.has_end:
        return NULL
    return share.chain.log_end
