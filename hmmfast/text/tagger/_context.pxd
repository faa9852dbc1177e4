"""What a CRF tagger adds to each option's score: weights for features of the five words around it.

There is no table of features. The top bits of a feature's key are a place in one array, and its
weight for a tag lies that tag's number further on. Saved models depend on every key made here.
"""

from libc.stdint cimport int8_t, int16_t, uint32_t, uint64_t
from libc.string cimport memset

from hmmfast._kernels.lattice.tags cimport TagOption, TagStep
from hmmfast._native.buffer cimport reserve
from hmmfast._native.platform cimport prefetch
from hmmfast._support.interrupts cimport must_stop
from hmmfast.text.cutting._cutter cimport Workspace
from hmmfast.text.tagger._key_table cimport mix
from hmmfast.text.tagger._tables cimport TAGS_PER_VECTOR, TagTables
from hmmfast.text.tagger._vocabulary cimport WordTraits
from hmmfast.text.tagger._words cimport TRAIT_BUFFER, Passage, TagWord


cdef enum:
    N_CONTEXT_FEATURES = 32


cdef inline const WordTraits* describe_words(
    TagTables tables, const Passage* passage, Workspace* work
) noexcept nogil:
    """The traits of each step, which are zeros for a boundary. NULL when out of memory."""
    cdef WordTraits* traits = <WordTraits*>reserve(
        &work.scratch[TRAIT_BUFFER], passage.n_steps * sizeof(WordTraits)
    )
    cdef const TagWord* word
    cdef Py_ssize_t t
    for t in range(passage.n_steps if traits else 0):
        word, traits[t] = &passage.words[t], WordTraits(0, 0, 0, 0, 0, 0)
        if passage.steps[t].options.tag != tables.n_tags:
            tables.vocabulary.describe(
                passage.chars + word.span.start, word.span.end - word.span.start, &traits[t]
            )
            traits[t].label = mix(1, word.label)
    return traits


cdef inline void find_features(const WordTraits* word, int shift, uint32_t* places) noexcept nogil:
    """The place of each feature of a word that is no boundary."""
    cdef const WordTraits* left = word - 1
    cdef const WordTraits* right = word + 1
    cdef const WordTraits* far_left = left - (left.label != 0)
    cdef const WordTraits* far_right = right + (right.label != 0)
    cdef uint64_t[N_CONTEXT_FEATURES] keys = [
        word.form,
        word.shape + 3 * word.last,
        word.shape + 3 * word.first,
        word.ending,
        word.label,
        left.form,
        right.form,
        far_left.form,
        far_right.form,
        left.form + 3 * word.form,
        word.form + 3 * right.form,
        left.form + 3 * right.form,
        far_left.form + 3 * left.form,
        right.form + 3 * far_right.form,
        left.ending,
        right.ending,
        left.last + 3 * word.label,
        right.last + 3 * word.label,
        right.first,
        left.shape + 3 * word.shape + 9 * right.shape,
        far_left.shape + 3 * left.shape + 9 * word.shape + 27 * right.shape + 81 * far_right.shape,
        far_left.label + 3 * left.label,
        right.label + 3 * far_right.label,
        left.label + 3 * word.label + 9 * right.label,
        word.label + 3 * right.label + 9 * far_right.label,
        far_left.label + 3 * left.label + 9 * word.label,
        word.form + 3 * left.label,
        word.form + 3 * right.label,
        word.form + 3 * far_right.label,
        word.form + 3 * far_left.label,
        left.form + 3 * word.label,
        right.form + 3 * word.label,
    ]
    cdef int i
    for i in range(N_CONTEXT_FEATURES):
        places[i] = mix(keys[i], <uint64_t>i << 48) >> shift


cdef inline int add_context(TagTables tables, Passage* passage, Workspace* work) noexcept nogil:
    """Add the weights to the options of each word that has a choice."""
    cdef const WordTraits* traits = describe_words(tables, passage, work)
    cdef uint32_t places[2][N_CONTEXT_FEATURES]
    cdef Py_ssize_t t, i, n_found = 0
    cdef const TagStep* waiting = NULL  # for its weights to arrive in the cache
    if traits == NULL:
        return -1
    for t in range(passage.n_steps):
        if passage.steps[t].n_options == 1:
            continue
        find_features(&traits[t], tables.context_shift, places[n_found & 1])
        for i in range(N_CONTEXT_FEATURES):
            prefetch(tables.context_weights + places[n_found & 1][i])
        n_found += 1
        if waiting:
            _add_weights(tables.context_weights, places[n_found & 1], waiting)
        waiting = &passage.steps[t]
        if must_stop(&work.unchecked, 100 * waiting.n_options):
            return -1
    if waiting:
        _add_weights(tables.context_weights, places[~n_found & 1], waiting)
    return 0


cdef inline void _add_weights(
    const int8_t* weights, const uint32_t* places, const TagStep* step
) noexcept nogil:
    """Options are sorted by tag, and one vector holds the weights of several neighbouring tags."""
    cdef TagOption* options = <TagOption*>step.options
    cdef int16_t sums[TAGS_PER_VECTOR]
    cdef const int8_t* row
    cdef Py_ssize_t i, j, tag, first = -<int>TAGS_PER_VECTOR
    for j in range(step.n_options):
        if not 0 <= options[j].tag - first < TAGS_PER_VECTOR:
            first = options[j].tag
            memset(sums, 0, sizeof(sums))
            for i in range(N_CONTEXT_FEATURES):
                row = weights + places[i] + first
                prefetch(row)  # as in `_guess`
                for tag in range(TAGS_PER_VECTOR):
                    sums[tag] += row[tag]
        options[j].score += sums[options[j].tag - first]
