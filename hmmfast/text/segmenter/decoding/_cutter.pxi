# Segmentation, as a series of passes over a text. `_cutter_*.pyx` compile it for each CPU.

cimport cython
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memset

from hmmfast._native.buffer cimport reserve
from hmmfast._native.small_vectors cimport float_quad, int_quad
from hmmfast._support.interrupts cimport check_interrupts, must_stop
from hmmfast.text.cutting._cutter cimport (
    Cutter, Workspace, check_status, cut_text, return_workspace
)
from hmmfast.text.cutting._strings cimport Span
from hmmfast.text.cutting._word_index cimport (
    MAX_INDEXED_LENGTH, IndexView, Search, WordIndex, lay_out_search, search_size
)
from hmmfast.text.segmenter.decoding._clusters cimport join_clusters
from hmmfast.text.segmenter.decoding._edges cimport find_open_edges, mark_runs, mark_token_edges
from hmmfast.text.segmenter.decoding._viterbi cimport (
    advance_block, classic_row, cut_around, list_words, read_characters, start_after_single,
    trace_states,
)
from hmmfast.text.segmenter.decoding._format1_rules cimport apply_format1_rules
from hmmfast.text.segmenter.decoding._rules cimport apply_rules
from hmmfast.text.segmenter.decoding._scores cimport N_ARCS, ArcRow, CompiledTables, score_block
from hmmfast.text.segmenter.decoding._search_mode cimport add_known_words
from hmmfast.text.segmenter.decoding._steps cimport (
    ALONE, BLOCK_STEPS, CLUSTERING, PICTOGRAPH, PLAIN, SPACE, Steps, lay_out_steps, steps_size
)
from hmmfast.text.segmenter.decoding._user_words cimport UserWords, mark_words


# Memory for scoring BLOCK_STEPS steps, and searching them for words.
cdef struct BlockMemory:
    Search search
    ArcRow* rows


cdef inline int lay_out(
    Py_ssize_t n_chars, Workspace* work, Steps* steps, BlockMemory* block
) noexcept nogil:
    cdef size_t size = min(n_chars + 1, <Py_ssize_t>BLOCK_STEPS) + 2 * MAX_INDEXED_LENGTH
    cdef char* for_steps = <char*>reserve(&work.scratch[0], steps_size(n_chars))
    cdef char* for_block = <char*>reserve(
        &work.scratch[1], size * sizeof(ArcRow) + search_size(size)
    )
    if for_steps == NULL or for_block == NULL:
        memset(steps, 0, sizeof(Steps))
        return -1
    steps[0] = lay_out_steps(for_steps, n_chars)
    block.rows = <ArcRow*>for_block + MAX_INDEXED_LENGTH
    block.search = lay_out_search(for_block + size * sizeof(ArcRow), size)
    return 0


