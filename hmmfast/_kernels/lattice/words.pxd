"""Viterbi over a lattice of words: the likeliest way to cover a text, under word frequencies.

    score[i] = max over words w that start at i of ((w.log_count - log_total) + score[i + w.length])

for each of the text's characters, from right to left, summed in that order. The longest word wins a
tie. Where no word starts, the lone character stands in with a count of 1.

A block is jieba's term for a run of the characters that words are made of. Any other character is
a barrier: no word covers it, and the sum starts again from 0 there.

The trick: nearly all words are one or two characters long, so every position has a field for each
of those, and only longer words cost a branch.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t, uint32_t

from hmmfast._native.platform cimport rarely


cdef enum:
    IN_BLOCK = 1  # the other bits of a character's flags are the caller's

# The words that start at one character. A log count is minus infinity where there is no such word.
cdef struct WordsAt:
    double log_single
    double log_double
    int32_t longest  # index of the first `LongWord`, or 0

cdef struct LongWord:
    double log_count
    int32_t length
    int32_t shorter  # index of the next word at this position, or 0

# No word may cover a barrier or run past the end.
cdef struct WordLattice:
    Py_ssize_t n_chars
    WordsAt* positions
    uint8_t* flags        # per character; a barrier lacks IN_BLOCK, and its log_single is infinity
    double* scores        # out: per character, and one more
    int32_t* lengths      # out: per character, the first word of the best path from there
    LongWord* long_words  # index 0 is unused
    Py_ssize_t n_long_words
    # Not read here. Per character, the caller's trie code for it, and the node for it and the next.
    uint32_t* codes
    uint32_t* pair_nodes


cdef inline void viterbi_words(WordLattice* lattice, double log_total) noexcept nogil:
    """Fill in `scores` and `lengths`."""
    cdef double[2] ceiling = [0.0, INFINITY]  # brings a barrier's score down to a new start
    cdef int32_t* lengths = lattice.lengths
    cdef WordsAt* positions = lattice.positions
    cdef const uint8_t* flags = lattice.flags
    cdef double* scores = lattice.scores
    cdef const LongWord* word
    cdef double best, score, single, after_one = 0, after_two = 0
    cdef int32_t length, link
    cdef Py_ssize_t i
    scores[lattice.n_chars] = 0
    for i in range(lattice.n_chars - 1, -1, -1):
        link = positions[i].longest
        single = positions[i].log_single
        if rarely(single < 0) and link == 0 and positions[i].log_double < 0:
            single = 0
        best = (positions[i].log_double - log_total) + after_two
        length = 2
        while link:
            word = &lattice.long_words[link]
            score = (word.log_count - log_total) + scores[i + word.length]
            length += (word.length - length) & -<int32_t>(
                (score > best) | (score == best) & (length == 2)
            )
            best = larger(score, best)
            link = word.shorter
        score = (single - log_total) + after_one
        # `length if best >= score else 1`, without a branch that the CPU would mispredict.
        lengths[i] = 1 + ((length - 1) & -<int32_t>(best >= score))
        after_two = after_one
        after_one = scores[i] = smaller(larger(score, best), ceiling[flags[i] & IN_BLOCK])


cdef inline double larger(double a, double b) noexcept nogil:
    return a if a > b else b


cdef inline double smaller(double a, double b) noexcept nogil:
    return a if a < b else b
