"""Lists of words in, and their tags or probabilities out."""

cimport cython
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.ref cimport Py_INCREF, PyObject
from cpython.sequence cimport PySequence_Fast_GET_SIZE, PySequence_Fast_ITEMS
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND
from libc.stdint cimport int32_t, int64_t, uint32_t

from hmmfast._kernels.lattice.paths cimport Lattice
from hmmfast._kernels.lattice.tags cimport TagStep, as_layer, layer_size
from hmmfast._native.buffer cimport reserve
from hmmfast._support.interrupts cimport must_stop, raise_pending
from hmmfast.text.cutting._cutter cimport (
    MAX_TEXT_LENGTH, Workspace, borrow_workspace, return_workspace
)
from hmmfast.text.cutting._strings cimport Span
from hmmfast.text.tagger._sentences cimport score_passage, tag_words
from hmmfast.text.tagger._tables cimport TagTables
from hmmfast.text.tagger._words cimport Passage

from hmmfast._support.threads import run_in_order, thread_count
from hmmfast.errors import InputError, InputTypeError


cdef extern from "Python.h":
    uint32_t read_char "PyUnicode_READ"(int kind, const void* data, Py_ssize_t index)
    void PyObject_GC_Track(object container)
    void PyObject_GC_UnTrack(object container)

cdef enum:
    # Below this many words, giving up the GIL costs more than it frees.
    GIL_FREE_WORDS = 512
    CHUNK_WORDS = 1 << 11
    COPY_ROUND = 8


cdef inline int check(int status) except -1:
    if status < 0:
        raise_pending()
        raise MemoryError
    return 0


cdef str place(Py_ssize_t row):
    return "the sentence" if row < 0 else f"sentence {row}"


cpdef object as_words(object sentence, Py_ssize_t row=-1):
    """A list or a tuple."""
    if type(sentence) is list or type(sentence) is tuple:
        return sentence
    if isinstance(sentence, (str, bytes)) or not hasattr(sentence, "__iter__"):
        hint = "; split it into words or characters first" if isinstance(sentence, str) else ""
        raise InputTypeError(
            f"{place(row)} must be a list of str, not {type(sentence).__name__}{hint}"
        )
    return list(sentence)


cdef inline void copy_chars(object word, uint32_t* out) noexcept:
    """May write up to COPY_ROUND more, so that most words take one round whatever their length."""
    cdef const void* data = PyUnicode_DATA(word)
    cdef Py_ssize_t i, at = 0, length = PyUnicode_GET_LENGTH(word)
    cdef int kind = PyUnicode_KIND(word)
    while at < length:
        for i in range(COPY_ROUND):
            out[at + i] = read_char(kind, data, min(at + i, length - 1))
        at += COPY_ROUND


cdef Py_ssize_t append_words(
    object words, Py_ssize_t row, Py_ssize_t n_chars, Workspace* work
) except -1:
    """Add `words` to `work`, from character `n_chars` on, and return where they end."""
    cdef Py_ssize_t i, length, n_words = PySequence_Fast_GET_SIZE(words), end = n_chars
    cdef PyObject** items = PySequence_Fast_ITEMS(words)
    cdef Span* spans = <Span*>reserve(&work.spans, (work.n_tokens + n_words) * sizeof(Span))
    if spans == NULL:
        raise MemoryError
    spans += work.n_tokens
    for i in range(n_words):
        if not isinstance(<object>items[i], str):
            raise InputTypeError(
                f"word {i} of {place(row)} must be a str, not {type(<object>items[i]).__name__}"
            )
        length = PyUnicode_GET_LENGTH(<object>items[i])
        if end + length > MAX_TEXT_LENGTH:
            raise InputError(
                f"{place(row)} is over the limit of {<int>MAX_TEXT_LENGTH:,} characters"
            )
        spans[i] = Span(end, end + length)
        end += length
    work.n_tokens += n_words

    cdef uint32_t* chars = <uint32_t*>reserve(&work.chars, (end + COPY_ROUND) * sizeof(uint32_t))
    if chars == NULL:
        raise MemoryError
    for i in range(n_words):
        copy_chars(<object>items[i], chars + spans[i].start)
    return end


