"""A compiled dictionary, the user's edits over it, and the snapshots of both that cutters read."""

cimport cython
from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from hmmfast._kernels.lattice.words cimport IN_BLOCK
from hmmfast._native.buffer cimport reserve
from hmmfast.text.cutting._cutter cimport is_space
from hmmfast.text.cutting._trie cimport (
    NO_VALUE, NOWHERE, ROOT, Branch, GrowingTrie, Trie, TrieView, find_branch, trie_code,
    trie_find, trie_follow, trie_value, trie_walk_str,
)

from functools import partial
from math import log as log_of_any_number

from hmmfast.errors import InputError

cdef enum:
    N_CODE_POINTS = 0x110000
    LAST_SPACE = 0x3000
    MOST_KEPT_TABLES = 8

EVERY_CHARACTER = frozenset([(0, N_CODE_POINTS)])


@cython.final
cdef class Dictionary:
    """A dictionary file's words. The trie's values number the distinct (count, tag) pairs."""

    def __init__(self, stored):
        # Both arrays begin with an entry for NO_VALUE, so that a miss needs no branch.
        self.counts = stored.array("counts", "q")
        self.tags = stored.array("tags", "i")
        total = stored.setting("total", str)  # it may not fit JSON's 64 bits
        if not (total.isdecimal() and len(total) < 100):
            raise stored.damaged("its total is not a number")
        self.total = int(total)
        self.tag_names = stored.strings("tag_names")
        cdef Py_ssize_t i, n_entries = self.counts.shape[0], n_tags = len(self.tag_names)
        if n_entries == 0 or self.tags.shape[0] != n_entries or self.counts[0] != 0:
            raise stored.damaged("its counts and tags don't fit")
        cdef double* log_counts = <double*>reserve(&self.log_counts, n_entries * sizeof(double))
        if log_counts == NULL:
            raise MemoryError
        for i in range(n_entries):
            if self.counts[i] < 0 or not NO_TAG <= self.tags[i] < n_tags:
                raise stored.damaged("a count or a tag is out of range")
            log_counts[i] = log(self.counts[i])
        self.trie = Trie.from_arrays(
            stored.array("nodes", "I"), stored.array("codes", "I"), n_entries - 1
        )
        self.initials_by_blocks = {}

    def __dealloc__(self):
        free(self.log_counts.data)

    cdef bytearray initials(self, frozenset blocks):
        """An `Initial` per code point, where `blocks` lists the (start, end) of those in blocks."""
        cdef bytearray table = self.initials_by_blocks.get(blocks)
        if table is not None:
            return table
        cdef const TrieView* trie = &self.trie.view
        cdef const double* log_counts = <double*>self.log_counts.data + 1
        edges = [edge for block in blocks for edge in block if edge < N_CODE_POINTS]
        cdef uint32_t char_, code, start, end
        cdef uint32_t n_chars = 1 + max(trie.n_codes, LAST_SPACE + 1, *edges)
        cdef int32_t node
        table = bytearray(n_chars * sizeof(Initial))
        cdef Initial* initials = <Initial*><char*>table
        for char_ in range(n_chars):
            initials[char_] = Initial(INFINITY, NO_CHILDREN, IS_SPACE * is_space(char_))
        initials[ord("\r")].code |= IS_RETURN
        for start, end in blocks:
            for char_ in range(start, min(end, n_chars)):
                code = trie_code(trie, char_) & (1 << 32 - FLAG_BITS) - 1
                node = trie_follow(trie, ROOT, code)
                code = code << FLAG_BITS | IN_BLOCK
                if node == NOWHERE:
                    initials[char_] = Initial(0, NO_CHILDREN, code | STANDS_IN)
                else:
                    log_single = log_counts[trie_value(trie, node)]
                    initials[char_] = Initial(log_single, trie.nodes[node].base, code)
        if len(self.initials_by_blocks) >= MOST_KEPT_TABLES:
            self.initials_by_blocks = {}
        self.initials_by_blocks[blocks] = table
        return table

    cpdef object count(self, str word):
        """The count of `word`; 0 if it only begins other words; else None."""
        cdef int32_t node = trie_walk_str(&self.trie.view, word)
        return self.counts[trie_value(&self.trie.view, node) + 1] if node > ROOT else None

    cpdef object tag(self, str word):
        cdef int32_t node = trie_walk_str(&self.trie.view, word)
        cdef int32_t tag = self.tags[trie_value(&self.trie.view, node) + 1]
        return None if tag == NO_TAG else self.tag_names[tag]


