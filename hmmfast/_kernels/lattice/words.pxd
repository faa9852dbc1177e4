# Viterbi over a lattice of words: the likeliest way to cover a text, under word frequencies.
#
#   score[i] = max over words w that start at i of ((w.log_count - log_total) + score[i + w.length])
#
# from right to left, summed in that order. The longest word wins a tie. Where no word starts, the
# lone character stands in with a count of 1. Behind a barrier the sum starts again from 0.
#
# The trick: nearly all words are one or two characters long, so every position has a field for
# each of those, and only longer words cost a branch.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t, uint32_t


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
    uint8_t* flags        # per character; without IN_BLOCK it is a barrier
    double* scores        # out: per character, and one more
    int32_t* lengths      # out: per character, the first word of the best path from there
    LongWord* long_words  # index 0 is unused
    Py_ssize_t n_long_words
    # Per character, what the search for words has left for later look-ups in its trie.
    uint32_t* codes
    uint32_t* pair_nodes


cdef inline void viterbi_words(WordLattice* lattice, double log_total) noexcept nogil:
    """Fill in `scores` and `lengths`."""
    # Which word wins can't be predicted, so these tables stand in for branches. At a barrier the
    # lone character wins with a score that loses to the new start.
    cdef double[2][2] log_least_single = [[-1e300, -1e300], [-INFINITY, 0.0]]
    cdef double[2] new_start = [0.0, -INFINITY]
    cdef int32_t* lengths = lattice.lengths
    cdef WordsAt* positions = lattice.positions
    cdef const uint8_t* flags = lattice.flags
    cdef double* scores = lattice.scores
    cdef const LongWord* word
    cdef double best, score, least, after_one = 0, after_two = 0
    cdef int32_t length, link
    cdef Py_ssize_t i, in_block
    scores[lattice.n_chars] = 0
    for i in range(lattice.n_chars - 1, -1, -1):
        link = positions[i].longest
        in_block = flags[i] & IN_BLOCK
        least = log_least_single[in_block][(link == 0) & (positions[i].log_double < 0)]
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
        score = (larger(positions[i].log_single, least) - log_total) + after_one
        lengths[i] = 1 + ((length - 1) & -<int32_t>(best >= score))
        after_two = after_one
        after_one = scores[i] = larger(score, larger(best, new_start[in_block]))


cdef inline double larger(double a, double b) noexcept nogil:
    return a if a > b else b
