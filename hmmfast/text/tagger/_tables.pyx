"""Check a tagger's arrays, which docs/model-format.md lists, and arrange them for look-up."""

cimport cython
from libc.stdint cimport (
    INT16_MIN, INT32_MAX, int8_t, int16_t, int32_t, uint16_t, uint32_t, uint64_t
)
from libc.string cimport memcpy

from hmmfast._kernels.lattice.tags cimport (
    FORBIDDEN, TAG_LIMIT, UNITS_PER_NAT, TagAdjustment, TagArcs, TagOption
)
from hmmfast._native.platform cimport leading_zeros
from hmmfast.text.tagger._key_table cimport Slot, allocate, allocate_table, insert
from hmmfast.text.tagger._vocabulary cimport Vocabulary

from hmmfast.errors import InputError

SCORE_UNITS = UNITS_PER_NAT
IMPOSSIBLE = INT16_MIN
MAX_TAGS = TAG_LIMIT
GUESS_LIMIT = MAX_GUESSES


cdef int require(bint condition, str fault) except -1:
    if not condition:
        raise InputError(fault)
    return 0


@cython.final
cdef class TagTables:
    def __cinit__(self, settings, arrays):
        n_tags = len(settings["tags"])
        require(1 <= n_tags <= MAX_TAGS, "the number of tags is out of range")
        require(-1 <= settings["free_tag"] < n_tags, "the free tag is out of range")
        require(0 <= settings["guess_margin"] < 1 << 16, "the guesser's margin is out of range")
        self.n_tags = n_tags
        self.free_tag = settings["free_tag"]
        self.guess_margin = settings["guess_margin"]
        self.memory = []

        sizes = arrays["word_candidates"]
        self.vocabulary = Vocabulary(
            str(arrays["words"], "utf-8", "surrogatepass"),
            arrays["word_lengths"],
            arrays["word_labels"],
            sizes,
            arrays["folding"],
        )
        load_arcs(self, arrays["transitions"], arrays["adjustments"])
        load_options(
            self,
            sizes,
            arrays["candidate_tags"],
            arrays["candidate_rows"],
            arrays["candidate_scores"],
            len(arrays["adjustments"]),
        )
        load_pairs(self, sizes, arrays["pair_words"], arrays["pair_boosts"])
        load_guesser(self, arrays["feature_keys"], arrays["feature_weights"], arrays["tag_scores"])
        load_context(self, arrays["context_weights"])


cdef int load_arcs(
    TagTables tables, const int16_t[:, ::1] transitions, const int8_t[:, :, ::1] adjustments
) except -1:
    cdef Py_ssize_t i, n_states = tables.n_tags + 1
    require(
        n_states == transitions.shape[0] == transitions.shape[1] == adjustments.shape[1]
        and adjustments.shape[0] >= n_states
        and adjustments.shape[2] == 2,
        "the transitions don't fit the tags",
    )
    cdef const int16_t* scores = &transitions[0, 0]
    cdef int32_t* wide = <int32_t*>allocate(tables.memory, n_states * n_states * sizeof(int32_t))
    for i in range(n_states * n_states):
        wide[i] = FORBIDDEN if scores[i] == INT16_MIN else <int32_t>scores[i]
    cdef size_t length = 16 if n_states <= 16 else (n_states + 31) // 32 * 32
    cdef TagAdjustment* rows = <TagAdjustment*>allocate(
        tables.memory, adjustments.shape[0] * length * sizeof(TagAdjustment)
    )
    for i in range(adjustments.shape[0]):
        memcpy(rows + i * length, &adjustments[i, 0, 0], n_states * sizeof(TagAdjustment))
    tables.arcs = TagArcs(n_states, length, wide, rows)
    return 0


