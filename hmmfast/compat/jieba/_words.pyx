"""A compiled dictionary, the user's edits over it, and the lattice of their words in a text."""

cimport cython
from libc.math cimport INFINITY, log
from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from hmmfast._kernels.word_lattice cimport Lattice, LongWord, Position, viterbi_words
from hmmfast.text._tokens cimport (
    Workspace,
    borrow_workspace,
    read_str,
    reserve,
    return_workspace,
)
from hmmfast.text._trie cimport (
    NO_VALUE,
    NOWHERE,
    ROOT,
    Branch,
    GrowingTrie,
    Trie,
    TrieView,
    find_branch,
    trie_code,
    trie_find,
    trie_follow,
    trie_probe,
    trie_step,
    trie_value,
)

from math import log as log_of_any_number

from hmmfast.errors import InputError


cdef extern from *:
    void prefetch "__builtin_prefetch"(const void* address) nogil


@cython.final
cdef class Dictionary:
    """A dictionary file's words. The trie's values number the distinct (count, tag) pairs."""

    def __init__(self, stored):
        # Both arrays begin with an entry for NO_VALUE, so that a miss needs no branch.
        self.counts = stored.array("counts", "q")
        self.tags = stored.array("tags", "i")
        self.total = int(stored.setting("total", str))
        self.tag_names = tuple(stored.setting("tag_names", list))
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

    def __dealloc__(self):
        free(self.log_counts.data)

    cpdef object count(self, str word):
        """The count of `word`; 0 if it only begins other words; else None."""
        cdef int32_t node = node_of(&self.trie.view, word)
        return self.counts[trie_value(&self.trie.view, node) + 1] if node > ROOT else None

    cpdef object tag(self, str word):
        cdef int32_t node = node_of(&self.trie.view, word)
        cdef int32_t tag = self.tags[trie_value(&self.trie.view, node) + 1]
        return None if tag == NO_TAG else self.tag_names[tag]


cdef inline int32_t node_of(const TrieView* trie, str word) except -1:
    cdef int32_t node = ROOT
    cdef Py_UCS4 char_
    for char_ in word:
        node = trie_step(trie, node, char_)
    return node


cdef inline uint32_t hint_key(uint32_t key, uint32_t next_char) noexcept nogil:
    return (key ^ key >> 15 ^ next_char) * 0x9E3779B1U


cdef inline bint is_hinted(const uint64_t* hints, uint32_t key) noexcept nogil:
    key >>= 32 - HINT_BITS
    return hints[key >> 6] >> (key & 63) & 1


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


cdef Edit ignored_edit


