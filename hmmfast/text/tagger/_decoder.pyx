"""Lists of words in and tags out, and the `Cutter` that tags what another one cuts."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.ref cimport Py_INCREF, PyObject
from cpython.sequence cimport PySequence_Fast_GET_SIZE, PySequence_Fast_ITEMS
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND
from libc.stdint cimport int32_t, uint32_t

from hmmfast._kernels.lattice.candidate_paths cimport (
    best_paths, forward_candidates, smooth_candidates
)
from hmmfast._kernels.lattice.candidates cimport viterbi_candidates
from hmmfast._native.buffer cimport reserve
from hmmfast.text.cutting._cutter cimport (
    MAX_TEXT_LENGTH, Cutter, Workspace, borrow_workspace, return_workspace
)
from hmmfast.text.cutting._strings cimport Span
from hmmfast.text.tagger._lattice cimport Lattice, lay_out, tag_words
from hmmfast.text.tagger._tables cimport SCORE_UNITS, TagTables
from hmmfast.text.tagger._words cimport BOUNDARY

from hmmfast._support.threads import map_ordered, thread_count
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

cdef double UNIT = 1.0 / <int>SCORE_UNITS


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
    """Add `words` and a boundary to `work`. Takes and returns the number of its characters."""
    cdef Py_ssize_t i, length, n_words = PySequence_Fast_GET_SIZE(words), end = n_chars
    cdef PyObject** items = PySequence_Fast_ITEMS(words)
    cdef Span* spans = <Span*>reserve(&work.spans, (work.n_tokens + n_words + 1) * sizeof(Span))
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
    spans[n_words] = Span(BOUNDARY, BOUNDARY)
    work.n_tokens += n_words + 1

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
        if len(tags) != tables.view.n_tags:
            raise InputError(f"expected {tables.view.n_tags} tags, not {len(tags)}")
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
        for tagged in map_ordered(self.tag_chunk, chunks, threads):
            results += tagged
            PyErr_CheckSignals()
        for tags in results:
            PyObject_GC_Track(tags)
        return results

    def tag_chunk(self, tuple chunk):
        """Tag some sentences as one run of words, given the row of the first.

        The lists are hidden from the garbage collector, which would otherwise go through them
        again and again as a batch grows. The caller must show them to it.
        """
        cdef Py_ssize_t row = chunk[0], n_chars = 0, i, start = 0
        cdef list tagged = []
        cdef Workspace* work = borrow_workspace()
        try:
            work.n_tokens = 0
            for sentence in chunk[1]:
                n_chars = append_words(as_words(sentence, row), row, n_chars, work)
                row += 1
            self.run(work)
            for i in range(work.n_tokens + 1):
                if (<Span*>work.spans.data)[i].start == BOUNDARY:
                    tags = self.labels(<int32_t*>work.tags.data + start, i - start)
                    PyObject_GC_UnTrack(tags)
                    tagged.append(tags)
                    start = i + 1
            return tagged
        finally:
            return_workspace(work)

    def posteriors(self, sentence):
        """For each word, the probability of each of its candidate tags."""
        cdef Lattice lattice
        cdef Workspace* work = self.lattice_of(sentence, &lattice)
        cdef double* probabilities = lattice.scores + lattice.n_candidates
        cdef Py_ssize_t t, i
        cdef list results = []
        try:
            forward_candidates(lattice.steps, lattice.n_steps, UNIT, lattice.scores)
            smooth_candidates(
                lattice.steps,
                lattice.n_steps,
                lattice.n_candidates,
                UNIT,
                lattice.scores,
                probabilities,
            )
            for t in range(1, lattice.n_steps - 1):
                probabilities += lattice.steps[t - 1].n_candidates
                results.append({
                    self.tags[lattice.steps[t].candidates[i].state]: min(probabilities[i], 1.0)
                    for i in range(lattice.steps[t].n_candidates)
                })
            return results
        finally:
            return_workspace(work)

    def nbest(self, sentence, Py_ssize_t n):
        """The `n` best taggings, as (tags, log probability)."""
        cdef Lattice lattice
        cdef Workspace* work = self.lattice_of(sentence, &lattice)
        try:
            log_total = forward_candidates(lattice.steps, lattice.n_steps, UNIT, lattice.scores)
            viterbi_candidates(lattice.steps, lattice.n_steps, True, lattice.scores, lattice.path)
            paths = best_paths(
                lattice.steps, lattice.n_steps, lattice.n_candidates, lattice.scores, n
            )
        finally:
            return_workspace(work)
        return [
            (
                [self.tags[tag] for tag in states[1:lattice.n_steps - 1]],
                min((score - log_total) * UNIT, 0.0),
            )
            for score, states in paths
        ]

    cdef int run(self, Workspace* work) except -1:
        cdef int status
        work.n_tokens -= 1  # the last boundary goes without saying
        if work.n_tokens < GIL_FREE_WORDS:
            status = tag_words(self.tables, <uint32_t*>work.chars.data, work)
        else:
            with nogil:
                status = tag_words(self.tables, <uint32_t*>work.chars.data, work)
        if status < 0:
            raise MemoryError
        return 0

    cdef Workspace* lattice_of(self, sentence, Lattice* lattice) except NULL:
        """The lattice of a sentence, in a workspace that the caller must return."""
        words = as_words(sentence)
        cdef Workspace* work = borrow_workspace()
        try:
            work.n_tokens = 0
            append_words(words, -1, 0, work)
            work.n_tokens -= 1
            if lay_out(self.tables, <uint32_t*>work.chars.data, work, lattice) < 0:
                raise MemoryError
        except BaseException:
            return_workspace(work)
            raise
        return work

    cdef list labels(self, const int32_t* states, Py_ssize_t n_words):
        cdef list labels = PyList_New(n_words)
        cdef Py_ssize_t i
        for i in range(n_words):
            label = self.tags[states[i]]
            Py_INCREF(label)
            PyList_SET_ITEM(labels, i, label)
        return labels


@cython.final
cdef class TagCutter(Cutter):
    """Tags the words that `words_from` finds, taking each text as one sentence."""

    cdef TagTables tables
    cdef Cutter words_from

    def __cinit__(self, Decoder decoder not None, Cutter words_from not None):
        self.tables = decoder.tables
        self.words_from = words_from
        self.tag_names = tuple(map(str, decoder.tags))

    cdef int cut(
        self, const uint32_t* chars, Py_ssize_t n_chars, Workspace* work
    ) noexcept nogil:
        if self.words_from.cut(chars, n_chars, work) < 0:
            return -1
        return tag_words(self.tables, chars, work)
