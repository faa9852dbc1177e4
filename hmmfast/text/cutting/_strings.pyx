"""Reading a str, and making many small ones from it."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.ref cimport Py_INCREF, PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from cpython.unicode cimport (
    PyUnicode_DATA,
    PyUnicode_FromOrdinal,
    PyUnicode_KIND,
    PyUnicode_Substring,
)
from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy

from hmmfast._native.platform cimport exchange


cdef extern from "Python.h":
    PyObject* new_string "PyUnicode_New"(Py_ssize_t size, Py_UCS4 max_char) except NULL


cdef void widen(const void* data, int kind, Py_ssize_t n_chars, uint32_t* chars) noexcept nogil:
    cdef Py_ssize_t i
    if kind == 2:
        for i in range(n_chars):
            chars[i] = (<const uint16_t*>data)[i]
    elif kind == 1:
        for i in range(n_chars):
            chars[i] = (<const uint8_t*>data)[i]
    else:
        memcpy(chars, data, n_chars * sizeof(uint32_t))


# Half of all Chinese tokens are one character, so those strings are shared, as CPython shares
# its Latin-1 ones. Each is made on first use. Two threads may both make one, and either will do.
cdef void* single_characters[0x10000]


cdef inline object single_character(uint32_t char_):
    if single_characters[char_] == NULL:
        string = PyUnicode_FromOrdinal(char_)
        Py_INCREF(string)
        exchange(&single_characters[char_], <void*>string)
    return <object>single_characters[char_]


cdef inline PyObject* two_byte_slice(const uint16_t* source, Py_ssize_t length) except NULL:
    """A new str of two or more characters, without the checks and calls of a general slice."""
    cdef uint16_t widest = source[0]
    cdef Py_ssize_t i = 1
    # In a Chinese word the first character settles the width.
    while widest <= 0xFF and i < length:
        widest |= source[i]
        i += 1
    cdef PyObject* string = new_string(length, widest)
    cdef void* target = PyUnicode_DATA(<object>string)
    if widest > 0xFF:
        memcpy(target, source, 4)
        for i in range(2, length):
            (<uint16_t*>target)[i] = source[i]
    else:
        for i in range(length):
            (<uint8_t*>target)[i] = source[i]
    return string


cdef list slices(object text, const Span* spans, Py_ssize_t n_tokens):
    cdef list tokens = PyList_New(n_tokens)
    cdef bint is_two_byte = PyUnicode_KIND(text) == 2
    cdef const uint16_t* data = <const uint16_t*>PyUnicode_DATA(text)
    cdef Py_ssize_t i, length
    for i in range(n_tokens):
        if i & 0xFFFFF == 0xFFFFF:
            PyErr_CheckSignals()
        length = spans[i].end - spans[i].start
        if is_two_byte and length > 1:
            PySequence_Fast_ITEMS(tokens)[i] = two_byte_slice(data + spans[i].start, length)
            continue
        if is_two_byte and length == 1:
            token = single_character(data[spans[i].start])
        else:
            token = PyUnicode_Substring(text, spans[i].start, spans[i].end)
        Py_INCREF(token)
        PyList_SET_ITEM(tokens, i, token)
    return tokens