@cython.final
cdef class Overlay:
    """The user's edits, in the form that cutters read."""

    def __cinit__(self):
        self.trie = GrowingTrie()

    def __dealloc__(self):
        free(self.edits.data)

    cdef Edit* edit(self, str word) except NULL:
        cdef Edit* edits = <Edit*>reserve(&self.edits, (self.n_edits + 1) * sizeof(Edit))
        if edits == NULL:
            raise MemoryError
        cdef Branch* branch = self.trie.insert(word)
        cdef uint32_t key = 0
        cdef Py_UCS4 char_
        if branch.value == NO_VALUE:
            branch.value = self.n_edits
            edits[self.n_edits] = Edit(0, NO_TAG, False, False)
            self.n_edits += 1
            for char_ in word[:3]:
                key = hint_key(key, char_)
            key >>= 32 - HINT_BITS
            self.hints[key >> 6] |= 1ULL << (key & 63)
        return &edits[branch.value]

    cdef Overlay copy(self):
        cdef Overlay twin = Overlay()
        if reserve(&twin.edits, self.n_edits * sizeof(Edit)) == NULL:
            raise MemoryError
        if self.n_edits:
            memcpy(twin.edits.data, self.edits.data, self.n_edits * sizeof(Edit))
        memcpy(twin.hints, self.hints, sizeof(self.hints))
        twin.trie, twin.n_edits = self.trie.copy(), self.n_edits
        return twin


cdef class EditedWords:
    """A dictionary with edits, which `counts`, `tags` and `splits` list for reading.

    A subclass provides `load()`, which calls `restart` with the dictionary.
    """

    def __cinit__(self):
        self.tags, self.splits, self.tag_numbers = {}, {}, {}
        self.restart(None)

    def restart(self, Dictionary dictionary):
        """Change the dictionary. As in jieba, edited counts go, while tags and splits stay."""
        self.dictionary, self.total = dictionary, 0 if dictionary is None else dictionary.total
        self.counts, self.cutters, self.overlay = {}, {}, Overlay()
        for word, tag in self.tags.items():
            self.set_tag(word, tag)
        for word in self.splits:
            self.split(word)

    cdef Edit* _edit(self, str word) except NULL:
        # Drop the cached cutters first, so that `n_readers` counts only those that are in use.
        self.cutters = {}
        if self.overlay.n_readers:
            self.overlay = self.overlay.copy()
        return self.overlay.edit(word) if word else &self.overlay.ignored_edit

    cpdef object count(self, str word):
        """What jieba's `FREQ.get(word)` is."""
        count = self.counts.get(word, self)
        if count is not self:
            return count
        return None if self.dictionary is None else self.dictionary.count(word)

    cpdef set_count(self, str word, count):
        """Set a count, or with None remove the word, and leave the total alone."""
        if count and not 1 <= count < INFINITY:
            raise InputError(f"the frequency of {word!r} must be 0, or 1 or more, not {count}")
        cdef double log_count = log_of_any_number(count) if count else -INFINITY
        cdef Edit* edit = self._edit(word)
        edit.log_count, edit.has_count = log_count, True
        self.counts[word] = count

    cpdef set_tag(self, str word, tag):
        """Set a tag, or with None go back to the dictionary's."""
        cdef int32_t number = NO_TAG
        if tag is not None:
            number = self.tag_numbers.setdefault(tag, len(self.tag_numbers))
        self._edit(word).tag = number
        self.tags[word] = tag

    cpdef split(self, str word):
        self._edit(word).is_split = True
        self.splits[word] = None

    def set_total(self, total):
        if not 0 <= total < INFINITY:
            raise InputError(f"the total of the frequencies must be 0 or more, not {total}")
        self.total, self.cutters = total, {}

    def add(self, str word not None, count, tag):
        """jieba's `add_word`, once the count is known."""
        cdef Py_ssize_t end
        self.set_count(word, count)
        self.total += count
        for end in range(1, len(word)):
            prefix = word[:end]
            if self.count(prefix) is None:
                self.counts[prefix] = 0
        if tag:
            self.set_tag(word, tag)
        if count == 0:
            self.split(word)


