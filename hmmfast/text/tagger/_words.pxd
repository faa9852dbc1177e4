"""From words to their options: recalled for a known word, and guessed for any other.

Each stage is a pass over all the words that starts the loads of the next, so that the cache misses
of many words overlap.
"""

from libc.stdint cimport INT16_MIN, int8_t, int16_t, int32_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from hmmfast._kernels.lattice.tags cimport TAG_LIMIT, TagOption, TagStep
from hmmfast._native.buffer cimport reserve
from hmmfast._native.platform cimport prefetch, rarely
from hmmfast._support.interrupts cimport must_stop
from hmmfast.text.cutting._cutter cimport Workspace
from hmmfast.text.cutting._strings cimport Span
from hmmfast.text.tagger._key_table cimport KeyTable, Slot, find_slot, home_slot, label_of
from hmmfast.text.tagger._tables cimport MAX_GUESSES, OPTIONS_PER_ROUND, TagTables, pair_key
from hmmfast.text.tagger._vocabulary cimport MAX_FEATURES, Spelling, word_key


cdef enum:  # of `work.scratch`
    WORD_BUFFER
    STEP_BUFFER
    OPTION_BUFFER
    TRAIT_BUFFER
    CELL_BUFFER

cdef struct TagWord:
    uint64_t key    # its own, and later that of its pair with the word before; 0 for a boundary
    Span span
    uint32_t first  # of its options in the model; 0 for a boundary or an unknown word
    uint32_t label  # see `Vocabulary`; for an unknown word, GUESSED plus its likeliest tag

cdef enum:
    GUESSED = 1 << 15
    GUESSES_AT_ONCE = 8

cdef struct UnknownWord:
    Py_ssize_t step
    Py_ssize_t n_features
    uint64_t features[MAX_FEATURES]  # their keys, and then their rows of weights

# Some sentences with a boundary before, between and after them.
cdef struct Passage:
    const uint32_t* chars
    TagWord* words
    TagStep* steps  # one for each of `words`
    Py_ssize_t n_steps
    Py_ssize_t n_options  # of all steps, or a little more


cdef inline int read_passage(
    TagTables tables,
    const uint32_t* chars,
    const Span* spans,
    Py_ssize_t n_spans,
    Workspace* work,
    Passage* passage,
) noexcept nogil:
    """Find the options of `spans`. A sentence ends at each of `work.text_ends`.

    If the model has pairs or context weights, all options are copies that may be changed. Returns
    -1 when out of memory or interrupted.
    """
    cdef size_t size = n_spans + min(work.n_texts, n_spans) + 2
    passage.chars = chars
    passage.words = <TagWord*>reserve(&work.scratch[WORD_BUFFER], size * sizeof(TagWord))
    passage.steps = <TagStep*>reserve(&work.scratch[STEP_BUFFER], size * sizeof(TagStep))
    if passage.words == NULL or passage.steps == NULL:
        return -1
    _make_keys(tables, spans, n_spans, work, passage)
    cdef Py_ssize_t n_unknown = _look_up(tables, passage)
    cdef bint copies = tables.has_pairs or tables.context_weights != NULL
    size = n_unknown * min(tables.n_tags, <int>MAX_GUESSES) + copies * passage.n_options
    cdef TagOption* room = <TagOption*>reserve(
        &work.scratch[OPTION_BUFFER], (size + OPTIONS_PER_ROUND) * sizeof(TagOption)
    )
    if room == NULL:
        return -1
    if copies:
        room = _copy_with_boosts(tables, passage, room)

    return _guess_all(tables, passage, n_unknown, room, work)


cdef inline void _make_keys(
    TagTables tables, const Span* spans, Py_ssize_t n_spans, const Workspace* work, Passage* passage
) noexcept nogil:
    cdef KeyTable known = tables.vocabulary.table
    cdef const Spelling* spelling = &tables.vocabulary.spelling
    cdef const uint32_t* chars = passage.chars
    cdef TagWord* word = passage.words
    cdef Py_ssize_t i, text = 0, text_end = -1
    cdef Span span
    word.key = 0
    for i in range(n_spans):
        span = spans[i]
        if rarely(span.start > text_end):
            text_end = end_of_text(work, span.start, &text)
            word += i > 0
            word.key = 0
        word += 1
        word.span = span
        word.key = word_key(spelling, chars + span.start, span.end - span.start)
        prefetch(home_slot(&known, word.key))
    word[1].key = 0
    passage.n_steps = word + 2 - passage.words


cdef inline Py_ssize_t end_of_text(
    const Workspace* work, int32_t position, Py_ssize_t* text
) noexcept nogil:
    """The end of the text that holds `position`. `text` moves on to its number."""
    while text[0] < work.n_texts and work.text_ends[text[0]] < position:
        text[0] += 1
    return work.text_ends[text[0]] if text[0] < work.n_texts else 1 << 30


cdef inline Py_ssize_t _look_up(TagTables tables, Passage* passage) noexcept nogil:
    """Return the number of unknown words, which are left with no options."""
    cdef KeyTable known = tables.vocabulary.table
    cdef const TagOption* options = tables.options
    cdef TagWord* words = passage.words
    cdef TagStep* steps = passage.steps
    cdef Py_ssize_t t, n_unknown = 0, n_options = 0, n_steps = passage.n_steps
    cdef const Slot* slot
    for t in range(n_steps):
        slot = find_slot(&known, words[t].key)
        words[t].first, words[t].label = slot.first, label_of(slot)
        steps[t] = TagStep(options + slot.first, slot.size + (words[t].key == 0))
        prefetch(steps[t].options)
        n_options += steps[t].n_options
        n_unknown += steps[t].n_options == 0
    passage.n_options = n_options
    return n_unknown


