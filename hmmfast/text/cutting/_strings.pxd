from libc.stdint cimport int32_t, uint32_t


cdef struct Span:
    int32_t start  # in code points
    int32_t end    # exclusive


# Copy the data of a str, which has `kind` bytes per code point.
cdef void widen(const void* data, int kind, Py_ssize_t n_chars, uint32_t* chars) noexcept nogil

cdef list slices(object text, const Span* spans, Py_ssize_t n_tokens)
