"""Finding every dictionary word and user word in a text."""

from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from hmmfast._kernels.lattice.words cimport IN_BLOCK, LongWord, WordLattice, WordsAt, viterbi_words
from hmmfast._native.buffer cimport reserve
from hmmfast._native.platform cimport prefetch
from hmmfast.compat.jieba._words cimport (
    FLAG_BITS, STANDS_IN, Edit, EditedWords, Initial, Snapshot, WordsView, hint_key, initial_of,
    is_hinted,
)
from hmmfast.text.cutting._cutter cimport Workspace, borrow_workspace, read_str, return_workspace
from hmmfast.text.cutting._trie cimport (
    NO_VALUE, NOWHERE, ROOT, Branch, TrieNode, find_branch, trie_probe, trie_value
)

from math import log

from hmmfast.errors import InputError


cdef enum:
    # A trie slot is prefetched so many characters before it is read.
    PREFETCH_CHARS = 32

# A walk down the trie from one position, which has reached `node` and will look at `slot` next.
cdef struct TrieWalk:
    int32_t start
    int32_t node
    uint32_t slot


cdef void* reserve_lattice(
    WordLattice* lattice, Py_ssize_t n_chars, size_t extra, Workspace* work
) noexcept nogil:
    """Lay out the arrays of an empty lattice, and return `extra` more bytes or NULL."""
    lattice.positions = <WordsAt*>reserve(
        &work.scratch[LATTICE_BUFFER],
        (n_chars + 1) * (sizeof(WordsAt) + sizeof(double) + sizeof(int32_t) + 1) + extra,
    )
    if lattice.positions == NULL:
        return NULL
    lattice.n_chars, lattice.n_long_words = n_chars, 1
    lattice.scores = <double*>(lattice.positions + n_chars)
    lattice.lengths = <int32_t*>(lattice.scores + n_chars + 1)
    lattice.lengths[n_chars] = 0
    lattice.flags = <uint8_t*>(lattice.lengths + n_chars + 1) + extra
    return lattice.lengths + n_chars + 1


cdef inline int reserve_long_words(
    WordLattice* lattice, Py_ssize_t n_more, Workspace* work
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
    WordLattice* lattice,
    Workspace* work,
) noexcept nogil:
    # The walks from all positions advance together, one character a round. No load waits for
    # another walk's, and no branch depends on the text, so the cache misses overlap.
    cdef TrieWalk* walks = <TrieWalk*>reserve_lattice(
        lattice, n_chars, (n_chars + 3) * (sizeof(TrieWalk) + 2 * sizeof(uint32_t)), work
    )
    if walks == NULL:
        return -1
    lattice.codes = <uint32_t*>(walks + n_chars + 3)
    lattice.pair_nodes = lattice.codes + n_chars + 3
    cdef Py_ssize_t n_walks = find_short_words(words[0], chars, lattice[0], walks)
    cdef int32_t length = 3
    while n_walks:
        if reserve_long_words(lattice, n_walks, work) < 0:
            return -1
        n_walks = extend_walks(words[0], lattice.codes, length, walks, n_walks, lattice)
        length += 1
    return 0 if words.edits == NULL else apply_edits(words, chars, lattice, work)


cdef inline Py_ssize_t find_short_words(
    WordsView words, const uint32_t* chars, WordLattice lattice, TrieWalk* walks
) noexcept nogil:
    """Add the words of one and two characters, and list the walks that may reach a third."""
    cdef Py_ssize_t i, n_walks = 0, n_chars = lattice.n_chars, ahead = min(PREFETCH_CHARS, n_chars)
    memset(lattice.codes + n_chars, 0, 3 * sizeof(uint32_t))
    lattice.flags[n_chars] = 0
    for i in range(n_chars - 1, n_chars - 1 - ahead, -1):
        begin_pair(&words, chars, &lattice, i)
    for i in range(n_chars - 1, ahead - 1, -1):
        begin_pair(&words, chars, &lattice, i - PREFETCH_CHARS)
        n_walks += finish_pair(&words, &lattice, i, walks + n_walks)
    for i in range(ahead - 1, -1, -1):
        n_walks += finish_pair(&words, &lattice, i, walks + n_walks)
    return n_walks


cdef inline void begin_pair(
    const WordsView* words, const uint32_t* chars, WordLattice* lattice, Py_ssize_t i
) noexcept nogil:
    """Look up one character, and ask for the trie's slot for it and the next."""
    cdef Initial initial = initial_of(words, chars[i])[0]
    cdef uint32_t slot = initial.base + lattice.codes[i + 1]
    slot &= -<uint32_t>(slot < words.trie.n_nodes)
    prefetch(&words.trie.nodes[slot])
    lattice.pair_nodes[i], lattice.codes[i] = slot, initial.code >> FLAG_BITS
    lattice.flags[i], lattice.positions[i].log_single = <uint8_t>initial.code, initial.log_single


