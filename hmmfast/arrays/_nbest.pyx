"""The n best paths through a Viterbi trellis, exactly.

Read from the end, any path follows a better one for a while, takes one other arc, and then
follows the back-pointers. Each path found offers every such detour at the steps before its own,
and the detour that loses least is the next path. That costs O(T x N) a path.
"""

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport int16_t, int64_t

from hmmfast._kernels.dense.emissions cimport score_at
from hmmfast._kernels.dense.interface cimport Chain
from hmmfast.arrays._emissions cimport Emissions
from hmmfast.arrays._transitions cimport Transitions

from heapq import heappop, heappush
from operator import itemgetter

cnp.import_array()


def best_paths(
    Transitions transitions not None,
    Emissions emissions not None,
    Py_ssize_t index,
    cnp.ndarray scores not None,
    cnp.ndarray back_pointers not None,
    n,
):
    cdef _Search search = _Search()
    search.chain = &transitions.chain
    search.emissions = emissions
    search.first = emissions.steps.firsts[index]
    search.length = emissions.steps.lengths[index]
    search.scores = <const double*>cnp.PyArray_DATA(scores)
    search.back_pointers = <const int16_t*>cnp.PyArray_DATA(back_pointers)
    search.n_wanted = min(n, 2**60)
    if search.length == 0:
        return [(search.new_path(), 0.0)]
    transitions.need_arcs(False)
    # Losses round differently from sums along a path, so near-ties may be found out of order.
    return sorted(search.run(), key=itemgetter(1), reverse=True)


@cython.final
cdef class _Search:
    cdef const Chain* chain
    cdef Emissions emissions
    cdef Py_ssize_t first, length
    cdef const double* scores
    cdef const int16_t* back_pointers
    cdef Py_ssize_t n_wanted
    cdef list found  # (path, score)
    cdef list detours  # a heap of (loss, order of offering, the path it leaves, step, state)
    cdef Py_ssize_t n_offered
    cdef double cutoff  # a detour that loses this much can't be among the paths wanted

    cdef list run(self):
        cdef Py_ssize_t state, step, last = self.length - 1, n = self.chain.n_states
        cdef double loss
        cdef cnp.ndarray path
        self.found, self.detours, self.cutoff = [], [], INFINITY
        # Losses are counted down from a score of 0.
        for state in range(n):
            loss = -(self.scores[last * n + state] + self.chain.log_end[state])
            self.offer(loss, None, last, state)
        while self.detours:
            loss, _, parent, step, state = heappop(self.detours)
            path = self.follow(parent, step, state)
            self.found.append((path, self.add_up(<const int64_t*>cnp.PyArray_DATA(path))))
            if len(self.found) == self.n_wanted:
                break
            self.offer_detours(loss, path, step)
        return self.found

    cdef cnp.ndarray new_path(self):
        cdef cnp.npy_intp length = self.length
        return cnp.PyArray_EMPTY(1, &length, cnp.NPY_INT64, False)

    cdef cnp.ndarray follow(self, cnp.ndarray parent, Py_ssize_t step, Py_ssize_t state):
        """`parent` after `step`, and the best way to `state` up to there."""
        cdef cnp.ndarray path = self.new_path() if parent is None else parent.copy()
        cdef int64_t* states = <int64_t*>cnp.PyArray_DATA(path)
        cdef Py_ssize_t t
        for t in reversed(range(step + 1)):
            states[t] = state
            state = self.back_pointers[t * self.chain.n_states + state]
        return path

    cdef double add_up(self, const int64_t* states) noexcept:
        """A path's score, summed in Viterbi's order."""
        cdef double score = self.chain.log_start[states[0]]
        cdef Py_ssize_t t
        for t in range(self.length):
            if t > 0:
                score += self.chain.log_columns[states[t] * self.chain.stride + states[t - 1]]
            score += score_at(self.emissions.steps, self.first + t, states[t])
        return score + self.chain.log_end[states[self.length - 1]]

    cdef int offer_detours(self, double loss, cnp.ndarray path, Py_ssize_t step) except -1:
        cdef const int64_t* states = <const int64_t*>cnp.PyArray_DATA(path)
        cdef const Chain* chain = self.chain
        cdef const double* before
        cdef Py_ssize_t t, arc, source, state, taken
        cdef double best, detour_loss
        for t in reversed(range(step)):
            before, taken, state = self.scores + t * chain.n_states, states[t], states[t + 1]
            best = before[taken] + chain.log_columns[state * chain.stride + taken]
            for arc in range(chain.arcs.starts[state], chain.arcs.starts[state + 1]):
                source = chain.arcs.sources[arc]
                detour_loss = loss + (best - (before[source] + chain.arcs.values[arc]))
                if detour_loss < self.cutoff and source != taken:
                    self.offer(detour_loss, path, t, source)
            if t % 4096 == 0:
                PyErr_CheckSignals()
        return 0

    cdef int offer(self, double loss, object parent, Py_ssize_t step, Py_ssize_t state) except -1:
        if not loss < self.cutoff:
            return 0
        heappush(self.detours, (loss, self.n_offered, parent, step, state))
        self.n_offered += 1
        cdef Py_ssize_t n_missing = self.n_wanted - len(self.found)
        if len(self.detours) >= 2 * n_missing:
            self.detours.sort()  # a sorted list is still a heap
            del self.detours[n_missing:]
            self.cutoff = self.detours[n_missing - 1][0]
        return 0