cdef class Words:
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
        # The cached cutters go first: any that still reads the overlay then is in use.
        self.cutters = {}
        if self.overlay.n_readers:
            self.overlay = self.overlay.copy()
        return self.overlay.edit(word) if word else &ignored_edit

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

    def __cinit__(self, Words words not None):
        while words.dictionary is None:
            words.load()
        self.view.log_total = log_of_any_number(max(words.total, 1))
        self.dictionary, self.overlay = words.dictionary, words.overlay
        self.overlay.n_readers += 1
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

    `resolve()` gives a function from `Words` to `Cutter`, and the (namespace, name, value) of each
    module variable that went into it. Users reassign those, so every call looks at them.
    """

    cdef object resolve, make_cutter
    cdef list watched

    def __init__(self, resolve):
        self.resolve = resolve
        self.watched = [({}, "", NotImplemented)]  # never matches, so the first call resolves

    def cutter(self, Words words not None):
        cdef tuple entry
        for entry in self.watched:
            if (<dict>entry[0]).get(entry[1]) is not entry[2]:
                self.make_cutter, self.watched = self.resolve()
                break
        # If another thread edits meanwhile, the outdated cutter goes into a discarded cache.
        cdef dict cutters = words.cutters
        make_cutter = self.make_cutter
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


# A walk down the trie from one position, about to look at `slot`.
cdef struct Walk:
    int32_t start
    int32_t node
    uint32_t slot


cdef void* reserve_lattice(
    Lattice* lattice, Py_ssize_t n_chars, size_t extra, Workspace* work
) noexcept nogil:
    """Lay out the arrays of an empty lattice, and return `extra` more bytes or NULL."""
    lattice.positions = <Position*>reserve(
        &work.scratch[LATTICE_BUFFER],
        (n_chars + 1) * (sizeof(Position) + sizeof(double) + 1) + extra,
    )
    if lattice.positions == NULL:
        return NULL
    lattice.n_chars, lattice.n_long_words = n_chars, 1
    lattice.scores = <double*>(lattice.positions + n_chars)
    lattice.is_open = <uint8_t*>(lattice.scores + n_chars + 1) + extra
    return lattice.scores + n_chars + 1


cdef inline int reserve_long_words(
    Lattice* lattice, Py_ssize_t n_more, Workspace* work
) noexcept nogil:
    if lattice.n_long_words + n_more > INT32_MAX:
        return -1
    lattice.long_words = <LongWord*>reserve(
        &work.scratch[LONG_WORD_BUFFER], (lattice.n_long_words + n_more) * sizeof(LongWord)
    )
    return -1 if lattice.long_words == NULL else 0


cdef int find_words(
    const WordsView* words,
    const uint32_t* chars,
    Py_ssize_t n_chars,
    const unsigned char* ascii_is_open,
    Lattice* lattice,
    Workspace* work,
) noexcept nogil:
    # The walks from all positions advance together, one character a round. No load waits for
    # another walk's, and no branch depends on the text, so the cache misses overlap. Each loop
    # has one level of them: merged, fewer positions fit in the processor's window.
    cdef Walk* walks = <Walk*>reserve_lattice(
        lattice, n_chars, (n_chars + 2) * (sizeof(Walk) + sizeof(uint32_t)), work
    )
    if walks == NULL:
        return -1
    cdef uint32_t* codes = <uint32_t*>(walks + n_chars)
    cdef TrieView trie = words.trie
    cdef const double* log_counts = words.log_counts
    cdef Position* positions = lattice.positions
    cdef uint8_t* is_open = lattice.is_open
    cdef LongWord* long_words
    cdef Py_ssize_t i, n_walks = 0, n_alive, n_long_words
    cdef uint32_t slot, mask
    cdef int32_t node, start, length = 3
    cdef double log_count

    codes[n_chars] = codes[n_chars + 1] = 0
    is_open[n_chars] = 0
    for i in range(n_chars):
        mask = -<uint32_t>(ascii_is_open == NULL or in_block(chars[i], ascii_is_open))
        codes[i] = trie_code(&trie, chars[i] & mask) & mask
        is_open[i] = mask & 1

    for i in range(n_chars):
        walks[i].node = trie_follow(&trie, ROOT, codes[i])

    for i in range(n_chars):
        node = walks[i].node
        slot = walks[i].slot = trie_probe(&trie, node, codes[i + 1])
        prefetch(&trie.nodes[slot])
        positions[i].log_single = log_counts[trie_value(&trie, node)]
        positions[i].longest = 0

    for i in range(n_chars):
        node = arrive(&trie, &walks[i])
        positions[i].log_double = log_counts[trie_value(&trie, node)]
        slot = trie_probe(&trie, node, codes[i + 2])
        prefetch(&trie.nodes[slot])
        walks[n_walks] = Walk(i, node, slot)
        n_walks += slot != NOWHERE

    while n_walks:
        if reserve_long_words(lattice, n_walks, work) < 0:
            return -1
        long_words, n_long_words, n_alive = lattice.long_words, lattice.n_long_words, 0
        for i in range(n_walks):
            start, node = walks[i].start, arrive(&trie, &walks[i])
            log_count = log_counts[trie_value(&trie, node)]
            long_words[n_long_words] = LongWord(log_count, length, positions[start].longest)
            mask = -<uint32_t>(log_count >= 0)
            positions[start].longest += (n_long_words - positions[start].longest) & mask
            n_long_words += mask & 1
            slot = trie_probe(&trie, node, codes[start + length])
            prefetch(&trie.nodes[slot])
            walks[n_alive] = Walk(start, node, slot)
            n_alive += slot != NOWHERE
        lattice.n_long_words, n_walks = n_long_words, n_alive
        length += 1

    return 0 if words.edits == NULL else apply_edits(words, chars, lattice, work)


cdef inline int32_t arrive(const TrieView* trie, const Walk* walk) noexcept nogil:
    return walk.slot & -<uint32_t>(trie.nodes[walk.slot].parent == walk.node)


cdef int apply_edits(
    const WordsView* words, const uint32_t* chars, Lattice* lattice, Workspace* work
) noexcept nogil:
    cdef const Branch* branch
    cdef const Edit* edit
    cdef const uint64_t* hints = words.hints
    cdef uint32_t* starts = <uint32_t*>lattice.scores  # not in use yet
    cdef Py_ssize_t start, end, n_starts = 0, n_chars = lattice.n_chars
    cdef uint32_t one, two, three
    cdef int32_t node
    for start in range(n_chars):
        one = hint_key(0, chars[start])
        two = hint_key(one, chars[min(start + 1, n_chars - 1)])
        three = hint_key(two, chars[min(start + 2, n_chars - 1)])
        starts[n_starts] = start
        n_starts += is_hinted(hints, one) | is_hinted(hints, two) | is_hinted(hints, three)
    for start in starts[:n_starts]:
        node, end = ROOT, start
        while lattice.is_open[end]:
            branch = find_branch(&words.overlay, node, chars[end])
            node, end = branch.child, end + 1
            if node == NOWHERE:
                break
            if branch.value != NO_VALUE:
                edit = &words.edits[branch.value]
                if edit.has_count and set_word(lattice, start, end - start, edit.log_count, work):
                    return -1
    return 0


cdef int set_word(
    Lattice* lattice, Py_ssize_t start, int32_t length, double log_count, Workspace* work
) noexcept nogil:
    """Add or replace a word, or with minus infinity remove it."""
    cdef int32_t* link = &lattice.positions[start].longest
    if length == 1:
        lattice.positions[start].log_single = log_count
    elif length == 2:
        lattice.positions[start].log_double = log_count
    elif reserve_long_words(lattice, 1, work) < 0:
        return -1
    else:
        while link[0] and lattice.long_words[link[0]].length > length:
            link = &lattice.long_words[link[0]].shorter
        if link[0] and lattice.long_words[link[0]].length == length:
            link[0] = lattice.long_words[link[0]].shorter
        if log_count >= 0:
            lattice.long_words[lattice.n_long_words] = LongWord(log_count, length, link[0])
            link[0] = lattice.n_long_words
            lattice.n_long_words += 1
    return 0


def word_ends(Words words, text):
    """jieba's `get_DAG`: for each position, the last index of each word that starts there."""
    cdef Snapshot snapshot = Snapshot(words)
    cdef Workspace* work = borrow_workspace()
    cdef Lattice lattice
    cdef Py_ssize_t at, n_chars
    cdef int32_t link
    try:
        n_chars = read_str(text, work)
        if find_words(&snapshot.view, <uint32_t*>work.chars.data, n_chars, NULL, &lattice, work):
            raise MemoryError
        graph = {}
        for at in range(n_chars):
            ends, link = [], lattice.positions[at].longest
            while link:
                ends.append(at + lattice.long_words[link].length - 1)
                link = lattice.long_words[link].shorter
            if lattice.positions[at].log_double >= 0:
                ends.append(at + 1)
            if lattice.positions[at].log_single >= 0 or not ends:
                ends.append(at)
            graph[at] = ends[::-1]
        return graph
    finally:
        return_workspace(work)


def best_route(Words words not None, str text not None, graph):
    """jieba's `calc`: for each position, the best score from there and its first word's last index.

    `graph[i]` lists the last index of each word that may start at `i`.
    """
    cdef Py_ssize_t start, last, n_chars = len(text)
    cdef Workspace* work = borrow_workspace()
    cdef Lattice lattice
    try:
        if reserve_lattice(&lattice, n_chars, 0, work) == NULL:
            raise MemoryError
        memset(lattice.is_open, 1, n_chars)
        for start in range(n_chars):
            lattice.positions[start] = Position(-INFINITY, -INFINITY, 0, 0)
            for last in graph[start]:
                if not start <= last < n_chars:
                    raise InputError(f"DAG[{start}] holds {last}, which ends no word from there")
                log_count = log_of_any_number(words.count(text[start:last + 1]) or 1)
                if set_word(&lattice, start, last + 1 - start, log_count, work) < 0:
                    raise MemoryError
        viterbi_words(&lattice, log_of_any_number(max(words.total, 1)))
        return {
            start: (lattice.scores[start], start + lattice.positions[start].best_length - 1)
            for start in reversed(range(n_chars))
        }
    finally:
        return_workspace(work)
