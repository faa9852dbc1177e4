"""AdaGrad, the optimiser of every text model that is trained by gradients.

    history += gradient ** 2
    weight -= rate * gradient / sqrt(history)

So a rare feature takes long steps and a common one short steps. A step touches only the features
of its own example. Start each history above 0: the higher, the more cautious the first steps.
"""

from libc.math cimport sqrtf


cdef inline float step_length(float* history, float squared_gradient, float rate) noexcept nogil:
    history[0] += squared_gradient
    return rate / sqrtf(history[0])


cdef inline void descend(float* weight, float* history, float gradient, float rate) noexcept nogil:
    """Step one weight."""
    weight[0] -= gradient * step_length(history, gradient * gradient, rate)


cdef inline void descend_row(
    float* weights,
    float* history,  # one for the whole row, which halves the memory and saves the roots
    const float* gradients,
    Py_ssize_t n_weights,
    float squared_norm,  # of `gradients`, which many rows share
    float rate,
) noexcept nogil:
    """Step all the weights of one feature."""
    cdef float length = step_length(history, squared_norm, rate)
    cdef Py_ssize_t i
    for i in range(n_weights):
        weights[i] -= length * gradients[i]
