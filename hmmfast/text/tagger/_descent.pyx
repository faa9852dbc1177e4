"""The inner loop of training the guesser."""

from libc.math cimport expf
from libc.stdint cimport int32_t

from hmmfast.text._adagrad cimport descend_row


def descend(
    float[:, ::1] weights,           # per feature and tag; row 0 stands for no feature
    float[::1] gradient_sums,        # per feature, of squares
    const int32_t[:, ::1] features,  # per word, rows of `weights`
    const float[:, ::1] shares,      # per word and tag
    float[::1] errors,               # scratch, per tag
    float rate,
):
    """One AdaGrad step per word on the cross-entropy of a softmax over its features' weights."""
    cdef Py_ssize_t word, i, tag, row, n_tags = weights.shape[1]
    cdef float highest, total, squared
    cdef float* error = &errors[0]
    cdef float* weight
    with nogil:
        for word in range(features.shape[0]):
            for tag in range(n_tags):
                error[tag] = 0
            for i in range(features.shape[1]):
                if features[word, i]:
                    weight = &weights[features[word, i], 0]
                    for tag in range(n_tags):
                        error[tag] += weight[tag]
            highest, total, squared = error[0], 0, 0
            for tag in range(n_tags):
                highest = max(highest, error[tag])
            for tag in range(n_tags):
                error[tag] = expf(error[tag] - highest)
                total += error[tag]
            for tag in range(n_tags):
                error[tag] = error[tag] / total - shares[word, tag]
                squared += error[tag] * error[tag]
            for i in range(features.shape[1]):
                row = features[word, i]
                if row:
                    descend_row(&weights[row, 0], &gradient_sums[row], error, n_tags, squared, rate)
