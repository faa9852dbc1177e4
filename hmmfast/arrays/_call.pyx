"""One call's use of the kernels. Every array that comes in here was made by `engine.py`."""

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY, isnan
from libc.stdint cimport int16_t, int64_t
from libc.string cimport memset

from hmmfast._kernels.dense cimport interface as kernel
from hmmfast._kernels.dense.forward_backward.extended_range cimport redo_given_up
from hmmfast._kernels.dense.interface cimport BAD_SCORE, DONE, NO_MEMORY, Share, Status
from hmmfast._kernels.dense.matrix cimport DENSE
from hmmfast._support.interrupts cimport raise_pending
from hmmfast.arrays._emissions cimport Emissions
from hmmfast.arrays._chain cimport Chain

from hmmfast.errors import InputError

cnp.import_array()

NOTHING = kernel.NOTHING
LOG_ALPHA = kernel.LOG_ALPHA
LOG_BETA = kernel.LOG_BETA
FILTERED = kernel.FILTERED
LAST_FILTERED = kernel.LAST_FILTERED


@cython.final
cdef class Call:
    cdef readonly Chain chain
    cdef readonly Emissions emissions
    cdef readonly cnp.ndarray scores
    cdef readonly bint any_impossible

    def __cinit__(self, Chain chain not None, Emissions emissions not None):
        cdef Py_ssize_t n = chain.view.n_states
        if emissions.n_states != n and emissions.n_states != -1:
            if emissions.columns is not None:
                raise InputError(
                    f"emit_columns must name a column for each of the {n} states,"
                    f" but its length is {emissions.n_states}"
                )
            hint = ". Transpose it" if emissions.shape[len(emissions.shape) - 1] == n else ""
            raise InputError(
                f"the last axis of log_emit must hold a score for each of the {n} states,"
                f" but its length is {emissions.n_states}{hint}"
            )
        self.chain = chain
        self.emissions = emissions
        cdef cnp.npy_intp count = emissions.n_sequences
        self.scores = cnp.PyArray_EMPTY(1, &count, cnp.NPY_FLOAT64, False)

    @property
    def result(self):
        return self.scores if self.emissions.is_batch else (<double*>_data(self.scores))[0]

    @property
    def stride(self):
        return self.chain.view.stride

    def viterbi(self, cnp.ndarray path, Py_ssize_t beam_width, Py_ssize_t first, Py_ssize_t stop):
        self.chain.need_scores()
        cdef Share share = self._share(first, stop)
        cdef Status status
        share.path = <int64_t*>_data(path)
        share.beam_width = beam_width
        with nogil:
            status = self.chain.kernels.viterbi(&share)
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
        self.chain.need_scores()
        if back_pointers is not None and self.chain.view.scores.layout != DENSE:
            self.chain.need_arcs(False)
        cdef Share share = self._share(index, index + 1)
        cdef kernel.TrellisOutput trellis = kernel.TrellisOutput(
            <int16_t*>_data(back_pointers), <double*>_data(last_scores), resume, -1
        )
        cdef Status status
        share.output_rows = <double*>_data(scores)
        share.beam_width = beam_width
        with nogil:
            status = self.chain.kernels.trellis(&share, &trellis)
        self._finish(status, 0, 0)
        return trellis.dead_step if trellis.dead_step >= 0 else None

    def forward(self, kernel.ForwardOutput output, cnp.ndarray output_rows, Py_ssize_t first, Py_ssize_t stop):
        self.chain.need_weights(output == kernel.LOG_BETA)
        cdef Share share = self._weighed_share(first, stop)
        cdef Status status
        share.output = output
        share.output_rows = <double*>_data(output_rows)
        with nogil:
            status = self.chain.kernels.forward(&share)
        if status == DONE:
            status = self._redo(&share, False, first)
        self._finish(status, first, stop)

    def posteriors(
        self, cnp.ndarray output_rows, cnp.ndarray counts, Py_ssize_t first, Py_ssize_t stop
    ):
        self.chain.need_weights(False)
        self.chain.need_weights(True)
        cdef Share share = self._weighed_share(first, stop)
        cdef Status status
        share.output_rows = <double*>_data(output_rows)
        if counts is not None:
            if share.chain.weights.layout != DENSE:
                self.chain.need_arcs(False)
            share.counts.start = <double*>_data(counts)
            share.counts.end = share.counts.start + share.chain.stride
            share.counts.columns = share.counts.end + share.chain.stride
            if self.emissions.table is not None:
                share.counts.emission = share.counts.columns + share.chain.n_states * share.chain.stride
        with nogil:
            status = self.chain.kernels.posteriors(&share)
        if status == DONE:
            status = self._redo(&share, True, first)
        self._finish(status, first, stop)

    cdef Share _share(self, Py_ssize_t first, Py_ssize_t stop) noexcept:
        cdef Share share
        memset(&share, 0, sizeof(share))
        share.chain = &self.chain.view
        share.emissions = self.emissions.view
        share.first, share.stop = first, stop
        share.scores = <double*>_data(self.scores)
        return share

    cdef Share _weighed_share(self, Py_ssize_t first, Py_ssize_t stop) except *:
        cdef Share share = self._share(first, stop)
        if self.emissions.table is not None:
            share.emissions.weights = self.emissions.table.find_weights()
        return share

    cdef Status _redo(self, Share* share, bint smooth, Py_ssize_t first) except *:
        """Do again, with an extended range, the sequences that the scaled kernel gave up."""
        cdef Status status
        while first < share.stop and not isnan(share.scores[first]):
            first += 1
        if first == share.stop:
            return DONE
        self.chain.need_arcs(False)
        self.chain.need_arcs(True)
        share.first = first
        with nogil:
            status = redo_given_up(share, smooth)
        return status

    cdef int _finish(self, Status status, Py_ssize_t first, Py_ssize_t stop) except -1:
        if status == BAD_SCORE:
            self.emissions.refuse()
        if status == NO_MEMORY:
            raise MemoryError("there isn't enough memory for the kernel's working rows")
        raise_pending()
        cdef const double* scores = <const double*>_data(self.scores)
        cdef Py_ssize_t index
        for index in range(first, stop):
            if scores[index] == -INFINITY:
                self.any_impossible = True
        return 0


cdef inline void* _data(cnp.ndarray array) noexcept:
    return NULL if array is None else cnp.PyArray_DATA(array)
