# User words: the leftmost match, and of those the longest, becomes a token.

from libc.stdint cimport int32_t, uint8_t, uint32_t

from hmmfast.text._trie cimport NO_VALUE, NOWHERE, ROOT, TrieView, trie_step, trie_value
from hmmfast.text.segmenter._gaps cimport CUT, DIGIT, JOIN, LETTER, PLAIN


cdef inline bint may_cut(const uint8_t* kinds, const uint8_t* gaps, Py_ssize_t at) noexcept nogil:
    """False inside a grapheme cluster, a Latin word or a run of digits."""
    return gaps[at] != JOIN and not (at and kinds[at - 1] & kinds[at] & (LETTER | DIGIT))


cdef inline void mark_user_words(
    const TrieView* trie, const uint32_t* chars, uint8_t* kinds, Py_ssize_t n_chars, uint8_t* gaps
) noexcept nogil:
    """Fix each match as a token, and make it PLAIN so that no later rule looks into it."""
    cdef Py_ssize_t start = 0, end, at
    cdef int32_t node
    while start < n_chars:
        end, node = start, ROOT
        if may_cut(kinds, gaps, start):
            for at in range(start, n_chars):
                node = trie_step(trie, node, chars[at])
                if node == NOWHERE:
                    break
                if trie_value(trie, node) != NO_VALUE and may_cut(kinds, gaps, at + 1):
                    end = at + 1
        if end == start:
            start += 1
            continue
        gaps[start], kinds[start] = CUT, PLAIN
        for at in range(start + 1, end):
            gaps[at], kinds[at] = JOIN, PLAIN
        gaps[end] = CUT
        start = end
