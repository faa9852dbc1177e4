"""The `Cutter` that tags what another one cuts. cutters.py prepares its arguments."""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t

from hmmfast._native.buffer cimport reserve
from hmmfast.text.cutting._cutter cimport Cutter, Workspace, cut_text, is_space, return_workspace
from hmmfast.text.cutting._strings cimport Span
from hmmfast.text.tagger._key_table cimport Slot, find_slot, label_of
from hmmfast.text.tagger._sentences cimport tag_words
from hmmfast.text.tagger._tables cimport TagTables
from hmmfast.text.tagger._vocabulary cimport Vocabulary, word_key
from hmmfast.text.tagger._words cimport WORD_BUFFER, end_of_text


cdef inline const Slot* find_word(
    Vocabulary words, const uint32_t* chars, Span span
) noexcept nogil:
    return find_slot(
        &words.table, word_key(&words.spelling, chars + span.start, span.end - span.start)
    )


@cython.final
cdef class TagCutter(Cutter):
    """Takes each text as one sentence.

    Words that start at or above the code point `split_from` are split into characters first. The
    words in `listed`, or else in `caseless`, get their labels as tags. With `roles`, one of
    b"BIESO" for each tag, tokens are joined into entities, and `types` gives each tag's place in
    `tag_names`.
    """

    cdef TagTables tables
    cdef Cutter words_from
    cdef Vocabulary listed, caseless
    cdef bint splits, joins
    cdef uint32_t split_from
    cdef const uint8_t[::1] roles
    cdef const int32_t[::1] types

    def __cinit__(
        self,
        TagTables tables,  # None where `words_from` gives the tags
        Cutter words_from not None,
        tuple tag_names not None,
        split_from,
        Vocabulary listed,
        Vocabulary caseless,
        roles=None,
        types=None,
    ):
        self.tables, self.words_from = tables, words_from
        self.listed, self.caseless = listed, caseless
        self.tag_names, self.takes_many = tag_names, words_from.takes_many
        self.splits, self.split_from = split_from is not None, split_from or 0
        self.joins, self.roles, self.types = roles is not None, roles, types

    def with_listed_tags(self, Cutter other not None):
        """`other`, which has the same tags, with the listed words given theirs."""
        if other.tag_names != self.tag_names:
            raise ValueError("the other cutter must have the same tags")
        return TagCutter(None, other, self.tag_names, None, self.listed, self.caseless)

    def tagged_spans(self, text):
        """The (start, end, tag) of each token."""
        cdef Workspace* work = cut_text(self, text)
        cdef const Span* spans = <Span*>work.spans.data
        cdef const int32_t* tags = <int32_t*>work.tags.data
        try:
            return [
                (spans[i].start, spans[i].end, self.tag_names[tags[i]])
                for i in range(work.n_tokens)
            ]
        finally:
            return_workspace(work)

    cdef int cut(self, const uint32_t* chars, Py_ssize_t n_chars, Workspace* work) noexcept nogil:
        if (
            self.words_from.cut(chars, n_chars, work) < 0
            or self.splits and self.split_words(chars, work) < 0
            or self.tables is not None and tag_words(self.tables, chars, work) < 0
        ):
            return -1
        if self.listed is not None:
            self.give_listed_tags(chars, work)
        if self.joins:
            self.join_entities(work)
        return 0

    cdef inline const Slot* find_listed(self, const uint32_t* chars, Span span) noexcept nogil:
        cdef const Slot* slot = find_word(self.listed, chars, span)
        return slot if slot.key or self.caseless is None else find_word(self.caseless, chars, span)

    cdef int split_words(self, const uint32_t* chars, Workspace* work) noexcept nogil:
        cdef Py_ssize_t i, at, n_chars = 0, n_words = work.n_tokens
        cdef Span* words = <Span*>reserve(&work.scratch[WORD_BUFFER], n_words * sizeof(Span))
        for i in range(n_words if words else 0):
            words[i] = (<Span*>work.spans.data)[i]
            n_chars += words[i].end - words[i].start
        cdef Span* spans = <Span*>reserve(&work.spans, (n_chars + n_words) * sizeof(Span))
        if words == NULL or spans == NULL:
            return -1
        work.n_tokens = 0
        cdef bint is_whole, goes_on
        for i in range(n_words):
            is_whole = self.listed is not None and self.find_listed(chars, words[i]).key != 0
            goes_on = False
            for at in range(words[i].start, words[i].end):
                if goes_on and (is_whole or chars[at] < self.split_from):
                    spans[work.n_tokens - 1].end = at + 1
                elif not is_space(chars[at]):
                    spans[work.n_tokens] = Span(at, at + 1)
                    work.n_tokens += 1
                    goes_on = is_whole or chars[at] < self.split_from
        return 0

    cdef void give_listed_tags(self, const uint32_t* chars, Workspace* work) noexcept nogil:
        cdef int32_t* tags = <int32_t*>work.tags.data
        cdef const Slot* slot
        cdef Py_ssize_t i
        for i in range(work.n_tokens):
            slot = self.find_listed(chars, (<Span*>work.spans.data)[i])
            # A listed name may be part of a longer one of its type.
            if slot.key and not (self.joins and self.types[tags[i]] == self.types[label_of(slot)]):
                tags[i] = label_of(slot)

    cdef void join_entities(self, Workspace* work) noexcept nogil:
        """As `find_entities` does for tags that are strings."""
        cdef Span* spans = <Span*>work.spans.data
        cdef int32_t* tags = <int32_t*>work.tags.data
        cdef Py_ssize_t i, n_entities = 0, text = 0, text_end = -1
        cdef int32_t kind, open_kind = -1
        cdef uint8_t role
        for i in range(work.n_tokens):
            role, kind = self.roles[tags[i]], self.types[tags[i]]
            if spans[i].start > text_end:
                text_end, open_kind = end_of_text(work, spans[i].start, &text), -1
            if role in b"IE" and kind == open_kind:
                spans[n_entities - 1].end = spans[i].end
            elif role != ord("O"):
                spans[n_entities], tags[n_entities] = spans[i], kind
                n_entities += 1
            open_kind = kind if role in b"BI" else -1
        work.n_tokens = n_entities
