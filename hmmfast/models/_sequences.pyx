"""The per-step loops around the engine: symbols to table rows, and paths back to sequences."""

cimport cython
cimport numpy as cnp
from cpython.dict cimport PyDict_GetItemWithError
from cpython.exc cimport PyErr_CheckSignals
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject, PyTypeObject
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_SET_ITEM
from libc.stdint cimport (
    int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
)

from collections.abc import Mapping, Set

import numpy as np

from hmmfast.errors import InputError, InputTypeError

cnp.import_array()

cdef extern from "Python.h":
    void PyObject_GC_UnTrack(object container)
    object PyType_GenericAlloc(PyTypeObject* type, Py_ssize_t n_items)

MEASUREMENTS_ADVICE = "For measurements, use GaussianHMM from hmmfast.compat.hmmlearn.hmm"

cdef enum:
    STEPS_BETWEEN_SIGNAL_CHECKS = 1 << 20


@cython.final
cdef class Encoder:
    """Finds each symbol's row in the dict `rows`.

    For a symbol that isn't there, `unseen(symbol)` gives a row or raises. `small_rows[value]` is
    the row of a small integer, or -1; it spares integers the dict.
    """

    cdef dict symbol_rows
    cdef object unseen
    cdef const int32_t[::1] small_rows

    def __init__(self, dict rows not None, unseen, const int32_t[::1] small_rows not None):
        self.symbol_rows, self.unseen, self.small_rows = rows, unseen, small_rows

    def encode(self, list sequences not None, first_index=None):
        """The rows of all steps, the lengths, and whether every sequence was an array.

        Errors number the sequences from `first_index`, or not at all when it is None.
        """
        cdef Py_ssize_t index = 0, step = -1, n_steps = 0
        cdef bint all_arrays = True
        cdef list checked = []
        cdef cnp.ndarray lengths = new_vector(len(sequences), cnp.NPY_INT64), rows
        cdef int64_t* length = <int64_t*>cnp.PyArray_DATA(lengths)
        cdef int32_t* out
        try:
            for index in range(cnp.PyArray_DIM(lengths, 0)):
                sequence = sequences[index]
                if type(sequence) is list:
                    all_arrays = False
                elif not is_integer_vector(sequence):
                    all_arrays &= hasattr(sequence, "__array__")
                    sequence = as_sequence(sequence)
                    PyErr_CheckSignals()
                checked.append(sequence)
                length[index] = len(sequence)
                n_steps += length[index]

            rows = new_vector(n_steps, cnp.NPY_INT32)
            out = <int32_t*>cnp.PyArray_DATA(rows)
            for index, sequence in enumerate(checked):
                if len(sequence) != length[index]:
                    raise InputError("the sequence changed while it was being read")
                if type(sequence) is list:
                    self.encode_objects(sequence, length[index], out, &step)
                else:
                    self.encode_integers(sequence, length[index], out, &step)
                out += length[index]
        except (InputError, InputTypeError) as error:
            place = [] if first_index is None else [f"sequence {first_index + index}"]
            place += [f"step {step}"] if step >= 0 else []
            raise (type(error)(f"{', '.join(place)}: {error}") if place else error) from None
        return rows, lengths, all_arrays

    cdef inline int32_t small_row(self, uint64_t value) noexcept:
        return self.small_rows[value] if value < <uint64_t>self.small_rows.shape[0] else -1

    cdef int32_t row_of(self, symbol) except -1:
        cdef PyObject* row
        cdef int overflow
        cdef int32_t small_row
        if type(symbol) is int:
            small_row = self.small_row(PyLong_AsLongLongAndOverflow(symbol, &overflow))
            if small_row >= 0:  # An overflow reads as -1, which isn't small.
                return small_row
        try:
            row = PyDict_GetItemWithError(self.symbol_rows, symbol)
        except TypeError:
            raise InputTypeError(
                f"a symbol must be hashable, not a {type(symbol).__name__};"
                " for many sequences, use the _batch method"
            ) from None
        return <object>row if row != NULL else self.unseen(symbol)

    cdef int encode_objects(
        self, list symbols, Py_ssize_t n_steps, int32_t* out, Py_ssize_t* reached
    ) except -1:
        cdef Py_ssize_t step
        for step in range(n_steps):
            reached[0] = step
            if step >= len(symbols):  # A symbol's __hash__ can run any code.
                raise InputError("the sequence changed while it was being read")
            out[step] = self.row_of(symbols[step])
            if step % STEPS_BETWEEN_SIGNAL_CHECKS == 0:
                PyErr_CheckSignals()
        return 0

    cdef int encode_integers(
        self, cnp.ndarray values, Py_ssize_t n_steps, int32_t* out, Py_ssize_t* reached
    ) except -1:
        cdef const char* data = cnp.PyArray_BYTES(values)
        cdef Py_ssize_t step, stride = cnp.PyArray_STRIDE(values, 0)
        cdef int size = cnp.PyArray_ITEMSIZE(values) * (-1 if cnp.PyArray_ISSIGNED(values) else 1)
        for step in range(n_steps):
            out[step] = self.small_row(read_integer(data + step * stride, size))
            if out[step] < 0:
                reached[0] = step
                out[step] = self.row_of(cnp.PyArray_GETITEM(values, <char*>data + step * stride))
                PyErr_CheckSignals()
        return 0


