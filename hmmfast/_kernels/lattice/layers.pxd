"""Any lattice, as an array of layers: what `sums.pxd` and `ranking.pyx` work on.

A layer holds the nodes of one step and the arcs that lead into them from the layer before. The
arcs of the first layer come from one start node, number 0. A path takes one arc into each layer,
and its score is the sum of its arcs' scores.

A layer only points at its arcs, so steps that are alike share them. An array "per node" or "per
arc" holds the values of all layers end to end.
"""

from libc.stdint cimport int32_t


cdef struct Layer:
    Py_ssize_t n_nodes         # from 1 to 32,767
    const int32_t* first_arcs  # the arcs into node j are first_arcs[j] up to first_arcs[j + 1]
    const int32_t* sources     # for each arc, a node of the layer before
    const double* scores       # for each arc, in nats; minus infinity is impossible


cdef inline Py_ssize_t count_arcs(const Layer* layer) noexcept nogil:
    return layer.first_arcs[layer.n_nodes]
