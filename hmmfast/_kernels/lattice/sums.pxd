"""Sums over all the paths of a lattice (see `layers.pxd`), and the share of each node and arc.

    alpha[j] = sum over the arcs i -> j of alpha[i] * exp(score)
    P(arc i -> j) = P(j) * alpha[i] * exp(score) / alpha[j]
    P(i) = sum over the arcs i -> j of P(arc i -> j)

The trick is to multiply weights instead of adding logs, and to rescale a layer only when its
alphas drift far from 1. That is exact to rounding for the text models, whose scores are small and
whose states soon mix. Scores of any size need the kernels in `dense/`.
"""

from libc.math cimport INFINITY, exp, log
from libc.stdint cimport int32_t

from hmmfast._kernels.lattice.layers cimport Layer, count_arcs
from hmmfast._native.platform cimport rarely


cdef inline double sum_paths(
    const Layer* layers,
    Py_ssize_t n_layers,  # at least 1
    double* arcs,         # out, per arc: its probability
    double* nodes,        # out, per node: its probability
) noexcept nogil:
    """Return the log of the summed exp(score) of all paths. With no path, all shares are 0."""
    cdef Py_ssize_t t, arc, n_arcs = 0, n_nodes = 0
    for t in range(n_layers):
        for arc in range(count_arcs(&layers[t])):
            arcs[n_arcs + arc] = weight_of(layers[t].scores[arc])
        n_arcs += count_arcs(&layers[t])
        n_nodes += layers[t].n_nodes
    cdef double log_total = _sum_forward(layers, n_layers, arcs, nodes)
    _share_backward(layers, n_layers, arcs + n_arcs, nodes + n_nodes)
    return log_total


cdef inline double weight_of(double score) noexcept nogil:
    """No trained model comes near the limits, which keep a damaged one from overflowing."""
    if rarely(not -200 < score < 200):
        return 0 if score == -INFINITY else exp(200 if score > 0 else -200)
    return exp(score)


cdef inline double _sum_forward(
    const Layer* layers, Py_ssize_t n_layers, double* arcs, double* alphas
) noexcept nogil:
    """Turn each arc's weight into its share of its target's alpha. The last alphas add up to 1."""
    cdef double alpha, total, log_scale = 0, start = 1
    cdef const double* before = &start
    cdef const int32_t* first_arcs
    cdef Py_ssize_t t, node, arc
    for t in range(n_layers):
        first_arcs, total = layers[t].first_arcs, 0
        for node in range(layers[t].n_nodes):
            alpha = 0
            for arc in range(first_arcs[node], first_arcs[node + 1]):
                arcs[arc] *= before[layers[t].sources[arc]]
                alpha += arcs[arc]
            alphas[node] = alpha
            total += alpha
            if alpha > 0:
                for arc in range(first_arcs[node], first_arcs[node + 1]):
                    arcs[arc] /= alpha
        if rarely(not 1e-30 < total < 1e30 or t == n_layers - 1):
            log_scale += log(total)
            if total > 0:
                for node in range(layers[t].n_nodes):
                    alphas[node] /= total
        before = alphas
        alphas += layers[t].n_nodes
        arcs += count_arcs(&layers[t])
    return log_scale


cdef inline void _share_backward(
    const Layer* layers, Py_ssize_t n_layers, double* arcs, double* nodes
) noexcept nogil:
    """Hand each node's probability back along its arcs. The pointers start past the ends."""
    cdef double start = 0
    cdef double* before
    cdef const int32_t* first_arcs
    cdef Py_ssize_t t, node, arc
    for t in reversed(range(n_layers)):
        first_arcs = layers[t].first_arcs
        nodes -= layers[t].n_nodes
        arcs -= count_arcs(&layers[t])
        before = nodes - layers[t - 1].n_nodes if t else &start
        for node in range(layers[t - 1].n_nodes if t else 0):
            before[node] = 0
        for node in range(layers[t].n_nodes):
            for arc in range(first_arcs[node], first_arcs[node + 1]):
                arcs[arc] *= nodes[node]
                before[layers[t].sources[arc]] += arcs[arc]