cdef inline bint finish_pair(
    const WordsView* words, WordLattice* lattice, Py_ssize_t i, TrieWalk* walk
) noexcept nogil:
    """Read that slot, which may be another pair's, and return whether `walk` may go on."""
    cdef uint32_t slot = lattice.pair_nodes[i], first = words.root_base + lattice.codes[i]
    slot &= -<uint32_t>(<uint32_t>words.trie.nodes[slot].parent == first)
    cdef const TrieNode* node = &words.trie.nodes[slot]
    lattice.positions[i].log_double, lattice.positions[i].longest = words.log_counts[node.value], 0
    lattice.pair_nodes[i] = walk.node = slot
    walk.start = i
    return node.child_bits >> (lattice.codes[i + 2] & 31) & 1


cdef inline Py_ssize_t extend_walks(
    WordsView words,
    const uint32_t* codes,
    int32_t length,  # of the words that the walks reach with this step
    TrieWalk* walks,
    Py_ssize_t n_walks,
    WordLattice* lattice,
) noexcept nogil:
    """Take one more character, add the words that end there, and keep the walks that may go on."""
    cdef WordsAt* positions = lattice.positions
    cdef LongWord* long_words = lattice.long_words
    cdef Py_ssize_t i, start, n_alive = 0, n_long_words = lattice.n_long_words
    cdef uint32_t node, is_word
    cdef double log_count
    for i in range(n_walks):
        walks[i].slot = trie_probe(&words.trie, walks[i].node, codes[walks[i].start + length - 1])
        prefetch(&words.trie.nodes[walks[i].slot])
    for i in range(n_walks):
        start, node = walks[i].start, walks[i].slot
        node &= -<uint32_t>(words.trie.nodes[node].parent == walks[i].node)
        log_count = words.log_counts[trie_value(&words.trie, node)]
        long_words[n_long_words] = LongWord(log_count, length, positions[start].longest)
        is_word = log_count >= 0
        positions[start].longest += (n_long_words - positions[start].longest) & -is_word
        n_long_words += is_word
        walks[n_alive].start, walks[n_alive].node = start, node
        n_alive += words.trie.nodes[node].child_bits >> (codes[start + length] & 31) & (node != 0)
    lattice.n_long_words = n_long_words
    return n_alive


cdef int apply_edits(
    const WordsView* words, const uint32_t* chars, WordLattice* lattice, Workspace* work
) noexcept nogil:
    cdef const Branch* branch
    cdef const Edit* edit
    cdef const uint64_t* hints = words.hints
    cdef uint32_t* starts = <uint32_t*>lattice.scores  # borrowed until Viterbi fills it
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
        while lattice.flags[end] & IN_BLOCK:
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
    WordLattice* lattice, Py_ssize_t start, int32_t length, double log_count, Workspace* work
) noexcept nogil:
    """Add or replace a word, or with minus infinity remove it."""
    cdef int32_t* link = &lattice.positions[start].longest
    if lattice.flags[start] & STANDS_IN:
        lattice.flags[start] ^= STANDS_IN
        lattice.positions[start].log_single = -INFINITY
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


def word_ends(EditedWords words, text):
    """jieba's `get_DAG`: for each position, the last index of each word that starts there."""
    cdef Snapshot snapshot = Snapshot(words)
    cdef Workspace* work = borrow_workspace()
    cdef WordLattice lattice
    cdef Py_ssize_t at, n_chars
    cdef int32_t link
    try:
        n_chars = read_str(text, work)
        if find_words(&snapshot.view, <uint32_t*>work.chars.data, n_chars, &lattice, work):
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


def best_route(EditedWords words not None, str text not None, graph):
    """jieba's `calc`: for each position, the best score from there and its first word's last index.

    `graph[i]` lists the last index of each word that may start at `i`.
    """
    cdef Py_ssize_t start, last, n_chars = len(text)
    cdef Workspace* work = borrow_workspace()
    cdef WordLattice lattice
    try:
        if reserve_lattice(&lattice, n_chars, 0, work) == NULL:
            raise MemoryError
        memset(lattice.flags, IN_BLOCK, n_chars)
        for start in range(n_chars):
            lattice.positions[start] = WordsAt(-INFINITY, -INFINITY, 0)
            for last in graph[start]:
                if not start <= last < n_chars:
                    raise InputError(f"DAG[{start}] holds {last}, which ends no word from there")
                log_count = log(words.count(text[start:last + 1]) or 1)
                if set_word(&lattice, start, last + 1 - start, log_count, work) < 0:
                    raise MemoryError
        viterbi_words(&lattice, log(max(words.total, 1)))
        return {
            start: (lattice.scores[start], start + lattice.lengths[start] - 1)
            for start in reversed(range(n_chars))
        }
    finally:
        return_workspace(work)
