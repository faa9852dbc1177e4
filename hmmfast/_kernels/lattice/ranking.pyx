"""The best path to each node of a lattice (see `layers.pxd`), and its n best paths, exactly.

    scores[j] = max over the arcs i -> j of scores[i] + the arc's score

Read from the end, any path follows a better one for a while, takes one other arc, and then
follows the back-pointers. So each path found offers every such detour at the steps before its
own, and the detour that loses least is the next path. A path costs the arcs into its own nodes.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int16_t, int64_t

from hmmfast._kernels.lattice.layers cimport Layer, count_arcs
from hmmfast._support.interrupts cimport must_stop

from heapq import heappop, heappush


cdef void fill_trellis(
    const Layer* layers,
    Py_ssize_t n_layers,
    double* scores,          # out, per node
    int16_t* back_pointers,  # out, per node: the source of its best arc, or -1; the first wins ties
) noexcept nogil:
    cdef double score, start = 0
    cdef const double* before = &start
    cdef Py_ssize_t t, node, arc, unchecked = 0
    for t in range(n_layers):
        for node in range(layers[t].n_nodes):
            scores[node], back_pointers[node] = -INFINITY, -1
            for arc in range(layers[t].first_arcs[node], layers[t].first_arcs[node + 1]):
                score = before[layers[t].sources[arc]] + layers[t].scores[arc]
                if score > scores[node]:
                    scores[node], back_pointers[node] = score, layers[t].sources[arc]
        before = scores
        scores += layers[t].n_nodes
        back_pointers += layers[t].n_nodes
        if must_stop(&unchecked, 2 * count_arcs(&layers[t])):
            return


cdef list best_paths(
    const Layer* layers,
    Py_ssize_t n_layers,  # at least 1
    const double* scores,
    const int16_t* back_pointers,
    Py_ssize_t n_paths,   # from 1 to 2**60
):
    """The possible paths, best first, as (a bytearray of each layer's node as int64, the score).

    The trellis may come from another kernel, and may include scores that belong to a node and
    not to an arc, such as emissions. The arcs of the first layer aren't read.
    """
    cdef _DetourSearch search = _DetourSearch()
    search.layers, search.n_layers, search.n_wanted = layers, n_layers, n_paths
    search.scores, search.back_pointers = scores, back_pointers
    return search.run()


@cython.final
cdef class _DetourSearch:
    """`first` is always where the nodes of layer `step` begin, in the arrays per node."""

    cdef const Layer* layers
    cdef const double* scores
    cdef const int16_t* back_pointers
    cdef Py_ssize_t n_layers, n_wanted, n_offered, unchecked
    cdef list found
    cdef list detours  # a heap of (minus the score, order, the path it leaves, step, first, node)
    cdef double cutoff  # a detour that scores no more can't be among the paths wanted

    cdef list run(self):
        cdef Py_ssize_t node, first = 0, step = self.n_layers - 1, t
        cdef double cost
        self.found, self.detours, self.cutoff = [], [], -INFINITY
        for t in range(step):
            first += self.layers[t].n_nodes
        parent = bytearray(self.n_layers * sizeof(int64_t))
        for node in range(self.layers[step].n_nodes):
            self.offer(self.scores[first + node], parent, step, first, node)
        while self.detours:
            cost, _, parent, step, first, node = heappop(self.detours)
            path = self.follow(parent, step, first, node)
            self.found.append((path, -cost))
            if len(self.found) == self.n_wanted:
                break
            self.offer_detours(-cost, path, step, first)
            self.look_for_interrupt(2000 + 20 * self.n_layers)
        return self.found

    cdef bytearray follow(self, parent, Py_ssize_t step, Py_ssize_t first, Py_ssize_t node):
        """`parent` after `step`, and the best way to `node` up to there."""
        cdef bytearray path = bytearray(parent)
        cdef int64_t* nodes = <int64_t*><char*>path
        cdef Py_ssize_t t
        for t in range(step, 0, -1):
            nodes[t] = node
            node = self.back_pointers[first + node]
            first -= self.layers[t - 1].n_nodes
        nodes[0] = node
        return path

    cdef int offer_detours(
        self, double score, bytearray path, Py_ssize_t step, Py_ssize_t first
    ) except -1:
        cdef const int64_t* nodes = <const int64_t*><char*>path
        cdef const Layer* layer
        cdef const double* before
        cdef Py_ssize_t t, arc, start, source
        cdef double taken, detour
        for t in reversed(range(step)):
            first -= self.layers[t].n_nodes
            layer, before = &self.layers[t + 1], self.scores + first
            arc = start = layer.first_arcs[nodes[t + 1]]
            while layer.sources[arc] != nodes[t]:
                arc += 1
            taken = before[nodes[t]] + layer.scores[arc]
            for arc in range(start, layer.first_arcs[nodes[t + 1] + 1]):
                source = layer.sources[arc]
                detour = score - (taken - (before[source] + layer.scores[arc]))
                if detour > self.cutoff and source != nodes[t]:
                    self.offer(detour, path, t, first, source)
            self.look_for_interrupt(20 * (layer.first_arcs[nodes[t + 1] + 1] - start))
        return 0

    cdef inline int look_for_interrupt(self, Py_ssize_t work) except -1:
        return -1 if must_stop(&self.unchecked, work) else 0

    cdef int offer(
        self, double score, parent, Py_ssize_t step, Py_ssize_t first, Py_ssize_t node
    ) except -1:
        if not score > self.cutoff:
            return 0
        heappush(self.detours, (-score, self.n_offered, parent, step, first, node))
        self.n_offered += 1
        self.look_for_interrupt(2000)  # with its share of the sorting below
        cdef Py_ssize_t n_missing = self.n_wanted - len(self.found)
        if len(self.detours) >= 2 * n_missing:
            self.detours.sort()  # a sorted list is still a heap
            del self.detours[n_missing:]
            self.cutoff = -self.detours[n_missing - 1][0]
        return 0