@cython.final
cdef class BmesCutter(Cutter):
    cdef CompiledTables tables
    cdef UserWords forced, preferred
    cdef bint is_for_search
    cdef WordIndex vocabulary_owner
    cdef const IndexView* vocabulary  # NULL if nothing needs it

    def __cinit__(
        self,
        CompiledTables tables not None,
        UserWords forced=None,
        UserWords preferred=None,
        bint is_for_search=False,
    ):
        self.tables, self.forced, self.preferred = tables, forced, preferred
        self.is_for_search, self.takes_many = is_for_search, True
        if is_for_search or preferred is not None:
            self.vocabulary_owner = tables.vocabulary()
            self.vocabulary = &self.vocabulary_owner.view

    cdef int cut(
        self, const uint32_t* chars, Py_ssize_t n_chars, Workspace* work
    ) noexcept nogil:
        cdef Steps steps
        cdef BlockMemory block
        cdef uint8_t* edges = NULL  # where a user word may begin and end
        if self.forced is not None or self.preferred is not None:
            edges = <uint8_t*>reserve(&work.scratch[2], n_chars + 1)
            if edges == NULL:
                return -1
        if (
            lay_out(n_chars, work, &steps, &block) < 0
            or reserve(&work.spans, n_chars * sizeof(Span)) == NULL
            or self.settle_gaps(chars, steps, edges, &block, work) < 0
            or self.decode(steps, &block, False, work) < 0
            or self.prefer_words(chars, steps, edges, &block, work) < 0
        ):
            return -1
        if self.is_for_search:
            return add_known_words(self.vocabulary, steps, &block.search, work)
        return 0

    cdef int settle_gaps(
        self,
        const uint32_t* chars,
        Steps steps,
        uint8_t* edges,
        BlockMemory* block,
        Workspace* work,
    ) noexcept nogil:
        """All that needs no scores, in order of precedence."""
        cdef bint has_rules = self.tables.rules.moves != NULL
        cdef uint8_t alone = SPACE | ALONE | PICTOGRAPH if has_rules else SPACE
        cdef uint8_t kinds = read_characters(self.tables.characters, chars, steps)
        if kinds & CLUSTERING:
            join_clusters(steps, ALONE if has_rules else PLAIN)
        if edges != NULL or self.is_for_search:
            mark_runs(steps)
        if self.forced is not None:
            find_open_edges(steps, edges)
            if mark_words(self.forced, NULL, chars, edges, steps, &block.search, work) < 0:
                return -1
        if kinds & (alone | CLUSTERING):
            cut_around(alone, steps)
        if has_rules:
            apply_rules(self.tables.rules, steps)
        elif self.tables.has_format1_rules:
            apply_format1_rules(chars, steps, self.forced is not None)
        return 0

    cdef int decode(
        self, Steps steps, BlockMemory* block, bint has_rows, Workspace* work
    ) noexcept nogil:
        """Put the best path's tokens in `work`. With `has_rows`, the text is scored already."""
        cdef int_quad best
        cdef float_quad best_classic
        cdef size_t first = 0, size, n_steps = steps.n_chars + 1
        start_after_single(&best)
        start_after_single(&best_classic)
        while first < n_steps:
            size = min(n_steps - first, <size_t>BLOCK_STEPS)
            if self.tables.arcs.classic != NULL:
                advance_block(&best_classic, block.rows, self.tables.arcs, steps, first, size)
            else:
                if not has_rows:
                    self.score(steps, first, size, block)
                advance_block(&best, block.rows, self.tables.arcs, steps, first, size)
            if must_stop(&work.unchecked, 10 * size):
                return -1
            first += size
        trace_states(steps)
        work.n_tokens = list_words(steps, <Span*>work.spans.data)
        return 0

    cdef void score(
        self, Steps steps, size_t first, size_t size, BlockMemory* block
    ) noexcept nogil:
        score_block(&self.tables.arcs, steps.symbols, first, size, &block.search, block.rows)

    cdef int prefer_words(
        self,
        const uint32_t* chars,
        Steps steps,
        uint8_t* edges,
        BlockMemory* block,
        Workspace* work,
    ) noexcept nogil:
        """Mark the user words that break no known word, and decode again around them."""
        if self.preferred is None:
            return 0
        mark_token_edges(steps, <Span*>work.spans.data, work.n_tokens, edges)
        cdef int changed = mark_words(
            self.preferred, self.vocabulary, chars, edges, steps, &block.search, work
        )
        if changed <= 0:
            return changed
        return self.decode(steps, block, steps.n_chars < BLOCK_STEPS, work)

    def steps(self, text, bint with_scores=True):
        """What decoding `text` reads: the bytes of each step's symbol, gap and arc scores.

        Symbols are uint32. Scores are int16 in the kernel's order, or float64 in a classic model.
        """
        cdef Workspace* work = cut_text(self, text)
        cdef size_t t, size, n_steps = str.__len__(text) + 1
        cdef bytearray scores = bytearray()
        cdef Steps steps
        cdef BlockMemory block
        try:
            check_status(lay_out(n_steps - 1, work, &steps, &block))  # as `cut` left them
            if with_scores and self.tables.arcs.classic != NULL:
                for t in range(n_steps):
                    size = classic_row(&self.tables.arcs, steps.symbols + t)
                    scores += (<char*>(self.tables.arcs.classic + size))[:N_ARCS * sizeof(double)]
            elif with_scores:
                for t in range(0, n_steps, BLOCK_STEPS):
                    size = min(n_steps - t, <size_t>BLOCK_STEPS)
                    self.score(steps, t, size, &block)
                    scores += (<char*>block.rows)[:size * sizeof(ArcRow)]
                    check_interrupts()
            return (<char*>steps.symbols)[:4 * n_steps], steps.gaps[:n_steps], scores
        finally:
            return_workspace(work)