cdef inline uint64_t read_integer(const char* item, int size) noexcept nogil:
    """`size` is in bytes, and negative for a signed type. Negative values come out huge."""
    if size == -8 or size == 8:
        return (<const uint64_t*>item)[0]
    if size == -4:
        return <int64_t>(<const int32_t*>item)[0]
    if size == 4:
        return (<const uint32_t*>item)[0]
    if size == -2:
        return <int64_t>(<const int16_t*>item)[0]
    if size == 2:
        return (<const uint16_t*>item)[0]
    return <int64_t>(<const int8_t*>item)[0] if size < 0 else (<const uint8_t*>item)[0]


cdef inline bint is_integer_vector(sequence) noexcept:
    return (
        cnp.PyArray_CheckExact(sequence)
        and cnp.PyArray_NDIM(sequence) == 1
        and cnp.PyArray_ISINTEGER(sequence)
        and cnp.PyArray_ISBEHAVED_RO(sequence)
    )


cpdef object as_sequence(sequence):
    """A list or an integer vector with the same symbols."""
    if type(sequence) is str or type(sequence) is tuple:
        return list(sequence)
    if hasattr(sequence, "__array__") and not isinstance(sequence, np.generic):
        array = np.asanyarray(sequence)
        if array.ndim != 1:
            raise InputError(
                f"a sequence must have one dimension, not the shape {array.shape};"
                " flatten a column with .ravel()"
            )
        if is_integer_vector(array):
            return array
        # A column's own list keeps the integers that its gaps turn into floats in an array, and a
        # masked array's has None where it is masked.
        is_column = array.dtype.kind == "f" and hasattr(sequence, "to_list")
        return sequence.to_list() if is_column else array.tolist()
    if isinstance(sequence, (Set, Mapping)) or not np.iterable(sequence):
        raise InputTypeError(
            f"expected a sequence of symbols, not {type(sequence).__name__};"
            " where many sequences are expected, put a single one in a list"
            + (f". {MEASUREMENTS_ADVICE}" if isinstance(sequence, (float, np.floating)) else "")
        )
    return list(sequence)


cdef inline cnp.ndarray new_vector(cnp.npy_intp size, int type_number):
    return cnp.PyArray_EMPTY(1, &size, type_number, False)


cpdef list labels_at(tuple labels, cnp.ndarray indices):
    """`[labels[i] for i in indices]` for a contiguous int64 vector, with None for -1."""
    if cnp.PyArray_TYPE(indices) != cnp.NPY_INT64 or not cnp.PyArray_ISCARRAY_RO(indices):
        indices = np.ascontiguousarray(indices, np.int64)
    return labels_from(labels, <int64_t*>cnp.PyArray_DATA(indices), cnp.PyArray_SIZE(indices))


cdef list labels_from(tuple labels, const int64_t* indices, Py_ssize_t count):
    cdef list found = PyList_New(count)
    cdef Py_ssize_t position
    for position in range(count):
        label = labels[indices[position]] if 0 <= indices[position] < len(labels) else None
        Py_INCREF(label)
        PyList_SET_ITEM(found, position, label)
    return found


def split_paths(
    type record,
    cnp.ndarray paths not None,
    const int64_t[::1] lengths not None,
    const double[::1] scores not None,
    tuple labels,
):
    """A `record(path, score)` per sequence of the concatenated `paths`; `record` is a named tuple.

    With a tuple of `labels`, each path is a list of them. With None, it is a view of `paths`.
    """
    cdef Py_ssize_t index, start = 0
    cdef list records = []
    cdef const int64_t[::1] indices = None if labels is None else paths
    if not issubclass(record, tuple) or not cnp.PyArray_ISCARRAY(paths):
        raise TypeError("expected a named tuple and a contiguous array")
    if scores.shape[0] != lengths.shape[0]:
        raise ValueError("every sequence needs a score")
    cdef Py_ssize_t n_steps = cnp.PyArray_SIZE(paths)
    for index in range(lengths.shape[0]):
        if not 0 <= lengths[index] <= n_steps - start:
            raise ValueError("the lengths don't fit the paths")
        if labels is None:
            path = view_of(paths, start, lengths[index])
        else:
            path = labels_from(labels, &indices[start], lengths[index]) if lengths[index] else []
        pair = new_pair(record, path, scores[index])
        if labels is None:
            # An array and a float form no cycle, and the collector would visit them many times.
            PyObject_GC_UnTrack(pair)
        records.append(pair)
        if index % 1024 == 0:
            PyErr_CheckSignals()
        start += lengths[index]
    return records


# Slicing and calling the record's class would take longer than decoding a short sequence.

cdef inline object view_of(cnp.ndarray vector, Py_ssize_t start, cnp.npy_intp size):
    cdef char* data = cnp.PyArray_BYTES(vector) + start * cnp.PyArray_ITEMSIZE(vector)
    view = cnp.PyArray_SimpleNewFromData(1, &size, cnp.PyArray_TYPE(vector), data)
    cnp.set_array_base(view, vector)
    return view


cdef inline object new_pair(type record, first, second):
    pair = PyType_GenericAlloc(<PyTypeObject*>record, 2)
    Py_INCREF(first)
    PyTuple_SET_ITEM(pair, 0, first)
    Py_INCREF(second)
    PyTuple_SET_ITEM(pair, 1, second)
    return pair
