"""Sums over all the paths of a lattice (see `layers.pxd`), and the share of each node and arc.

    alpha[j] = sum over the arcs i -> j of alpha[i] * exp(score)
    P(arc i -> j) = P(j) * alpha[i] * exp(score) / alpha[j]
    P(i) = sum over the arcs i -> j of P(arc i -> j)

The trick is to multiply weights instead of adding logs, and to rescale a layer only when its
alphas drift far from 1. That is exact to rounding for the text models, whose scores are small and
whose states soon mix. Scores of any size need the kernels in `dense/`.
"""

from libc.float cimport DBL_MIN
from libc.math cimport INFINITY, exp, log
from libc.stdint cimport int32_t

from hmmfast._kernels.lattice.layers cimport Layer, count_arcs
from hmmfast._native.platform cimport rarely, specialised
from hmmfast._support.interrupts cimport must_stop


# The size of every layer, if all are alike; else zeros. A constant one unrolls the loops.
cdef struct LayerShape:
    Py_ssize_t n_nodes
    Py_ssize_t fan_in  # arcs into each node


cdef inline double sum_paths(
    const Layer* layers,
    Py_ssize_t n_layers,  # at least 1
    double* arcs,         # out, per arc: its probability
    double* nodes,        # out, per node: its probability
) noexcept nogil:
    """Return the log of the summed exp(score) of all paths. With no path, all shares are 0.

    A long lattice can be interrupted, so follow this with `raise_pending`.
    """
    cdef double log_total = 0
    cdef Py_ssize_t t
    for t in range(n_layers):
        if layers[t].n_nodes != 4 or not _has_two_arcs_each(layers[t].first_arcs):
            _sum(layers, n_layers, LayerShape(0, 0), arcs, nodes, &log_total)
            return log_total
    _sum(layers, n_layers, LayerShape(4, 2), arcs, nodes, &log_total)  # a segmenter's lattice
    return log_total


cdef inline bint _has_two_arcs_each(const int32_t* first) noexcept nogil:
    return first[1] == 2 and first[2] == 4 and first[3] == 6 and first[4] == 8


cdef inline double _weight_of(double score) noexcept nogil:
    """No trained model comes near the limits, which keep a damaged one from overflowing."""
    if rarely(not -200 < score < 200):
        return 0 if score == -INFINITY else exp(200 if score > 0 else -200)
    return exp(score)


cdef inline Py_ssize_t _n_nodes(const Layer* layer, LayerShape shape) noexcept nogil:
    return shape.n_nodes or layer.n_nodes


cdef inline Py_ssize_t _first_arc(
    const Layer* layer, LayerShape shape, Py_ssize_t node
) noexcept nogil:
    return node * shape.fan_in if shape.fan_in else layer.first_arcs[node]


cdef inline specialised _sum(
    const Layer* layers,
    Py_ssize_t n_layers,
    LayerShape shape,
    double* arcs,
    double* nodes,
    double* log_total,
) noexcept nogil:
    cdef double alpha, share, total, start = 1
    cdef double* before = &start
    cdef const Layer* layer
    cdef Py_ssize_t t, node, arc, first, stop, unchecked = 0

    cdef double* weights = arcs
    for t in range(n_layers):
        for arc in range(count_arcs(&layers[t])):
            weights[arc] = _weight_of(layers[t].scores[arc])
        weights += count_arcs(&layers[t])
        if must_stop(&unchecked, 8 * count_arcs(&layers[t])):
            return

    # Forward: `nodes` takes the alphas, and `arcs` each arc's part of its target's alpha.
    for t in range(n_layers):
        layer, total = &layers[t], 0
        for node in range(_n_nodes(layer, shape)):
            first, stop = _first_arc(layer, shape, node), _first_arc(layer, shape, node + 1)
            alpha = 0
            for arc in range(first, stop):
                arcs[arc] *= before[layer.sources[arc]]
                alpha += arcs[arc]
            nodes[node] = alpha
            total += alpha
        if rarely(not 1e-30 < total < 1e30 or t == n_layers - 1):
            log_total[0] += log(total)
            for node in range(_n_nodes(layer, shape) if total > 0 else 0):
                nodes[node] /= total
        before = nodes
        nodes += _n_nodes(layer, shape)
        arcs += count_arcs(layer)
        if must_stop(&unchecked, 2 * count_arcs(layer)):
            return

    # Backward: the last alphas add up to 1, and each node hands its probability to its arcs.
    for t in reversed(range(n_layers)):
        layer, before = &layers[t], &start
        nodes -= _n_nodes(layer, shape)
        arcs -= count_arcs(layer)
        if t:
            before = nodes - _n_nodes(layer - 1, shape)
            for node in range(_n_nodes(layer - 1, shape)):
                before[node] = 0
        for node in range(_n_nodes(layer, shape)):
            first, stop = _first_arc(layer, shape, node), _first_arc(layer, shape, node + 1)
            alpha = DBL_MIN  # not 0, for a node that no path reaches
            for arc in range(first, stop):
                alpha += arcs[arc]
            share = nodes[node] / alpha
            for arc in range(first, stop):
                arcs[arc] *= share
                before[layer.sources[arc]] += arcs[arc]
        if must_stop(&unchecked, 2 * count_arcs(layer)):
            return
