"""One call's use of the kernels. Every array that comes in here was made by `engine.py`."""

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, isnan
from libc.stdint cimport int16_t, int64_t
from libc.string cimport memset

from hmmfast._kernels.dense cimport interface as kernel
from hmmfast._kernels.dense.forward_backward.extended_range cimport redo_given_up
from hmmfast._kernels.dense.interface cimport BAD_SCORE, DONE, NO_MEMORY, STOPPED, Status
from hmmfast._kernels.dense.matrix cimport DENSE
from hmmfast.arrays._emissions cimport Emissions
from hmmfast.arrays._transitions cimport Transitions

from hmmfast.errors import InputError

cnp.import_array()

NOTHING = kernel.NOTHING
LOG_ALPHA = kernel.LOG_ALPHA
LOG_BETA = kernel.LOG_BETA
FILTERED = kernel.FILTERED
LAST_FILTERED = kernel.LAST_FILTERED


@cython.final
cdef class Job:
    cdef readonly Transitions transitions
    cdef readonly Emissions emissions
    cdef readonly cnp.ndarray scores
    cdef readonly bint any_impossible
    cdef bint stopping
    cdef object interruption

    def __cinit__(self, Transitions transitions not None, Emissions emissions not None):
        cdef Py_ssize_t n = transitions.chain.n_states
        if emissions.n_states != n and emissions.n_states != -1:
            hint = ". Transpose it" if emissions.shape[len(emissions.shape) - 1] == n else ""
            raise InputError(
                f"the last axis of log_emit must hold a score for each of the {n} states,"
                f" but its length is {emissions.n_states}{hint}"
            )
        self.transitions = transitions
        self.emissions = emissions
        cdef cnp.npy_intp count = emissions.n_sequences
        self.scores = cnp.PyArray_EMPTY(1, &count, cnp.NPY_FLOAT64, False)

    @property
    def result(self):
        return self.scores if self.emissions.is_batch else (<double*>_data(self.scores))[0]

    @property
    def stride(self):
        return self.transitions.chain.stride

    def stop(self):
        self.stopping = True

    def viterbi(self, cnp.ndarray path, Py_ssize_t beam_width, Py_ssize_t first, Py_ssize_t stop):
        self.transitions.need_scores()
        cdef kernel.Job job = self._share(first, stop)
        cdef Status status
        job.path = <int64_t*>_data(path)
        job.beam_width = beam_width
        with nogil:
            status = self.transitions.kernels.viterbi(&job)
        self._finish(status, first, stop)

    def trellis(
        self,
        Py_ssize_t index,
        *,
        cnp.ndarray scores=None,
        cnp.ndarray back_pointers=None,
        cnp.ndarray last_scores=None,
        bint resume=False,
        Py_ssize_t beam_width=0,
    ):
        self.transitions.need_scores()
        if back_pointers is not None and self.transitions.chain.scores.layout != DENSE:
            self.transitions.need_arcs(False)
        cdef kernel.Job job = self._share(index, index + 1)
        cdef kernel.Trellis trellis = kernel.Trellis(
            <int16_t*>_data(back_pointers), <double*>_data(last_scores), resume, -1
        )
        cdef Status status
        job.lattice = <double*>_data(scores)
        job.beam_width = beam_width
        with nogil:
            status = self.transitions.kernels.trellis(&job, &trellis)
        self._finish(status, 0, 0)
        return trellis.dead_step if trellis.dead_step >= 0 else None

    def forward(self, kernel.Output output, cnp.ndarray lattice, Py_ssize_t first, Py_ssize_t stop):
        self.transitions.need_weights(output == kernel.LOG_BETA)
        cdef kernel.Job job = self._weighed_share(first, stop)
        cdef Status status
        job.output = output
        job.lattice = <double*>_data(lattice)
        with nogil:
            status = self.transitions.kernels.forward(&job)
        if status == DONE:
            status = self._redo(&job, False, first)
        self._finish(status, first, stop)

    def posteriors(
        self, cnp.ndarray lattice, cnp.ndarray counts, Py_ssize_t first, Py_ssize_t stop
    ):
        self.transitions.need_weights(False)
        self.transitions.need_weights(True)
        cdef kernel.Job job = self._weighed_share(first, stop)
        cdef Status status
        job.lattice = <double*>_data(lattice)
        if counts is not None:
            if job.chain.weights.layout != DENSE:
                self.transitions.need_arcs(False)
            job.counts.start = <double*>_data(counts)
            job.counts.end = job.counts.start + job.chain.stride
            job.counts.columns = job.counts.end + job.chain.stride
            if job.steps.rows != NULL:
                job.counts.emission = job.counts.columns + job.chain.n_states * job.chain.stride
        with nogil:
            status = self.transitions.kernels.posteriors(&job)
        if status == DONE:
            status = self._redo(&job, True, first)
        self._finish(status, first, stop)

    cdef kernel.Job _share(self, Py_ssize_t first, Py_ssize_t stop) noexcept:
        cdef kernel.Job job
        memset(&job, 0, sizeof(job))
        job.chain = &self.transitions.chain
        job.steps = self.emissions.steps
        job.first, job.stop = first, stop
        job.scores = <double*>_data(self.scores)
        job.caller, job.poll = <void*>self, _poll
        return job

    cdef kernel.Job _weighed_share(self, Py_ssize_t first, Py_ssize_t stop) except *:
        cdef kernel.Job job = self._share(first, stop)
        if self.emissions.table is not None:
            job.steps.weights = self.emissions.table.find_weights()
        return job

    cdef Status _redo(self, kernel.Job* job, bint smooth, Py_ssize_t first) except *:
        """Do again, with wide numbers, the sequences that the scaled kernel gave up."""
        cdef Status status
        while first < job.stop and not isnan(job.scores[first]):
            first += 1
        if first == job.stop:
            return DONE
        self.transitions.need_arcs(False)
        self.transitions.need_arcs(True)
        job.first = first
        with nogil:
            status = redo_given_up(job, smooth)
        return status

    cdef int _finish(self, Status status, Py_ssize_t first, Py_ssize_t stop) except -1:
        if status == BAD_SCORE:
            self.emissions.refuse()
        if status == NO_MEMORY:
            raise MemoryError("there isn't enough memory for the kernel's working rows")
        if status == STOPPED or self.stopping:
            # The output is unfinished, so nothing may go on to read it.
            raise self.interruption or InterruptedError("the call was stopped")
        cdef const double* scores = <const double*>_data(self.scores)
        cdef Py_ssize_t index
        for index in range(first, stop):
            if scores[index] == -INFINITY:
                self.any_impossible = True
        return 0


cdef inline void* _data(cnp.ndarray array) noexcept:
    return NULL if array is None else cnp.PyArray_DATA(array)


cdef bint _poll(void* caller) noexcept with gil:
    """Run any signal handlers that are due, such as Ctrl-C's, and say whether to stop."""
    cdef Job job = <Job>caller
    try:
        PyErr_CheckSignals()
    except BaseException as error:
        job.interruption = error
        job.stopping = True
    return job.stopping
