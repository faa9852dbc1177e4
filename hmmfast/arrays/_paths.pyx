"""Paths other than the best one: the next best, and random draws.

Both go back from the last step through a (T, N) array that a kernel has filled, along the arcs of
a lattice whose layers all point at the chain's own matrices.
"""

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY
from libc.stdint cimport int16_t, int32_t, int64_t

from hmmfast._kernels.dense.emissions cimport score_at
from hmmfast._kernels.dense.interface cimport MAX_LANES, ChainView, EmissionView, has_stack
from hmmfast._kernels.dense.matrix_stack cimport matrix_index
from hmmfast._kernels.lattice cimport ranking
from hmmfast._kernels.lattice.layers cimport Layer
from hmmfast._support.interrupts cimport must_stop, raise_pending
from hmmfast.arrays._chain cimport Chain
from hmmfast.arrays._emissions cimport Emissions

from operator import itemgetter

import numpy as np

cnp.import_array()

cdef enum:
    DRAW_SLOTS = 64  # how many states' odds are kept while a step's draws are made


@cython.final
cdef class ChainLattice:
    cdef Chain chain
    cdef Emissions emissions
    cdef Layer first_layer  # that of the only matrix, or of the first of a stack
    cdef tuple arrays  # what it points at, for a stack

    def __cinit__(self, Chain chain not None, Emissions emissions not None):
        self.chain, self.emissions = chain, emissions
        cdef const ChainView* view = &chain.view
        cdef Py_ssize_t n = view.n_states
        if not has_stack(view):
            chain.transitions.need_arcs()
            self.first_layer = Layer(
                n, view.trans.arcs.starts, view.trans.arcs.sources, view.trans.arcs.values
            )
            return
        states = np.arange(n + 1, dtype=np.int32)
        by_destination = np.ascontiguousarray(chain.stack.swapaxes(1, 2), np.float64)
        self.arrays = (states * n, np.tile(states[:n], n), by_destination)
        self.first_layer = Layer(
            n,
            <const int32_t*>cnp.PyArray_DATA(self.arrays[0]),
            <const int32_t*>cnp.PyArray_DATA(self.arrays[1]),
            <const double*>cnp.PyArray_DATA(by_destination),
        )

    cdef Layer layer_at(self, Py_ssize_t position) noexcept nogil:
        cdef Layer layer = self.first_layer
        if has_stack(&self.chain.view):
            layer.scores += matrix_index(&self.chain.view.stack, position) * (
                layer.n_nodes * layer.n_nodes
            )
        return layer

    def best_paths(
        self, Py_ssize_t index, cnp.ndarray scores, cnp.ndarray back_pointers, Py_ssize_t n_paths
    ):
        cdef Py_ssize_t t, state, n = self.chain.view.n_states
        cdef Py_ssize_t first = self.emissions.view.firsts[index]
        cdef Py_ssize_t length = self.emissions.view.lengths[index]
        if length == 0:
            return [(np.empty(0, np.int64), 0.0)]
        cdef bytearray memory = bytearray(length * sizeof(Layer))
        cdef Layer* layers = <Layer*><char*>memory
        for t in range(length):
            layers[t] = self.layer_at(first + t)
        cdef double* cells = <double*>cnp.PyArray_DATA(scores)
        for state in range(n):
            cells[(length - 1) * n + state] += self.chain.view.log_end[state]
        cdef Py_ssize_t unchecked = 0
        ranked = []
        for path, _ in ranking.best_paths(
            layers, length, cells, <int16_t*>cnp.PyArray_DATA(back_pointers), n_paths
        ):
            score = self.add_up(layers, first, length, <const int64_t*><char*>path)
            ranked.append((np.frombuffer(path, np.int64), score))
            if must_stop(&unchecked, 1000 + 30 * length):
                raise_pending()
        # The search's scores round differently from sums along a path, and can swap near-ties.
        return sorted(ranked, key=itemgetter(1), reverse=True)

    cdef double add_up(
        self, const Layer* layers, Py_ssize_t first, Py_ssize_t length, const int64_t* states
    ) noexcept:
        """A path's score, summed in Viterbi's order."""
        cdef EmissionView view = self.emissions.view
        cdef double score = self.chain.view.log_start[states[0]] + score_at(view, first, states[0])
        cdef Py_ssize_t t, arc
        for t in range(1, length):
            arc = layers[t].first_arcs[states[t]]
            while layers[t].sources[arc] != states[t - 1]:
                arc += 1
            score = score + layers[t].scores[arc] + score_at(view, first + t, states[t])
        return score + self.chain.view.log_end[states[length - 1]]

    def draw_paths(
        self,
        cnp.ndarray log_alpha,
        cnp.ndarray log_likelihoods,
        cnp.ndarray paths,
        Py_ssize_t first,
        Py_ssize_t stop,
    ):
        cdef Py_ssize_t index, n = self.chain.view.n_states, unchecked = 0
        cdef const double* totals = <const double*>cnp.PyArray_DATA(log_likelihoods)
        cdef Draws draws
        draws.log_alpha = <const double*>cnp.PyArray_DATA(log_alpha)
        draws.paths = <int64_t*>cnp.PyArray_DATA(paths)
        draws.n_paths, draws.path_stride = paths.shape[0], paths.strides[0] // sizeof(int64_t)
        draws.slot_size = n + MAX_LANES
        odds, states = np.zeros(DRAW_SLOTS * draws.slot_size), np.arange(n, dtype=np.int32)
        draws.odds = <double*>cnp.PyArray_DATA(odds)
        # The end of a path is one more layer, with a single node.
        cdef int32_t[2] end_arcs = [0, n]
        cdef Layer end = Layer(
            1, &end_arcs[0], <const int32_t*>cnp.PyArray_DATA(states), self.chain.view.log_end
        )
        with nogil:
            for index in range(first, stop):
                if totals[index] > -INFINITY and not self.draw(&draws, index, end, &unchecked):
                    break
        raise_pending()

    cdef bint draw(
        self, Draws* draws, Py_ssize_t index, Layer layer, Py_ssize_t* unchecked
    ) noexcept nogil:
        """Replace one sequence's random numbers with states. False if told to stop."""
        cdef Py_ssize_t first = self.emissions.view.firsts[index], n = self.chain.view.n_states
        cdef Py_ssize_t last = first + self.emissions.view.lengths[index] - 1
        cdef Py_ssize_t position, p, slot, following, arc, count
        cdef Py_ssize_t[DRAW_SLOTS] held  # the following state whose odds each slot holds
        cdef Py_ssize_t[DRAW_SLOTS] held_at  # and at which position
        cdef int64_t* cell
        cdef double* odds
        cdef double uniform
        for slot in range(DRAW_SLOTS):
            held_at[slot] = -1
        for position in range(last, first - 1, -1):
            for p in range(draws.n_paths):
                cell = draws.paths + p * draws.path_stride + position
                following = cell[1] if position < last else 0
                arc = layer.first_arcs[following]
                count, slot = layer.first_arcs[following + 1] - arc, following % DRAW_SLOTS
                odds = draws.odds + slot * draws.slot_size
                if held_at[slot] != position or held[slot] != following:
                    held_at[slot], held[slot] = position, following
                    self.accumulate(draws.log_alpha + position * n, layer, arc, count, odds)
                uniform = (<unsigned long long>cell[0] >> 11) / 9007199254740992.0  # 2**53
                cell[0] = layer.sources[arc + _first_above(odds, count, uniform * odds[count - 1])]
                if must_stop(unchecked, 16 + count):
                    return False
            layer = self.layer_at(position)
        return True

    cdef void accumulate(
        self, const double* log_alpha, Layer layer, Py_ssize_t first, Py_ssize_t count, double* odds
    ) noexcept nogil:
        """The running sum, over `count` arcs into one state, of the odds that each was taken."""
        cdef Py_ssize_t k
        cdef double best = -INFINITY
        for k in range(count):
            odds[k] = log_alpha[layer.sources[first + k]] + layer.scores[first + k]
            best = max(best, odds[k])
        for k in range(count):
            odds[k] -= best
        self.chain.kernels.exponentiate(odds, count)
        for k in range(1, count):
            odds[k] += odds[k - 1]


cdef struct Draws:
    const double* log_alpha
    int64_t* paths
    Py_ssize_t n_paths
    Py_ssize_t path_stride
    double* odds  # DRAW_SLOTS slots
    Py_ssize_t slot_size


cdef inline Py_ssize_t _first_above(
    const double* values, Py_ssize_t count, double bound
) noexcept nogil:
    """In ascending `values` whose last is above `bound`, by a binary search without branches."""
    cdef Py_ssize_t half, low = 0
    while count > 1:
        half = count // 2
        low += half if values[low + half - 1] <= bound else 0
        count -= half
    return low
