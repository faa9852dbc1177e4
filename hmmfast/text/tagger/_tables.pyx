"""Check a tagger's arrays, which docs/tagging.md lists, and arrange them for look-up."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport INT16_MIN, INT32_MAX, int8_t, int16_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from hmmfast._kernels.lattice.candidates cimport Adjustment
from hmmfast.text.tagger._key_table cimport Slot, allocate, allocate_table, insert
from hmmfast.text.tagger._vocabulary cimport Vocabulary

from hmmfast.errors import InputError

UNITS_PER_NAT = SCORE_UNITS
IMPOSSIBLE = INT16_MIN
MAX_TAGS = TAG_LIMIT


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
        self.view.n_tags = n_tags
        self.view.free_tag = settings["free_tag"]
        self.view.guess_margin = settings["guess_margin"]
        self.memory = []

        sizes = arrays["word_candidates"]
        self.vocabulary = Vocabulary(
            str(arrays["words"], "utf-8", "surrogatepass"),
            arrays["word_lengths"],
            arrays["word_labels"],
            sizes,
            arrays["folding"],
        )
        self.view.words = &self.vocabulary.table
        self.view.spelling = &self.vocabulary.spelling
        load_arcs(self, arrays["transitions"], arrays["adjustments"])
        load_entries(
            self,
            sizes,
            arrays["candidate_tags"],
            arrays["candidate_rows"],
            arrays["candidate_scores"],
            len(arrays["adjustments"]),
        )
        load_pairs(self, sizes, arrays["pair_words"], arrays["pair_boosts"])
        load_guesser(self, arrays["feature_keys"], arrays["feature_weights"], arrays["tag_scores"])


cdef int load_arcs(
    TagTables tables, const int16_t[:, ::1] transitions, const int8_t[:, :, ::1] adjustments
) except -1:
    cdef Py_ssize_t i, n_states = tables.view.n_tags + 1
    require(
        n_states == transitions.shape[0] == transitions.shape[1] == adjustments.shape[1]
        and adjustments.shape[0] >= n_states
        and adjustments.shape[2] == 2,
        "the transitions don't fit the tags",
    )
    cdef const int16_t* scores = &transitions[0, 0]
    cdef double* log_trans = <double*>allocate(tables.memory, n_states * n_states * sizeof(double))
    for i in range(n_states * n_states):
        log_trans[i] = -INFINITY if scores[i] == INT16_MIN else <double>scores[i]
    tables.view.log_trans = log_trans

    cdef size_t size = adjustments.shape[0] * n_states * sizeof(Adjustment)
    tables.view.adjustments = <Adjustment*>allocate(tables.memory, size)
    memcpy(tables.view.adjustments, &adjustments[0, 0, 0], size)
    return 0


cdef int load_entries(
    TagTables tables,
    const uint16_t[::1] sizes,
    const uint16_t[::1] tags,
    const uint16_t[::1] rows,
    const int16_t[::1] scores,
    Py_ssize_t n_rows,
) except -1:
    cdef Py_ssize_t i, n_entries = 0, n_tags = tables.view.n_tags
    for i in range(sizes.shape[0]):
        require(1 <= sizes[i] <= n_tags, "a word has no candidates, or too many")
        n_entries += sizes[i]
    require(
        n_entries == tags.shape[0] == rows.shape[0] == scores.shape[0] and n_entries < INT32_MAX,
        "the tables of candidates differ in length",
    )
    cdef Entry* entries = <Entry*>allocate(tables.memory, (n_entries + 1) * sizeof(Entry))
    entries[0] = Entry(0, n_tags, n_tags)
    for i in range(n_entries):
        require(tags[i] < n_tags and rows[i] < n_rows, "a candidate is out of range")
        entries[i + 1] = Entry(scores[i], tags[i], rows[i])
    tables.view.entries = entries
    return 0


cdef int load_pairs(
    TagTables tables, const uint16_t[::1] sizes, const uint32_t[::1] pairs, const int8_t[::1] boosts
) except -1:
    cdef Py_ssize_t i, n_words = sizes.shape[0], at = tables.view.n_tags
    cdef uint32_t left, right
    cdef uint16_t left_size
    require(pairs.shape[0] % 2 == 0 and boosts.shape[0] < INT32_MAX, "the pairs are misshapen")
    tables.view.has_pairs = pairs.shape[0] > 0
    allocate_table(&tables.view.pairs, pairs.shape[0] // 2, tables.memory)
    tables.view.boosts = <int8_t*>allocate(tables.memory, at + boosts.shape[0])
    if boosts.shape[0]:
        memcpy(tables.view.boosts + at, &boosts[0], boosts.shape[0])

    # Word 0 is the boundary, and word i has the entries from firsts[i] up to firsts[i + 1].
    cdef list scratch = []
    cdef uint32_t* firsts = <uint32_t*>allocate(scratch, (n_words + 2) * sizeof(uint32_t))
    firsts[1] = 1
    for i in range(n_words):
        firsts[i + 2] = firsts[i + 1] + sizes[i]
    for i in range(0, pairs.shape[0], 2):
        left, right = pairs[i], pairs[i + 1]
        require(0 < max(left, right) <= n_words, "a pair of words is out of range")
        left_size = firsts[left + 1] - firsts[left]
        insert(&tables.view.pairs, Slot(pair_key(firsts[left], firsts[right]), at, left_size, 0))
        at += left_size + firsts[right + 1] - firsts[right]
    return require(at == tables.view.n_tags + boosts.shape[0], "the boosts don't fit the pairs")


cdef int load_guesser(
    TagTables tables,
    const uint64_t[::1] keys,
    const int8_t[:, ::1] weights,
    const int16_t[::1] log_priors,
) except -1:
    cdef Py_ssize_t i, n_tags = tables.view.n_tags, width = (n_tags + 15) // 16 * 16
    require(
        keys.shape[0] == weights.shape[0] and n_tags == weights.shape[1] == log_priors.shape[0],
        "the guesser's tables don't fit the tags",
    )
    allocate_table(&tables.view.features, keys.shape[0], tables.memory)
    tables.view.weights_width = width
    tables.view.weights = <int8_t*>allocate(tables.memory, (keys.shape[0] + 1) * width)
    for i in range(keys.shape[0]):
        insert(&tables.view.features, Slot(keys[i], i + 1, 0, 0))
        memcpy(tables.view.weights + (i + 1) * width, &weights[i, 0], n_tags)
    tables.view.log_priors = <int16_t*>allocate(tables.memory, n_tags * sizeof(int16_t))
    memcpy(tables.view.log_priors, &log_priors[0], n_tags * sizeof(int16_t))
    return 0
