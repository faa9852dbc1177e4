"""What the array kernels read and write, and the table through which a build offers them.

A row holds one double per state. A padded row is `Chain.stride` doubles long, a whole number
of vectors, and its extra states are impossible.
"""

from libc.stdint cimport int16_t, int64_t

from hmmfast._kernels.dense.matrix cimport Matrix


cdef extern from *:
    const double SCORE_LIMIT "1e290"  # no sum of scores below this can overflow
    const double LN_2 "0.6931471805599453"
    const double LOG2_E "1.4426950408889634"


cdef enum:
    MAX_LANES = 8
    WORK_BETWEEN_POLLS = 100_000_000  # in arcs: a few hundredths of a second


cdef enum Status:
    DONE
    BAD_SCORE  # an emission score is NaN or not below SCORE_LIMIT
    NO_MEMORY
    STOPPED


cdef enum Output:
    # What the forward recursion writes to `Job.lattice`.
    NOTHING
    LOG_ALPHA
    LOG_BETA  # the same recursion, run from the last step to the first
    FILTERED
    LAST_FILTERED  # of one sequence: each row takes the place of the one before it


cdef struct Chain:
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


cdef struct Steps:
    # The emission scores of a batch. A position counts steps through the whole batch.
    const char* table
    Py_ssize_t row_bytes
    Py_ssize_t cell_bytes
    bint is_float32
    const double* weights  # NULL, or for each table row its weights and then their log scale
    Py_ssize_t n_rows
    const void* rows  # each position's table row; NULL if position p reads row p
    int row_index_bytes
    const int64_t* firsts  # each sequence's first position
    const int64_t* lengths


cdef struct Counts:
    # Expected counts, as padded rows. The kernels add to them.
    double* start
    double* end
    double* columns  # a row for each destination
    double* emission  # a row for each table row, or NULL


cdef struct Job:
    # One thread's share of a call: the sequences from `first` up to `stop`.
    const Chain* chain
    Steps steps
    Py_ssize_t first
    Py_ssize_t stop
    Py_ssize_t beam_width  # 0 keeps every state
    Output output

    double* scores  # one per sequence. NaN asks for the sequence to be redone by wide.pxd
    int64_t* path  # one per position
    double* lattice  # NULL, or an unpadded row per position
    Counts counts  # all NULL when they aren't wanted

    Py_ssize_t work_since_poll
    void* caller
    bint (*poll)(void* caller) noexcept nogil  # true when the caller wants to stop


cdef struct Trellis:
    # One sequence's Viterbi recursion, laid open. `Job.lattice` takes the best scores.
    int16_t* back_pointers  # NULL, or an unpadded row per step
    double* last_scores  # NULL, or an unpadded row
    bint resumes  # whether `last_scores` comes in holding the step before the first
    Py_ssize_t dead_step  # the first step at which no state is possible, or -1


cdef struct Kernels:
    int lanes
    Status (*viterbi)(Job* job) noexcept nogil
    Status (*trellis)(Job* job, Trellis* trellis) noexcept nogil
    Status (*forward)(Job* job) noexcept nogil
    Status (*posteriors)(Job* job) noexcept nogil
    void (*exponentiate)(double* values, Py_ssize_t count) noexcept nogil


cdef inline Py_ssize_t step_work(const Matrix* matrix) noexcept nogil:
    """Roughly what one step costs, counted in arcs."""
    return matrix.n_cells + 16 * matrix.n_states + 32


cdef inline bint must_stop(Job* job, Py_ssize_t work) noexcept nogil:
    """Count `work` as done, and now and then ask the caller whether to go on."""
    job.work_since_poll += work
    if job.work_since_poll < WORK_BETWEEN_POLLS:
        return False
    job.work_since_poll = 0
    return job.poll(job.caller)


cdef inline bint is_filtering(const Job* job) noexcept nogil:
    return job.output == FILTERED or job.output == LAST_FILTERED


cdef inline double* output_row(const Job* job, Py_ssize_t position) noexcept nogil:
    return job.lattice + (0 if job.output == LAST_FILTERED else position * job.chain.n_states)


cdef inline const double* opening_scores(const Job* job) noexcept nogil:
    """The scores that go with the step at which the forward recursion begins."""
    return job.chain.log_end if job.output == LOG_BETA else job.chain.log_start


cdef inline const double* closing_scores(const Job* job) noexcept nogil:
    """The scores that go with the step at which it ends, or NULL."""
    if job.output == LOG_BETA or is_filtering(job) or not job.chain.has_end:
        return NULL
    return job.chain.log_end