@cython.final
@cython.no_gc
cdef class Snapshot:
    """The words as they are now. While it lives, an edit changes a copy of the overlay."""

    def __cinit__(self, EditedWords words not None, frozenset blocks=EVERY_CHARACTER):
        while words.dictionary is None:
            words.load()
        self.view.log_total = log_of_any_number(max(words.total, 1))
        self.dictionary, self.overlay = words.dictionary, words.overlay
        self.overlay.n_readers += 1
        self.initials = self.dictionary.initials(blocks)
        self.view.initials = <Initial*><char*>self.initials
        self.view.last_initial = len(self.initials) // sizeof(Initial) - 1
        self.view.root_base = self.dictionary.trie.view.nodes[ROOT].base
        self.view.trie = self.dictionary.trie.view
        self.view.log_counts = <double*>self.dictionary.log_counts.data + 1
        self.view.tags = &self.dictionary.tags[0] + 1
        if self.overlay.n_edits:
            self.view.overlay = self.overlay.trie.table
            self.view.edits = <Edit*>self.overlay.edits.data
            self.view.hints = self.overlay.hints
            self.view.has_splits = len(words.splits) > 0

    def __dealloc__(self):
        if self.overlay is not None:
            self.overlay.n_readers -= 1


@cython.final
cdef class Mode:
    """One way of cutting, which keeps its cutter until the words or the patterns change.

    `resolve()` gives a function that makes the cutter from (HMM, whitespace, words), and the
    (namespace, name, value) of each module variable that went into it. Users reassign those, so
    every call looks at them.
    """

    cdef object resolve
    cdef list watched
    cdef tuple makers  # one for each value of `HMM` and `whitespace`; they key the kept cutters

    def __init__(self, resolve):
        self.resolve = resolve
        self.watched = [({}, "", NotImplemented)]  # never matches, so the first call resolves

    def cutter(self, EditedWords words not None, bint HMM=True, bint whitespace=True):
        cdef tuple entry
        for entry in self.watched:
            if (<dict>entry[0]).get(entry[1]) is not entry[2]:
                make, watched = self.resolve()
                makers = [partial(make, h, w) for h in (False, True) for w in (False, True)]
                self.makers, self.watched = tuple(makers), watched
                break
        # If another thread edits meanwhile, the outdated cutter goes into a discarded cache.
        cdef dict cutters = words.cutters
        make_cutter = self.makers[2 * HMM + whitespace]
        cutter = cutters.get(make_cutter)
        if cutter is None:
            cutter = cutters[make_cutter] = make_cutter(words)
        return cutter


cdef const Edit* find_edit(
    const WordsView* words, const uint32_t* chars, Py_ssize_t n_chars
) noexcept nogil:
    cdef const Branch* branch = NULL
    cdef uint32_t key = 0
    cdef int32_t node = ROOT
    cdef Py_ssize_t i
    if words.edits == NULL or n_chars == 0:
        return NULL
    for i in range(min(n_chars, 3)):
        key = hint_key(key, chars[i])
    if not is_hinted(words.hints, key):
        return NULL
    for i in range(n_chars):
        branch = find_branch(&words.overlay, node, chars[i])
        node = branch.child
        if node == NOWHERE:
            return NULL
    if branch.value == NO_VALUE:
        return NULL
    return &words.edits[branch.value]


cdef bint is_word(const WordsView* words, const uint32_t* chars, Py_ssize_t n_chars) noexcept nogil:
    cdef const Edit* edit = find_edit(words, chars, n_chars)
    if edit != NULL and edit.has_count:
        return edit.log_count >= 0
    return words.log_counts[trie_find(&words.trie, chars, n_chars)] >= 0