cdef int load_options(
    TagTables tables,
    const uint16_t[::1] sizes,
    const uint16_t[::1] tags,
    const uint16_t[::1] rows,
    const int16_t[::1] scores,
    Py_ssize_t n_rows,
) except -1:
    cdef Py_ssize_t i, n_options = 0, n_tags = tables.n_tags
    for i in range(sizes.shape[0]):
        require(1 <= sizes[i] <= n_tags, "a word has no candidates, or too many")
        n_options += sizes[i]
    require(
        n_options == tags.shape[0] == rows.shape[0] == scores.shape[0] and n_options < INT32_MAX,
        "the tables of candidates differ in length",
    )
    cdef TagOption* options = <TagOption*>allocate(
        tables.memory, (n_options + OPTIONS_PER_ROUND) * sizeof(TagOption)
    )
    options[0] = TagOption(0, n_tags, n_tags)
    for i in range(n_options):
        require(tags[i] < n_tags and rows[i] < n_rows, "a candidate is out of range")
        options[i + 1] = TagOption(scores[i], tags[i], rows[i])
    tables.options = options
    return 0


cdef int load_pairs(
    TagTables tables, const uint16_t[::1] sizes, const uint32_t[::1] pairs, const int8_t[::1] boosts
) except -1:
    cdef Py_ssize_t i, n_words = sizes.shape[0], n_zeros = tables.n_tags + OPTIONS_PER_ROUND
    cdef Py_ssize_t at = n_zeros
    cdef uint32_t left, right
    cdef uint16_t left_size
    require(pairs.shape[0] % 2 == 0 and boosts.shape[0] < INT32_MAX, "the pairs are misshapen")
    tables.has_pairs = pairs.shape[0] > 0
    allocate_table(&tables.pairs, pairs.shape[0] // 2, tables.memory)
    tables.boosts = <int8_t*>allocate(tables.memory, at + boosts.shape[0] + OPTIONS_PER_ROUND)
    if boosts.shape[0]:
        memcpy(tables.boosts + at, &boosts[0], boosts.shape[0])

    # Word 0 is the boundary, and word i has the options from firsts[i] up to firsts[i + 1].
    cdef list scratch = []
    cdef uint32_t* firsts = <uint32_t*>allocate(scratch, (n_words + 2) * sizeof(uint32_t))
    firsts[1] = 1
    for i in range(n_words):
        firsts[i + 2] = firsts[i + 1] + sizes[i]
    for i in range(0, pairs.shape[0], 2):
        left, right = pairs[i], pairs[i + 1]
        require(0 < max(left, right) <= n_words, "a pair of words is out of range")
        left_size = firsts[left + 1] - firsts[left]
        insert(&tables.pairs, Slot(pair_key(firsts[left], firsts[right]), at, left_size, 0))
        at += left_size + firsts[right + 1] - firsts[right]
    return require(at == n_zeros + boosts.shape[0], "the boosts don't fit the pairs")


cdef int load_guesser(
    TagTables tables,
    const uint64_t[::1] keys,
    const int8_t[:, ::1] weights,
    const int16_t[::1] log_priors,
) except -1:
    cdef Py_ssize_t i, n_tags = tables.n_tags, width = (n_tags + 15) // 16 * 16
    require(
        keys.shape[0] == weights.shape[0] and n_tags == weights.shape[1] == log_priors.shape[0],
        "the guesser's tables don't fit the tags",
    )
    allocate_table(&tables.features, keys.shape[0], tables.memory)
    tables.weights_width = width
    tables.weights = <int8_t*>allocate(tables.memory, (keys.shape[0] + 1) * width)
    for i in range(keys.shape[0]):
        insert(&tables.features, Slot(keys[i], i + 1, 0, 0))
        memcpy(tables.weights + (i + 1) * width, &weights[i, 0], n_tags)
    tables.log_priors = <int16_t*>allocate(tables.memory, n_tags * sizeof(int16_t))
    memcpy(tables.log_priors, &log_priors[0], n_tags * sizeof(int16_t))
    return 0


cdef int load_context(TagTables tables, const int8_t[::1] weights) except -1:
    cdef Py_ssize_t size = weights.shape[0], n_places = size - tables.n_tags
    if size:
        require(
            2 <= n_places <= INT32_MAX and n_places & n_places - 1 == 0,
            "the context weights don't fit the tags",
        )
        tables.context_shift = leading_zeros(n_places) + 1
        tables.context_weights = <int8_t*>allocate(tables.memory, size + TAGS_PER_VECTOR)
        memcpy(tables.context_weights, &weights[0], size)
    return 0
