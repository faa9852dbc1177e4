"""Tag the words in `work.spans`. Each function returns -1 when out of memory or interrupted."""

from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy

from hmmfast._kernels.lattice.tags cimport TagStep, best_tags, scratch_size
from hmmfast._native.buffer cimport reserve
from hmmfast._support.interrupts cimport must_stop
from hmmfast.text.cutting._cutter cimport Workspace
from hmmfast.text.cutting._strings cimport Span
from hmmfast.text.tagger._context cimport add_context
from hmmfast.text.tagger._tables cimport TagTables
from hmmfast.text.tagger._words cimport CELL_BUFFER, Passage, read_passage


cdef enum:
    BLOCK_WORDS = 2048
    REACH = 2  # how many words on each side bear on a word's options


cdef inline int score_passage(
    TagTables tables,
    const uint32_t* chars,
    const Span* spans,
    Py_ssize_t n_spans,
    Workspace* work,
    Passage* passage,
) noexcept nogil:
    if read_passage(tables, chars, spans, n_spans, work, passage) < 0:
        return -1
    return add_context(tables, passage, work) if tables.context_weights != NULL else 0


cdef inline int tag_words(TagTables tables, const uint32_t* chars, Workspace* work) noexcept nogil:
    """Fill `work.tags`, a block of words at a time, so that the scratch memory stays in cache.

    Every path passes a word that has one option, so nothing beyond it changes the tags on this
    side. Each block is trusted up to its last such word, and the next one starts there.
    """
    cdef int32_t* tags = <int32_t*>reserve(&work.tags, (work.n_tokens + 1) * sizeof(int32_t))
    cdef const Span* spans = <Span*>work.spans.data
    cdef int32_t settled[REACH]
    cdef Py_ssize_t first, stop, anchor, start = 0, size = BLOCK_WORDS
    cdef Passage passage
    if tags == NULL:
        return -1
    while True:
        first, stop = max(start - REACH, 0), min(start + size, work.n_tokens)
        memcpy(settled, tags + first, (start - first) * sizeof(int32_t))
        if (
            score_passage(tables, chars, spans + first, stop - first, work, &passage)
            or _decode(tables, &passage, tags + first, work)
            or must_stop(&work.unchecked, 30 * passage.n_steps)
        ):
            return -1
        memcpy(tags + first, settled, (start - first) * sizeof(int32_t))
        if stop == work.n_tokens:
            return 0
        anchor = _last_anchor(tables, &passage, start, stop)
        start, size = anchor, BLOCK_WORDS if anchor > start + size // 2 else 4 * size


cdef inline int _decode(
    TagTables tables, const Passage* passage, int32_t* tags, Workspace* work
) noexcept nogil:
    cdef size_t size = scratch_size(passage.n_steps, passage.n_options)
    cdef void* scratch = reserve(&work.scratch[CELL_BUFFER], size)
    if scratch == NULL:
        return -1
    return best_tags(tables.arcs, passage.steps, passage.n_steps, scratch, tags, &work.unchecked)


cdef inline Py_ssize_t _last_anchor(
    TagTables tables, const Passage* passage, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """The last word that has one option or opens a sentence, or else `start`."""
    cdef const TagStep* step = passage.steps + passage.n_steps - 2
    cdef Py_ssize_t word
    cdef bint opens
    for word in range(stop - 1, start, -1):
        opens = (step - 1).options.tag == tables.n_tags
        if opens or step.n_options == 1 and word < stop - REACH:
            return word
        step -= 1
    return start
