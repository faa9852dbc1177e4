# From words to their candidate tags: recalled for a known word, and guessed for any other.

from libc.stdint cimport INT16_MIN, int8_t, int16_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from hmmfast._kernels.lattice.candidates cimport Candidate
from hmmfast._native.platform cimport prefetch
from hmmfast.text.cutting._strings cimport Span
from hmmfast.text.tagger._key_table cimport Slot, find_slot, home_slot
from hmmfast.text.tagger._tables cimport TAG_LIMIT, Entry, Tables, TagTables, pair_key
from hmmfast.text.tagger._vocabulary cimport MAX_FEATURES, word_key


cdef enum:
    BOUNDARY = -1  # as the start of a span: no word, but the gap between two sentences
    WORDS_PER_PASS = 256

cdef struct Word:
    uint64_t key           # its own, and later that of its pair with the word before
    uint32_t first         # of its entries
    uint32_t n_entries     # 0 if unknown
    uint32_t left_boosts   # from its pair with the word before
    uint32_t right_boosts


cdef inline void look_up(
    const Tables* tables,
    const uint32_t* chars,
    const Span* spans,
    Py_ssize_t n_spans,
    Word* words,  # out: a boundary, one per span, and another boundary
) noexcept nogil:
    """Works in passes, each of which prefetches what the next one reads."""
    cdef Py_ssize_t i, start, stop = 1
    cdef size_t n_states = tables.n_tags + 1
    cdef Word boundary = Word(0, 0, 1, 0, 0)
    cdef const Slot* slot
    cdef const Entry* entries
    cdef Span span
    words[0] = boundary
    while stop < n_spans + 2:
        start, stop = stop, min(stop + WORDS_PER_PASS, n_spans + 2)
        for i in range(start, stop):
            words[i] = boundary
            if i <= n_spans and spans[i - 1].start != BOUNDARY:
                span = spans[i - 1]
                words[i].key = word_key(tables.spelling, chars + span.start, span.end - span.start)
                prefetch(home_slot(tables.words, words[i].key))
        for i in range(start, stop):
            if words[i].key:
                slot = find_slot(tables.words, words[i].key)
                words[i].first, words[i].n_entries = slot.first, slot.size
                prefetch(tables.entries + slot.first)
        if tables.has_pairs:
            find_boosts(tables, words + start, stop - start)
        for i in range(start, stop):
            entries = tables.entries + words[i].first
            prefetch(tables.adjustments + entries[0].row * n_states)
            prefetch(tables.adjustments + entries[words[i].n_entries > 1].row * n_states)


cdef inline void find_boosts(const Tables* tables, Word* words, Py_ssize_t n_words) noexcept nogil:
    """For each word's pair with the one before it."""
    cdef const Slot* slot
    cdef Py_ssize_t i
    for i in range(n_words):
        words[i].key = key_if_ambiguous(&words[i - 1], &words[i])
        prefetch(home_slot(&tables.pairs, words[i].key))
    for i in range(n_words):
        slot = find_slot(&tables.pairs, words[i].key)
        words[i - 1].right_boosts = slot.first
        words[i].left_boosts = slot.first + slot.size


cdef inline uint64_t key_if_ambiguous(const Word* left, const Word* right) noexcept nogil:
    """The key of two known words that leave a choice. All others share one, kept in cache."""
    cdef uint64_t mask = -<uint64_t>(left.n_entries * right.n_entries > 1)
    return pair_key(left.first & mask, right.first & mask)


cdef inline Candidate candidate(const Tables* tables, Entry entry) noexcept nogil:
    cdef size_t n_states = tables.n_tags + 1
    return Candidate(
        tables.log_trans + entry.tag * n_states,
        tables.adjustments + entry.row * n_states,
        entry.score,
        entry.tag,
    )


cdef inline Candidate recall(const Tables* tables, const Word* word, Py_ssize_t i) noexcept nogil:
    """One of a known word's candidates."""
    cdef Entry entry = tables.entries[word.first + i]
    entry.score += tables.boosts[word.left_boosts + i] + tables.boosts[word.right_boosts + i]
    return candidate(tables, entry)


cdef inline Py_ssize_t guess(
    TagTables owner, const uint32_t* chars, Span span, Candidate* out
) noexcept nogil:
    """Write the tags whose summed weights come within the margin of the best; return how many."""
    cdef const Tables* tables = &owner.view
    cdef uint64_t keys[MAX_FEATURES]
    cdef const int8_t* rows[MAX_FEATURES]
    cdef int16_t sums[TAG_LIMIT]
    cdef uint16_t found[TAG_LIMIT]
    cdef Py_ssize_t i, tag, n_found = 0, n_tags = tables.n_tags, width = tables.weights_width
    cdef int n_keys = owner.vocabulary.features(chars + span.start, span.end - span.start, keys)
    cdef int16_t best = INT16_MIN
    for i in range(n_keys):
        prefetch(home_slot(&tables.features, keys[i]))
    for i in range(n_keys):
        rows[i] = tables.weights + find_slot(&tables.features, keys[i]).first * width
        prefetch(rows[i])
    memset(sums, 0, width * sizeof(int16_t))
    for i in range(n_keys):
        # Without a call here, GCC fuses two rounds of this loop and then fails to vectorise them.
        prefetch(rows[n_keys - 1 - i] + width - 1)
        for tag in range(width):
            sums[tag] += rows[i][tag]

    for tag in range(n_tags):
        best = max(best, sums[tag])
    cdef int score, lowest = best - tables.guess_margin, free_tag = tables.free_tag
    for tag in range(n_tags):
        found[n_found] = tag
        n_found += (sums[tag] >= lowest) | (tag == free_tag)
    for i in range(n_found):
        score = sums[found[i]] - best - tables.log_priors[found[i]]
        out[i] = candidate(tables, Entry(score, found[i], found[i]))
    return n_found
