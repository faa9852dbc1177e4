# What every tokenizer takes and gives: code points in, ranges of them out.

from libc.stdint cimport int32_t, uint32_t

from hmmfast._native.buffer cimport Buffer


cdef enum:
    # Positions are int32, with room to spare for padding.
    MAX_TEXT_LENGTH = 1 << 30
    N_SCRATCH_BUFFERS = 8

# Everything that one call writes to. All zeros is empty; `release_workspace` frees it.
cdef struct Workspace:
    Py_ssize_t n_tokens
    Py_ssize_t unchecked  # work done since the last look for Ctrl-C; see `must_stop`
    Buffer spans    # Span per token
    Buffer tags     # int32 per token, an index into `tag_names`; only taggers fill it
    Buffer chars    # uint32 per code point
    Buffer scratch[N_SCRATCH_BUFFERS]  # a cutter's own; meaningless between calls to `cut`
    # For a cutter that `takes_many`: where each of several texts ends. 0 texts means just one.
    const int32_t* text_ends
    Py_ssize_t n_texts


cdef class Cutter:
    """An immutable tokenizer or tagger that threads can share."""

    cdef readonly tuple tag_names  # None unless `cut` fills `work.tags`
    # Whether `cut` may be given several texts at once, with a line feed between each two. It then
    # gives each text's own tokens, text after text. Short texts go much faster so.
    cdef bint takes_many

    # Replace the tokens in `work` with those of `chars`. Returns -1 when out of memory, or with
    # the exception set when interrupted.
    cdef int cut(
        self, const uint32_t* chars, Py_ssize_t n_chars, Workspace* work
    ) noexcept nogil


cdef void release_workspace(Workspace* work) noexcept nogil

# Raise what a negative status of `cut` meant: the exception that it left, or else MemoryError.
cdef int check_status(Py_ssize_t status) except -1

# Fill `work.chars` from a str (or a subclass; the caller checks) and return their number.
cdef Py_ssize_t read_str(object text, Workspace* work) except -1

# The tokens in `work` as slices of `text`, which `read_str` has read into it.
cdef list token_strings(object text, Workspace* work)

# The tokens of `text`, which is checked to be a str, in a workspace that the caller must return.
cdef Workspace* cut_text(Cutter cutter, object text) except NULL
cdef Workspace* borrow_workspace() except NULL
cdef void return_workspace(Workspace* work) noexcept


cdef inline bint is_space(uint32_t char_) noexcept nogil:
    """As `str.isspace`."""
    if char_ > 0x3000:
        return False
    if char_ < 0x80:
        return 0x09 <= char_ <= 0x0D or 0x1C <= char_ <= 0x20
    return 0x2000 <= char_ <= 0x200A or char_ in (
        0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000
    )