cdef inline TagOption* _copy_with_boosts(
    TagTables tables, Passage* passage, TagOption* room
) noexcept nogil:
    """Copy each word's options, adding the boosts of its two pairs. Return the room left."""
    cdef KeyTable pairs = tables.pairs
    cdef TagWord* words = passage.words
    cdef TagStep* steps = passage.steps
    cdef Py_ssize_t t, i, at = 0, last = passage.n_steps - 1
    cdef uint64_t mask
    cdef const Slot* slot
    cdef const int8_t* left = tables.boosts
    cdef const int8_t* right
    for t in range(last):
        # Pairs that leave no choice aren't stored, so they all look for one key, which is in cache.
        mask = -<uint64_t>(steps[t].n_options * steps[t + 1].n_options > 1)
        words[t].key = pair_key(words[t].first & mask, words[t + 1].first & mask)
        prefetch(home_slot(&pairs, words[t].key))
    for t in range(last):
        slot = find_slot(&pairs, words[t].key)
        words[t].key = <uint64_t>slot.size << 32 | slot.first
        prefetch(tables.boosts + slot.first)
    for t in range(last):
        right, at = tables.boosts + <uint32_t>words[t].key, 0
        while True:
            for i in range(OPTIONS_PER_ROUND):
                room[at + i] = steps[t].options[at + i]
                room[at + i].score += left[at + i] + right[at + i]
            at += OPTIONS_PER_ROUND
            if at >= steps[t].n_options:
                break
        steps[t].options, left = room, right + (words[t].key >> 32)
        room += steps[t].n_options
    return room


cdef inline int _guess_all(
    TagTables tables, Passage* passage, Py_ssize_t n_unknown, TagOption* room, Workspace* work
) noexcept nogil:
    cdef UnknownWord words[GUESSES_AT_ONCE]
    cdef KeyTable features = tables.features
    cdef Py_ssize_t i, j, n_words, t = 0, width = tables.weights_width
    cdef uint64_t* keys
    cdef Span span
    while n_unknown:
        n_words = min(n_unknown, <Py_ssize_t>GUESSES_AT_ONCE)
        n_unknown -= n_words
        for i in range(n_words):
            t += 1
            while passage.steps[t].n_options:
                t += 1
            words[i].step, span, keys = t, passage.words[t].span, words[i].features
            words[i].n_features = tables.vocabulary.features(
                passage.chars + span.start, span.end - span.start, keys
            )
            for j in range(words[i].n_features):
                prefetch(home_slot(&features, keys[j]))
        for i in range(n_words):
            keys = words[i].features
            for j in range(words[i].n_features):
                keys[j] = find_slot(&features, keys[j]).first * width
                prefetch(tables.weights + keys[j])
                prefetch(tables.weights + keys[j] + width - 1)
        for i in range(n_words):
            j = _guess(tables, &words[i], &passage.words[words[i].step], room)
            passage.steps[words[i].step] = TagStep(room, j)
            passage.n_options += j
            room += j
        if must_stop(&work.unchecked, n_words * (200 + 4 * width)):
            return -1
    return 0


cdef inline Py_ssize_t _guess(
    TagTables tables, const UnknownWord* unknown, TagWord* word, TagOption* options
) noexcept nogil:
    """Write the tags whose summed weights come within the margin of the best; return how many."""
    cdef int16_t sums[TAG_LIMIT]
    cdef uint16_t found[TAG_LIMIT]
    cdef Py_ssize_t i, tag, n_found = 0, n_tags = tables.n_tags, width = tables.weights_width
    cdef int16_t best = INT16_MIN
    cdef const int8_t* row
    memset(sums, 0, width * sizeof(int16_t))
    for i in range(unknown.n_features):
        row = tables.weights + unknown.features[i]
        prefetch(row)  # else GCC fuses two rounds of this loop, and then fails to vectorise them
        for tag in range(width):
            sums[tag] += row[tag]

    for tag in range(n_tags):
        best = max(best, sums[tag])
    cdef int lowest = best - tables.guess_margin, free_tag = tables.free_tag
    for tag in range(n_tags):
        found[n_found] = tag
        n_found += (sums[tag] >= lowest) | (tag == free_tag)
    if rarely(n_found > MAX_GUESSES):
        n_found = _keep_likeliest(found, n_found, sums, lowest, best, free_tag)
    for i in reversed(range(n_found)):
        tag = found[i]
        options[i] = TagOption(sums[tag] - best - tables.log_priors[tag], tag, tag)
        word.label = GUESSED + tag if sums[tag] == best else word.label
    return n_found


cdef inline Py_ssize_t _keep_likeliest(
    uint16_t* tags, Py_ssize_t n_tags, const int16_t* sums, int lowest, int best, int free_tag
) noexcept nogil:
    """Leave the free tag and the likeliest others; of those that tie, the commonest."""
    cdef Py_ssize_t i, n_above = 0, n_kept = 0
    cdef int middle
    while lowest < best:  # bisect for the lowest score that too few tags exceed
        middle, n_above = lowest + (best - lowest) // 2, 0
        for i in range(n_tags):
            n_above += sums[tags[i]] > middle
        if n_above < MAX_GUESSES:
            best = middle
        else:
            lowest = middle + 1
    cdef Py_ssize_t n_ties = MAX_GUESSES - 1
    for i in range(n_tags):
        n_ties -= sums[tags[i]] > lowest
    for i in range(n_tags):
        n_ties -= sums[tags[i]] == lowest
        if sums[tags[i]] > lowest or sums[tags[i]] == lowest and n_ties >= 0 or tags[i] == free_tag:
            tags[n_kept] = tags[i]
            n_kept += 1
    return n_kept
