"""posseg: the route's words with their dictionary tags, and a 256-state HMM for the pools."""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memset

from hmmfast._kernels.lattice.tagged_bmes cimport ends_tagged_word
from hmmfast._kernels.lattice.words cimport IN_BLOCK, WordLattice
from hmmfast._native.buffer cimport reserve
from hmmfast.compat.jieba._cutters cimport (
    ENGLISH, NUMBER, OTHER, BlockCutter, RouteCutter, is_alphanumeric, is_digit, push_span
)
from hmmfast.compat.jieba._tag_model cimport TagModel
from hmmfast.compat.jieba._words cimport NO_TAG, Edit, EditedWords, find_edit
from hmmfast.text.cutting._cutter cimport Workspace, cut_text, return_workspace, token_strings
from hmmfast.text.cutting._strings cimport Span
from hmmfast.text.cutting._trie cimport ROOT, TrieView, trie_follow, trie_value

from array import array


@cython.final
cdef class PossegCutter(RouteCutter):
    """jieba's posseg; with no model, its `HMM=False`."""

    cdef TagModel model
    # The index in `tag_names` of each tag of the model, the dictionary and the user.
    # The dictionary's begin with one for NO_TAG.
    cdef const int32_t[::1] model_tags, dictionary_tags, user_tags

    def __init__(self, EditedWords words, scanning, TagModel model, bint whitespace):
        BlockCutter.__init__(self, words, scanning, model, whitespace)
        self.model = model
        numbers = {"x": OTHER, "m": NUMBER, "eng": ENGLISH}
        self.model_tags = number_tags(model.tag_names if self.uses_hmm else (), numbers)
        self.dictionary_tags = number_tags(["x", *self.snapshot.dictionary.tag_names], numbers)
        self.user_tags = number_tags(list(words.tag_numbers), numbers)
        self.tag_names = tuple(numbers)

    def pairs(self, text):
        """The tokens of `text`, each as a `pair`."""
        cdef Workspace* work = cut_text(self, text)
        cdef const int32_t* tags = <int32_t*>work.tags.data
        cdef list tokens
        cdef pair token
        cdef Py_ssize_t i
        try:
            tokens = token_strings(text, work)
            for i in range(work.n_tokens):
                token = pair.__new__(pair)
                token.word, token.flag = tokens[i], self.tag_names[tags[i]]
                tokens[i] = token
            return tokens
        finally:
            return_workspace(work)

    cdef int cut(self, const uint32_t* chars, Py_ssize_t n_chars, Workspace* work) noexcept nogil:
        if reserve(&work.tags, n_chars * sizeof(int32_t)) == NULL:
            return -1
        memset(work.tags.data, NO_TAG, n_chars * sizeof(int32_t))
        return BlockCutter.cut(self, chars, n_chars, work)

    cdef int read_lattice(
        self, const uint32_t* chars, int32_t offset, WordLattice* lattice, Workspace* work
    ) noexcept nogil:
        cdef const Span* spans = <Span*>work.spans.data
        cdef int32_t* tags = <int32_t*>work.tags.data
        cdef Py_ssize_t i, first = work.n_tokens
        cdef int32_t at, j, length, node, tag
        cdef TrieView trie = self.words_view.trie
        cdef bint has_other_tags = self.words_view.edits != NULL or not self.uses_hmm
        if RouteCutter.read_lattice(self, chars, offset, lattice, work) < 0:
            return -1
        for i in range(first, work.n_tokens):
            # Whether the HMM gave a tag can't be predicted, so every token is looked up.
            at, length = spans[i].start - offset, spans[i].end - spans[i].start
            node = trie_follow(&trie, ROOT, lattice.codes[at])
            node += (lattice.pair_nodes[at] - node) & -<int32_t>(length > 1)
            for j in range(2, length):
                node = trie_follow(&trie, node, lattice.codes[at + j])
            tag = self.dictionary_tags[self.words_view.tags[trie_value(&trie, node)] - NO_TAG]
            if has_other_tags and lattice.flags[at] & IN_BLOCK:
                tag = self.other_tag(chars + spans[i].start, length, tag)
            tags[i] += (tag - NO_TAG) & -<int32_t>(tags[i] == NO_TAG)
        return 0

    cdef inline int32_t other_tag(
        self, const uint32_t* chars, Py_ssize_t n_chars, int32_t dictionary_tag
    ) noexcept nogil:
        if not self.uses_hmm and n_chars == 1 and is_alphanumeric(chars[0]):
            return ENGLISH
        cdef const Edit* edit = find_edit(self.words_view, chars, n_chars)
        return dictionary_tag if edit == NULL or edit.tag == NO_TAG else self.user_tags[edit.tag]

    cdef int add_token(self, int32_t start, int32_t end, int kind, Workspace* work) noexcept nogil:
        (<int32_t*>work.tags.data)[work.n_tokens] = kind
        push_span(work, start, end)
        return 0

    cdef int32_t scan_token(
        self, const uint32_t* chars, int32_t start, int32_t end, int* kind
    ) noexcept nogil:
        cdef int32_t at = start
        while at < end and (is_digit(chars[at]) or chars[at] == c"."):
            at += 1
        kind[0] = NUMBER if at > start else ENGLISH
        if at == start:
            while at < end and is_alphanumeric(chars[at]):
                at += 1
        return at

    cdef int decode(
        self, const uint32_t* chars, int32_t start, int32_t end, Workspace* work
    ) noexcept nogil:
        cdef const uint8_t* path = self.model.best_path(chars + start, end - start, work)
        cdef int32_t at, state, word_start = start
        if path == NULL:
            return -1
        for at in range(start, end):
            state = path[at - start]
            # A path may stop inside a word. All the states of a word have one tag.
            if ends_tagged_word(state) or at == end - 1:
                self.add_token(
                    word_start, at + 1, self.model_tags[self.model.state_tags[state]], work
                )
                word_start = at + 1
        return 0


cdef object number_tags(names, dict numbers):
    return array("i", [numbers.setdefault(name, len(numbers)) for name in names])


# Two strings can't form a cycle, and the collector's bookkeeping would double a pair's cost.
@cython.no_gc
@cython.freelist(256)
cdef class pair:
    """A word and its part of speech."""

    cdef public object word, flag

    def __init__(self, word, flag):
        self.word, self.flag = word, flag

    def __str__(self):
        return f"{self.word}/{self.flag}"

    def __unicode__(self):
        return str(self)

    def __repr__(self):
        return f"pair({self.word!r}, {self.flag!r})"

    def __iter__(self):
        return iter((self.word, self.flag))

    def __lt__(self, other):
        return self.word < other.word

    def __eq__(self, other):
        is_pair = isinstance(other, pair) or type(other).__module__ == "jieba.posseg"
        return is_pair and self.word == other.word and self.flag == other.flag

    def __hash__(self):
        return hash(self.word)

    def __reduce__(self):
        return type(self), (self.word, self.flag)

    def encode(self, arg):
        return str(self).encode(arg)