@cython.final
cdef class Decoder:
    """Tags sentences with the labels in `tags`."""

    cdef TagTables tables
    cdef tuple tags

    def __cinit__(self, TagTables tables not None, tuple tags not None):
        if len(tags) != tables.n_tags:
            raise InputError(f"expected {tables.n_tags} tags, not {len(tags)}")
        self.tables = tables
        self.tags = tags

    def tag(self, sentence):
        words = as_words(sentence)
        cdef Workspace* work = borrow_workspace()
        try:
            work.n_tokens = 0
            append_words(words, -1, 0, work)
            self.run(work)
            return self.labels(<int32_t*>work.tags.data, work.n_tokens)
        finally:
            return_workspace(work)

    def tag_batch(self, sentences, threads):
        if isinstance(sentences, (str, bytes)) or not hasattr(sentences, "__iter__"):
            raise InputTypeError(
                f"a batch must be a list of sentences, not {type(sentences).__name__}"
            )
        cdef list chunks = [], chunk = [], results = []
        cdef Py_ssize_t row, n_words = CHUNK_WORDS
        for row, sentence in enumerate(sentences):
            if n_words >= CHUNK_WORDS:
                chunk, n_words = [], 0
                chunks.append((row, chunk))
            words = as_words(sentence, row)
            chunk.append(words)
            n_words += PySequence_Fast_GET_SIZE(words) + 1
        threads = min(thread_count(threads), max(1, len(chunks) // 16))
        run_in_order(self.tag_chunk, chunks, results.extend, threads)
        for tags in results:
            PyObject_GC_Track(tags)
        return results

    def tag_chunk(self, tuple chunk):
        """Tag some sentences as one run of words, given the row of the first.

        The lists are hidden from the garbage collector, which would otherwise go through them
        again and again as a batch grows. The caller must show them to it.
        """
        cdef Py_ssize_t i, row = chunk[0], n_texts = len(chunk[1]), n_chars = 0
        cdef bytearray memory = bytearray((2 * n_texts + 1) * sizeof(int32_t))
        cdef int32_t* text_ends = <int32_t*><char*>memory
        cdef int32_t* firsts = text_ends + n_texts
        cdef list tagged = []
        cdef Workspace* work = borrow_workspace()
        try:
            work.n_tokens = 0
            for i, sentence in enumerate(chunk[1]):
                text_ends[i] = append_words(as_words(sentence, row + i), row + i, n_chars, work)
                n_chars, firsts[i + 1] = text_ends[i] + 1, work.n_tokens
            work.text_ends, work.n_texts = text_ends, n_texts
            self.run(work)
            for i in range(n_texts):
                tags = self.labels(<int32_t*>work.tags.data + firsts[i], firsts[i + 1] - firsts[i])
                PyObject_GC_UnTrack(tags)
                tagged.append(tags)
            return tagged
        finally:
            work.n_texts = 0
            return_workspace(work)

    def posteriors(self, sentence):
        """For each word, the probability of each of its candidate tags."""
        cdef Passage passage
        cdef Workspace* work = borrow_workspace()
        cdef const double[::1] nodes
        cdef const TagStep* step
        cdef Py_ssize_t t, i, first = 0
        cdef list results = []
        try:
            nodes = self.lattice_of(sentence, work, &passage).sums()[1]
            for t in range(1, passage.n_steps - 1):
                step = &passage.steps[t]
                results.append({
                    self.tags[step.options[i].tag]: min(nodes[first + i], 1.0)
                    for i in range(step.n_options)
                })
                first += step.n_options
                check(-must_stop(&work.unchecked, 100 * step.n_options))
            return results
        finally:
            return_workspace(work)

    def nbest(self, sentence, Py_ssize_t n):
        """The `n` best taggings, as (tags, log probability)."""
        cdef Passage passage
        cdef Workspace* work = borrow_workspace()
        cdef const int64_t[::1] path
        cdef Py_ssize_t t
        cdef list results = []
        try:
            lattice = self.lattice_of(sentence, work, &passage)
            log_total = lattice.sums()[0]
            for path, score in lattice.nbest(n):
                tags = [
                    self.tags[passage.steps[t + 1].options[path[t]].tag]
                    for t in range(passage.n_steps - 2)
                ]
                results.append((tags, min(score - log_total, 0.0)))
                check(-must_stop(&work.unchecked, 10 * passage.n_steps))
            return results
        finally:
            return_workspace(work)

    cdef int run(self, Workspace* work) except -1:
        cdef int status
        if work.n_tokens < GIL_FREE_WORDS:
            return check(tag_words(self.tables, <uint32_t*>work.chars.data, work))
        with nogil:
            status = tag_words(self.tables, <uint32_t*>work.chars.data, work)
        return check(status)

    cdef Lattice lattice_of(self, sentence, Workspace* work, Passage* passage):
        """A layer for each word, and one for the boundary after them."""
        work.n_tokens = 0
        append_words(as_words(sentence), -1, 0, work)
        cdef const Span* spans = <Span*>work.spans.data
        cdef const uint32_t* chars = <uint32_t*>work.chars.data
        check(score_passage(self.tables, chars, spans, work.n_tokens, work, passage))
        cdef Lattice lattice = Lattice()
        cdef Py_ssize_t t, size = 0
        for t in range(1, passage.n_steps):
            size += layer_size(&passage.steps[t])
        cdef char* memory = <char*>lattice.allocate(size)
        for t in range(1, passage.n_steps):
            lattice.add_layer(as_layer(&self.tables.arcs, &passage.steps[t], memory))
            memory += layer_size(&passage.steps[t])
            check(-must_stop(&work.unchecked, layer_size(&passage.steps[t])))
        return lattice

    cdef list labels(self, const int32_t* states, Py_ssize_t n_words):
        cdef list labels = PyList_New(n_words)
        cdef Py_ssize_t i
        for i in range(n_words):
            label = self.tags[states[i]]
            Py_INCREF(label)
            PyList_SET_ITEM(labels, i, label)
        return labels
