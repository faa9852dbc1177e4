"""A lattice as a Python object, which answers with `sums.pxd` and `ranking.pyx`.

Results are memoryviews, so that tagging needs no NumPy; `numpy.asarray` doesn't copy them.
"""

cimport cython
from cpython.bytearray cimport PyByteArray_FromStringAndSize
from libc.stdint cimport INT16_MAX, int16_t, int32_t
from libc.stdlib cimport free

from hmmfast._kernels.lattice.layers cimport Layer, count_arcs
from hmmfast._kernels.lattice.ranking cimport best_paths, fill_trellis
from hmmfast._kernels.lattice.sums cimport sum_paths
from hmmfast._native.buffer cimport reserve
from hmmfast._support.interrupts cimport raise_pending


cdef bytearray uninitialised(Py_ssize_t size):
    return PyByteArray_FromStringAndSize(NULL, size)


@cython.final
cdef class Lattice:
    """Add at least one layer before asking anything."""

    def __cinit__(self):
        self.owners = []

    def __dealloc__(self):
        free(self.memory.data)

    cdef void* allocate(self, Py_ssize_t size) except NULL:
        """Memory for layers to point at, which lasts as long as the lattice."""
        cdef bytearray memory = uninitialised(size)
        self.owners.append(memory)
        return <char*>memory

    cdef int add_layer(self, Layer layer) except -1:
        if reserve(&self.memory, (self.n_layers + 1) * sizeof(Layer)) == NULL:
            raise MemoryError
        self.layers = <Layer*>self.memory.data
        self.layers[self.n_layers] = layer
        self.n_layers += 1
        self.n_nodes += layer.n_nodes
        self.n_arcs += count_arcs(&layer)
        return 0

    def add_layers(self, const int32_t[:, ::1] sources, const double[:, :, ::1] scores):
        """Add a layer for each step t, where `scores[t, j, k]` leads to j from `sources[j, k]`."""
        cdef Py_ssize_t t, i, n_nodes = sources.shape[0], fan_in = sources.shape[1]
        if not (0 < n_nodes == scores.shape[1] <= INT16_MAX and 0 < fan_in == scores.shape[2]):
            raise ValueError("the scores don't fit the sources")
        cdef int32_t* first_arcs = <int32_t*>self.allocate((n_nodes + 1) * sizeof(int32_t))
        cdef const int32_t* flat = &sources[0, 0]
        cdef size_t highest = 0
        for i in range(n_nodes + 1):
            first_arcs[i] = i * fan_in
        for i in range(n_nodes * fan_in):
            highest = max(highest, <size_t>flat[i])
        self.owners += [sources, scores]
        for t in range(scores.shape[0]):
            if highest >= <size_t>(self.layers[self.n_layers - 1].n_nodes if self.n_layers else 1):
                raise ValueError("a source isn't a node of the layer before")
            self.add_layer(Layer(n_nodes, first_arcs, flat, &scores[t, 0, 0]))

    def sums(self):
        """The log of the summed exp(score) of all paths, and the probabilities per node and arc."""
        cdef bytearray nodes = uninitialised(self.n_nodes * sizeof(double))
        cdef bytearray arcs = uninitialised(self.n_arcs * sizeof(double))
        cdef double log_total = sum_paths(
            self.layers, self.n_layers, <double*><char*>arcs, <double*><char*>nodes
        )
        raise_pending()
        return log_total, memoryview(nodes).cast("d"), memoryview(arcs).cast("d")

    def trellis(self):
        """Per node, the score of the best path to it, and that path's node before it, or -1."""
        cdef bytearray scores = uninitialised(self.n_nodes * sizeof(double))
        cdef bytearray sources = uninitialised(self.n_nodes * sizeof(int16_t))
        fill_trellis(self.layers, self.n_layers, <double*><char*>scores, <int16_t*><char*>sources)
        raise_pending()
        return memoryview(scores).cast("d"), memoryview(sources).cast("h")

    def nbest(self, Py_ssize_t n):
        """The `n` best possible paths, best first, as (each layer's node, the score)."""
        cdef const double[::1] scores
        cdef const int16_t[::1] sources
        scores, sources = self.trellis()
        found = best_paths(self.layers, self.n_layers, &scores[0], &sources[0], n)
        return [(memoryview(path).cast("q"), score) for path, score in found]
