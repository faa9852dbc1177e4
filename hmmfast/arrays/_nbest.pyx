"""The n best paths of a sequence, by the search that serves every lattice."""

cimport numpy as cnp
from libc.stdint cimport int16_t, int64_t

from hmmfast._kernels.dense.emissions cimport score_at
from hmmfast._kernels.dense.interface cimport ChainView
from hmmfast._kernels.lattice cimport ranking
from hmmfast._kernels.lattice.layers cimport Layer
from hmmfast.arrays._chain cimport Chain
from hmmfast.arrays._emissions cimport Emissions

from operator import itemgetter

import numpy as np

cnp.import_array()


def best_paths(
    Chain chain not None,
    Emissions emissions not None,
    Py_ssize_t index,
    cnp.ndarray scores not None,
    cnp.ndarray back_pointers not None,
    n,
):
    cdef const ChainView* view = &chain.view
    cdef Py_ssize_t t, state, length = emissions.view.lengths[index]
    if length == 0:
        return [(np.empty(0, np.int64), 0.0)]
    chain.need_arcs(False)
    cdef bytearray memory = bytearray(length * sizeof(Layer))
    cdef Layer* layers = <Layer*><char*>memory
    for t in range(length):
        layers[t] = Layer(view.n_states, view.arcs.starts, view.arcs.sources, view.arcs.values)
    cdef double* cells = <double*>cnp.PyArray_DATA(scores)
    for state in range(view.n_states):
        cells[(length - 1) * view.n_states + state] += view.log_end[state]
    found = ranking.best_paths(
        layers, length, cells, <int16_t*>cnp.PyArray_DATA(back_pointers), min(n, 2**60)
    )
    ranked = [
        (np.frombuffer(path, np.int64), _add_up(view, emissions, index, <int64_t*><char*>path))
        for path, _ in found
    ]
    # The search's scores round differently from sums along a path, so near-ties may be swapped.
    return sorted(ranked, key=itemgetter(1), reverse=True)


cdef double _add_up(
    const ChainView* chain, Emissions emissions, Py_ssize_t index, const int64_t* states
) noexcept:
    """A path's score, summed in Viterbi's order."""
    cdef double score = chain.log_start[states[0]]
    cdef Py_ssize_t t, length = emissions.view.lengths[index]
    for t in range(length):
        if t > 0:
            score += chain.log_columns[states[t] * chain.stride + states[t - 1]]
        score += score_at(emissions.view, emissions.view.firsts[index] + t, states[t])
    return score + chain.log_end[states[length - 1]]
