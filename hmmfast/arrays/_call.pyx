"""One call's use of the kernels. Every array that comes in here was made by `engine.py`."""

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY, isnan
from libc.stdint cimport int16_t, int64_t, uint8_t
from libc.string cimport memset

from hmmfast._kernels.dense cimport interface as kernel
from hmmfast._kernels.dense.few_product cimport FEW_STATES
from hmmfast._kernels.dense.forward_backward.extended_range cimport redo_given_up
from hmmfast._kernels.dense.interface cimport (
    BAD_SCORE, DONE, NO_MEMORY, CountRows, Kernels, PieceRange, Share, Status, has_stack
)
from hmmfast._support.interrupts cimport raise_pending
from hmmfast.arrays._chain cimport Chain
from hmmfast.arrays._emissions cimport Emissions
from hmmfast.arrays._transitions cimport Transitions, kernels_for

import numpy as np

from hmmfast.errors import InputError

cnp.import_array()

NOTHING = kernel.NOTHING
LOG_ALPHA = kernel.LOG_ALPHA
LOG_BETA = kernel.LOG_BETA
FILTERED = kernel.FILTERED

cdef enum:
    MAX_TRELLIS_STATES = 32_000  # back-pointers, and counts of them, are int16


@cython.final
cdef class Call:
    cdef readonly Chain chain
    cdef readonly Emissions emissions
    cdef readonly cnp.ndarray scores
    cdef readonly bint any_impossible
    cdef public cnp.ndarray step_counts
    cdef cnp.ndarray is_done  # None until some sequence is
    cdef Transitions transitions  # None if they change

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
        if has_stack(&chain.view) and chain.emissions is not emissions:
            raise InputError("the chain's matrices belong to the steps of other emissions")
        self.chain, self.transitions = chain, chain.transitions
        self.emissions = emissions
        cdef cnp.npy_intp count = emissions.n_sequences
        self.scores = cnp.PyArray_EMPTY(1, &count, cnp.NPY_FLOAT64, False)

    @property
    def result(self):
        return self.scores if self.emissions.is_batch else (<double*>_data(self.scores))[0]

    def mark_done(self, Py_ssize_t index, double score):
        self._done_flags()[index] = True
        self.scores[index] = score

    def viterbi(self, cnp.ndarray path, Py_ssize_t beam_width, Py_ssize_t first, Py_ssize_t stop):
        if self.transitions is not None:
            self.transitions.need_scores()
        cdef Share share = self._share(first, stop)
        share.path = <int64_t*>_data(path)
        share.beam_width = beam_width
        self._run(self.chain.kernels.viterbi, &share, first)
        self._note_impossible(first, stop)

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
        if back_pointers is not None and self.chain.view.n_states > MAX_TRELLIS_STATES:
            raise InputError(
                f"log_trans has {self.chain.view.n_states} states, and the limit for n-best paths"
                f" and streams is {<int>MAX_TRELLIS_STATES}"
            )
        if self.transitions is not None:
            self.transitions.need_scores()
        cdef Share share = self._share(index, index + 1)
        cdef kernel.TrellisOutput trellis = kernel.TrellisOutput(
            <int16_t*>_data(back_pointers), <double*>_data(last_scores), resume, -1
        )
        cdef Status status
        share.is_done = NULL
        share.output_rows = <double*>_data(scores)
        share.beam_width = beam_width
        with nogil:
            status = self.chain.kernels.trellis(&share, &trellis)
        self._check(status)
        return trellis.dead_step if trellis.dead_step >= 0 else None

    def forward(
        self,
        kernel.ForwardOutput output,
        cnp.ndarray output_rows,
        cnp.ndarray last_row,
        Py_ssize_t first,
        Py_ssize_t stop,
    ):
        self._need_weights(output == kernel.LOG_BETA)
        cdef Share share = self._weighed_share(first, stop, output_rows, None)
        share.output = output
        share.last_row = <double*>_data(last_row)
        self._run(self.chain.kernels.forward, &share, first)
        if output == kernel.NOTHING and self._any_given_up(first, stop):
            # The way back can show that the sums were right after all.
            self._need_weights(True)
            self._pass_over(&share, first, False)
            self._run(self.chain.kernels.posteriors, &share, first)
        self._finish_sums(&share, first, False)

    def posteriors(
        self, cnp.ndarray output_rows, cnp.ndarray counts, Py_ssize_t first, Py_ssize_t stop
    ):
        self._need_weights(False)
        self._need_weights(True)
        cdef Share share = self._weighed_share(first, stop, output_rows, counts)
        self._run(self.chain.kernels.posteriors, &share, first)
        if share.has_bad_counts:
            counts.fill(0)
            self._pass_over(&share, first, True)
            self._run(self.chain.kernels.posteriors, &share, first)
        self._finish_sums(&share, first, True)

    def sum_pieces(
        self,
        cnp.ndarray output_rows,
        cnp.ndarray counts,
        Py_ssize_t index,
        Py_ssize_t length,
        Py_ssize_t margin,
        Py_ssize_t first,
        Py_ssize_t stop,
    ):
        self._need_weights(False)
        cdef Share share = self._weighed_share(index, index + 1, output_rows, counts)
        cdef bint goes_back = output_rows is not None or counts is not None
        cdef PieceRange pieces = PieceRange(length, margin, first, stop, goes_back, 0)
        cdef Status status
        # Pieces fill vectors of any width, however few the states are.
        cdef const Kernels* widest = kernels_for(FEW_STATES)
        with nogil:
            status = widest.pieces(&share, &pieces)
        self._check(status)
        return pieces.log_likelihood

    cdef int _need_weights(self, bint reverse) except -1:
        return 0 if self.transitions is None else self.transitions.need_weights(reverse)

    cdef Share _share(self, Py_ssize_t first, Py_ssize_t stop) noexcept:
        cdef Share share
        memset(&share, 0, sizeof(share))
        share.chain = &self.chain.view
        share.emissions = self.emissions.view
        share.first, share.stop = first, stop
        share.is_done = <const uint8_t*>_data(self.is_done)
        share.scores = <double*>_data(self.scores)
        return share

    cdef Share _weighed_share(
        self, Py_ssize_t first, Py_ssize_t stop, cnp.ndarray output_rows, cnp.ndarray counts
    ) except *:
        cdef Share share = self._share(first, stop)
        cdef Py_ssize_t stride = share.chain.stride
        cdef double* rows = <double*>_data(counts)
        share.output_rows = <double*>_data(output_rows)
        if counts is not None:
            share.counts = CountRows(rows, rows + stride, rows + 2 * stride, NULL)
            if self.step_counts is not None:
                share.counts.arcs = <double*>_data(self.step_counts)
        if self.emissions.table is not None:
            share.emissions.weights = self.emissions.table.find_weights()
            if counts is not None:
                share.counts.emission = rows + (counts.shape[0] - share.emissions.n_rows) * stride
        return share

    cdef int _run(
        self, Status (*run_kernel)(Share*) noexcept nogil, Share* share, Py_ssize_t first
    ) except -1:
        cdef Status status
        share.first = first
        with nogil:
            status = run_kernel(share)
        return self._check(status)

    cdef int _check(self, Status status) except -1:
        if status == BAD_SCORE:
            self.chain.check_matrices()
            self.emissions.refuse()
        if status == NO_MEMORY:
            raise MemoryError("there isn't enough memory for the kernel's working rows")
        return 0 if status == DONE else raise_pending()

    cdef uint8_t* _done_flags(self) except NULL:
        if self.is_done is None:
            flags = np.zeros(self.emissions.n_sequences, np.uint8)
            if self.is_done is None:  # allocating can let another thread in
                self.is_done = flags
        return <uint8_t*>_data(self.is_done)

    cdef int _pass_over(self, Share* share, Py_ssize_t first, bint given_up) except -1:
        """Make kernels pass over the share's sequences that were given up, or over the others."""
        cdef uint8_t* is_done = self._done_flags()
        cdef Py_ssize_t index
        for index in range(first, share.stop):
            is_done[index] |= (isnan(share.scores[index]) != 0) == given_up
        share.is_done = is_done
        return 0

    cdef bint _any_given_up(self, Py_ssize_t first, Py_ssize_t stop) noexcept:
        cdef const double* scores = <const double*>_data(self.scores)
        while first < stop and not isnan(scores[first]):
            first += 1
        return first < stop

    cdef int _finish_sums(self, Share* share, Py_ssize_t first, bint goes_back) except -1:
        """Do again, with an extended range, the sequences that are still given up."""
        cdef Status status
        if self._any_given_up(first, share.stop):
            if self.transitions is not None:
                self.transitions.need_arcs()
            share.first = first
            with nogil:
                status = redo_given_up(share, goes_back)
            self._check(status)
        self._note_impossible(first, share.stop)
        return 0

    cdef void _note_impossible(self, Py_ssize_t first, Py_ssize_t stop) noexcept:
        cdef const double* scores = <const double*>_data(self.scores)
        cdef Py_ssize_t index
        for index in range(first, stop):
            if scores[index] == -INFINITY:
                self.any_impossible = True


cdef inline void* _data(cnp.ndarray array) noexcept:
    return NULL if array is None else cnp.PyArray_DATA(array)
