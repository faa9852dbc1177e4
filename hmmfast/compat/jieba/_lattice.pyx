"""Finding every dictionary word and user word in a text."""

from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from hmmfast._kernels.lattice.words cimport Lattice, LongWord, Position, viterbi_words
from hmmfast._native.buffer cimport reserve
from hmmfast.compat.jieba._words cimport Edit, Snapshot, Words, WordsView, hint_key, is_hinted
from hmmfast._native.platform cimport prefetch
from hmmfast.text.cutting._cutter cimport Workspace, borrow_workspace, read_str, return_workspace
from hmmfast.text.cutting._trie cimport (
    NO_VALUE, NOWHERE, ROOT, Branch, TrieView, find_branch, trie_code, trie_follow, trie_probe,
    trie_value,
)

from math import log

from hmmfast.errors import InputError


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
    const uint8_t* block_chars,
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
        mask = -<uint32_t>(block_chars == NULL or in_block(chars[i], block_chars))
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
                log_count = log(words.count(text[start:last + 1]) or 1)
                if set_word(&lattice, start, last + 1 - start, log_count, work) < 0:
                    raise MemoryError
        viterbi_words(&lattice, log(max(words.total, 1)))
        return {
            start: (lattice.scores[start], start + lattice.positions[start].best_length - 1)
            for start in reversed(range(n_chars))
        }
    finally:
        return_workspace(work)
