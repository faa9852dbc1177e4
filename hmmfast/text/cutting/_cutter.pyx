"""Text in and tokens out, for every `Cutter`."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals, PyErr_Occurred
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND
from libc.stdint cimport int32_t, uint32_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

from hmmfast._native.buffer cimport Buffer, reserve
from hmmfast._native.platform cimport exchange
from hmmfast.text.cutting._strings cimport Span, slices, widen

from hmmfast._support.threads import run_in_order, thread_count
from hmmfast.errors import InputError, InputTypeError


cdef enum:
    # Below this many characters, giving up the GIL costs more than it frees.
    GIL_FREE_LENGTH = 2048
    # A workspace that has served a longer text than this is not kept for the next call.
    KEPT_LENGTH = 1 << 14
    BATCH_CHUNK_LENGTH = 1 << 16


cdef void release_workspace(Workspace* work) noexcept nogil:
    cdef int i
    free(work.spans.data)
    free(work.tags.data)
    free(work.chars.data)
    for i in range(N_SCRATCH_BUFFERS):
        free(work.scratch[i].data)
    memset(work, 0, sizeof(Workspace))


# One idle workspace spares a loop over short texts its allocations. It changes hands atomically.
cdef void* idle_workspace = NULL


cdef Workspace* borrow_workspace() except NULL:
    cdef Workspace* work = <Workspace*>exchange(&idle_workspace, NULL)
    if work == NULL:
        work = <Workspace*>calloc(1, sizeof(Workspace))
        if work == NULL:
            raise MemoryError
    return work


cdef void return_workspace(Workspace* work) noexcept:
    if work.chars.capacity <= KEPT_LENGTH * sizeof(uint32_t):
        work = <Workspace*>exchange(&idle_workspace, work)
    if work != NULL:
        release_workspace(work)
        free(work)


cdef int check_length(Py_ssize_t n_chars) except -1:
    if n_chars > MAX_TEXT_LENGTH:
        raise InputError(
            f"a text of {n_chars:,} characters is over the limit of {<int>MAX_TEXT_LENGTH:,};"
            " split it into lines"
        )
    return 0


cdef Py_ssize_t read_str(object text, Workspace* work) except -1:
    cdef Py_ssize_t n_chars = PyUnicode_GET_LENGTH(text)
    check_length(n_chars)
    cdef uint32_t* chars = <uint32_t*>reserve(&work.chars, n_chars * sizeof(uint32_t))
    if chars == NULL:
        raise MemoryError
    widen(PyUnicode_DATA(text), PyUnicode_KIND(text), n_chars, chars)
    return n_chars


cdef list token_strings(object text, Workspace* work):
    return slices(text, <Span*>work.spans.data, work.n_tokens)


cdef int check_text(object text, Py_ssize_t row=-1) except -1:
    if not isinstance(text, str):
        place = "the text" if row < 0 else f"row {row}"
        hint = "; decode it first" if isinstance(text, bytes) else ""
        raise InputTypeError(f"{place} must be a str, not {type(text).__name__}{hint}")
    return 0


cdef int check_status(Py_ssize_t status) except -1:
    if status < 0 and not PyErr_Occurred():
        raise MemoryError
    return -1 if status < 0 else 0


cdef Workspace* cut_text(Cutter cutter, object text) except NULL:
    check_text(text)
    cdef Workspace* work = borrow_workspace()
    cdef Py_ssize_t n_chars
    cdef int status
    try:
        n_chars = read_str(text, work)
        if n_chars < GIL_FREE_LENGTH:
            status = cutter.cut(<uint32_t*>work.chars.data, n_chars, work)
        else:
            with nogil:
                status = cutter.cut(<uint32_t*>work.chars.data, n_chars, work)
        check_status(status)
    except BaseException:
        return_workspace(work)
        raise
    return work


cdef class Cutter:
    """An immutable tokenizer or tagger that threads can share."""

    cdef int cut(
        self, const uint32_t* chars, Py_ssize_t n_chars, Workspace* work
    ) noexcept nogil:
        work.n_tokens = 0
        return 0

    def words(self, text):
        """The tokens of `text`."""
        cdef Workspace* work = cut_text(self, text)
        try:
            return token_strings(text, work)
        finally:
            return_workspace(work)

    def spans(self, text):
        """The (start, end) of each token, in code points."""
        cdef Workspace* work = cut_text(self, text)
        cdef const Span* spans = <Span*>work.spans.data
        cdef list pairs = []
        cdef Py_ssize_t i
        try:
            for i in range(work.n_tokens):
                pairs.append((spans[i].start, spans[i].end))
                if i & 0xFFFF == 0xFFFF:
                    PyErr_CheckSignals()
            return pairs
        finally:
            return_workspace(work)

    def words_batch(self, texts, threads=None):
        """The tokens of each text. Other threads cut while this one makes the strings."""
        cdef list chunks = split_batch(self, texts), results = []
        threads = min(thread_count(threads), max(1, len(chunks) // 2))
        run_in_order(Chunk.cut, chunks, lambda done: (<Chunk>done).move_words_to(results), threads)
        return results


cdef list split_batch(Cutter cutter, object texts):
    if isinstance(texts, (str, bytes)) or not hasattr(texts, "__iter__"):
        raise InputTypeError(f"a batch must be a list of str, not {type(texts).__name__}")
    cdef list rows = list(texts), chunks = []
    cdef Py_ssize_t row, first = 0, n_chars = 0
    for row in range(len(rows)):
        check_text(rows[row], row)
        n_chars += PyUnicode_GET_LENGTH(rows[row]) + 1
        if n_chars >= BATCH_CHUNK_LENGTH or row == len(rows) - 1:
            chunks.append(Chunk(cutter, rows[first:row + 1]))
            first, n_chars = row + 1, 0
    return chunks


cdef struct Row:
    const void* data
    int kind
    Py_ssize_t n_chars
    Py_ssize_t n_tokens


@cython.final
cdef class Chunk:
    """Some rows of a batch, which one thread cuts without the GIL."""

    cdef Cutter cutter
    cdef list texts
    cdef Buffer rows   # Row per text
    cdef Buffer spans  # the rows' tokens, end to end

    def __cinit__(self, Cutter cutter not None, list texts not None):
        self.cutter = cutter
        self.texts = texts

    def __dealloc__(self):
        free(self.rows.data)
        free(self.spans.data)

    def cut(self):
        cdef Py_ssize_t i, n_rows = len(self.texts)
        cdef Row* rows = <Row*>reserve(&self.rows, n_rows * sizeof(Row))
        cdef int status
        if rows == NULL:
            raise MemoryError
        for i, text in enumerate(self.texts):
            check_length(PyUnicode_GET_LENGTH(text))
            rows[i] = Row(PyUnicode_DATA(text), PyUnicode_KIND(text), PyUnicode_GET_LENGTH(text), 0)
        cdef Workspace* work = borrow_workspace()
        with nogil:
            status = self.cut_rows(rows, n_rows, work)
        return_workspace(work)
        check_status(status)
        return self

    cdef int cut_rows(self, Row* rows, Py_ssize_t n_rows, Workspace* work) noexcept nogil:
        cdef Py_ssize_t i, n_kept = 0
        cdef uint32_t* chars
        cdef Span* kept
        for i in range(n_rows):
            chars = <uint32_t*>reserve(&work.chars, rows[i].n_chars * sizeof(uint32_t))
            if chars == NULL:
                return -1
            widen(rows[i].data, rows[i].kind, rows[i].n_chars, chars)
            if self.cutter.cut(chars, rows[i].n_chars, work) < 0:
                return -1
            kept = <Span*>reserve(&self.spans, (n_kept + work.n_tokens) * sizeof(Span))
            if kept == NULL:
                return -1
            if work.n_tokens:
                memcpy(kept + n_kept, work.spans.data, work.n_tokens * sizeof(Span))
            rows[i].n_tokens = work.n_tokens
            n_kept += work.n_tokens
        return 0

    cdef int move_words_to(self, list results) except -1:
        cdef const Row* rows = <Row*>self.rows.data
        cdef const Span* spans = <Span*>self.spans.data
        cdef Py_ssize_t i
        for i, text in enumerate(self.texts):
            results.append(slices(text, spans, rows[i].n_tokens))
            spans += rows[i].n_tokens
        free(self.spans.data)
        self.spans = Buffer(NULL, 0)
        return 0


@cython.final
cdef class WhitespaceCutter(Cutter):
    """Cuts as `str.split` does, for text that is already tokenized."""

    cdef int cut(
        self, const uint32_t* chars, Py_ssize_t n_chars, Workspace* work
    ) noexcept nogil:
        cdef Span* spans = <Span*>reserve(&work.spans, (n_chars // 2 + 1) * sizeof(Span))
        cdef int32_t at, start = 0
        if spans == NULL:
            return -1
        work.n_tokens = 0
        for at in range(n_chars + 1):
            if at == n_chars or is_space(chars[at]):
                if at > start:
                    spans[work.n_tokens] = Span(start, at)
                    work.n_tokens += 1
                start = at + 1
        return 0
