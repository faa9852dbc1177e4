"""The words that a tagger knows, and what it reads from the spelling of any word."""

cimport cython
from cpython.mem cimport PyMem_Free
from cpython.unicode cimport PyUnicode_AsUCS4Copy
from libc.stdint cimport uint16_t, uint32_t, uint64_t

from hmmfast.text.tagger._key_table cimport Slot, allocate_table, find_slot, insert, label_of, mix

from hmmfast.errors import InputError


# These read constant tables, so they need no GIL.
cdef extern from "Python.h" nogil:
    uint32_t to_lower "Py_UNICODE_TOLOWER"(uint32_t char_)
    uint32_t to_upper "Py_UNICODE_TOUPPER"(uint32_t char_)
    bint is_upper "Py_UNICODE_ISUPPER"(uint32_t char_)
    bint is_lower "Py_UNICODE_ISLOWER"(uint32_t char_)
    bint is_digit "Py_UNICODE_ISDECIMAL"(uint32_t char_)
    bint is_letter "Py_UNICODE_ISALPHA"(uint32_t char_)

# Saved models depend on the numbers below.
cdef enum Template:
    BIAS = 1
    SHAPE = 2
    LENGTH = 3
    SUFFIX = 4
    PREFIX = 5
    ENDING = 6
    CHARACTER = 7
    OTHER_CASE = 8
    STEM = 9
    STEM_AND_SUFFIX = 10
    TAIL = 11
    CAPITALISED_SUFFIX = 12

# Any other character is a class of its own, below these.
cdef enum CharClass:
    SYMBOL = 0x10FFFF
    UPPER = 0x110000
    LOWER = 0x110001
    DIGIT = 0x110002
    CASELESS = 0x110003

cdef enum:
    MAX_FORM = 32  # of a longer word, only the two ends are looked at

cdef struct SpeltWord:
    int length
    uint32_t chars[MAX_FORM]
    uint32_t lower[MAX_FORM]
    uint32_t classes[MAX_FORM]

FEATURES_PER_WORD = MAX_FEATURES


cdef uint32_t classify(uint32_t char_) noexcept nogil:
    if is_lower(char_):
        return LOWER
    if is_upper(char_):
        return UPPER
    if is_digit(char_):
        return DIGIT
    # The range holds the vowel signs of Indic and South-East Asian scripts, which aren't letters.
    return <uint32_t>CASELESS if is_letter(char_) or 0x900 <= char_ < 0x1100 else char_


# Filled once, on import.
cdef uint32_t latin_classes[0x100]
cdef uint32_t latin_lower[0x100]
for code in range(0x100):
    latin_classes[code], latin_lower[code] = classify(code), to_lower(code)


cdef inline void read_char(SpeltWord* form, int at, uint32_t char_) noexcept nogil:
    form.chars[at] = char_
    if char_ < 0x100:
        form.classes[at], form.lower[at] = latin_classes[char_], latin_lower[char_]
    elif 0x3400 <= char_ <= 0x9FFF:
        form.classes[at], form.lower[at] = CASELESS, char_
    else:
        form.classes[at], form.lower[at] = classify(char_), to_lower(char_)


cdef inline void read_word(
    SpeltWord* form, const uint16_t* folding, const uint32_t* chars, Py_ssize_t n_chars
) noexcept nogil:
    cdef Py_ssize_t i, skipped
    form.length = min(n_chars, MAX_FORM)
    read_char(form, 0, fold(folding, chars[0]))
    for i in range(1, form.length):
        skipped = 0 if i < MAX_FORM // 2 else n_chars - form.length
        read_char(form, i, fold(folding, chars[skipped + i]))


cdef inline uint64_t shape_of(const SpeltWord* form) noexcept nogil:
    cdef uint64_t shape = feature(SHAPE, form.classes[0])
    cdef int i, n_runs = 1
    for i in range(1, form.length):
        if form.classes[i] != form.classes[i - 1] and n_runs < 6:
            shape, n_runs = mix(shape, form.classes[i]), n_runs + 1
    return shape


cdef inline uint64_t feature(Template kind, uint64_t first=0, uint64_t second=0) noexcept nogil:
    return mix(mix(mix(0, kind), first), second)


cdef int spelling_features(SpeltWord* form, uint64_t* keys) noexcept nogil:
    cdef const uint32_t* lower = form.lower
    cdef uint32_t initial = form.classes[0]
    cdef uint64_t suffix = feature(SUFFIX), prefix = feature(PREFIX)
    cdef int i, n_chars = form.length, n_keys = 3
    keys[0] = shape_of(form)
    keys[1] = feature(LENGTH, max(initial, <uint32_t>SYMBOL), min(n_chars, 6))
    keys[2] = mix(feature(ENDING, initial, min(n_chars, 3)), lower[n_chars - 1])
    for i in range(min(n_chars, 5)):
        keys[n_keys] = suffix = mix(suffix, lower[n_chars - 1 - i])
        n_keys += 1
    for i in range(min(n_chars, 3)):
        keys[n_keys] = prefix = mix(prefix, lower[i])
        n_keys += 1
    if initial == UPPER and n_chars > 2:
        keys[n_keys] = feature(CAPITALISED_SUFFIX, form.chars[n_chars - 2], form.chars[n_chars - 1])
        n_keys += 1
    if initial == CASELESS:
        for i in range(min(n_chars, 4)):
            keys[n_keys] = feature(CHARACTER, lower[i])
            n_keys += 1
    return n_keys


cdef inline const Slot* find_word(
    Vocabulary vocabulary, const uint32_t* chars, int n_chars
) noexcept nogil:
    return find_slot(&vocabulary.table, word_key(&vocabulary.spelling, chars, n_chars))


cdef int case_features(Vocabulary vocabulary, SpeltWord* form, uint64_t* keys) noexcept nogil:
    """The tag of the word in lower case, or else with a capital."""
    cdef uint32_t first = form.lower[0]
    cdef uint64_t own = word_key(&vocabulary.spelling, form.chars, form.length)
    cdef const Slot* word
    cdef int has_capital
    for has_capital in range(2):
        form.lower[0] = to_upper(first) if has_capital else first
        word = find_word(vocabulary, form.lower, form.length)
        form.lower[0] = first
        if word.key and word.key != own:
            keys[0] = mix(feature(OTHER_CASE, has_capital, form.classes[0]), label_of(word))
            return 1
    return 0


cdef int stem_features(Vocabulary vocabulary, SpeltWord* form, uint64_t* keys) noexcept nogil:
    """The tag of the longest known word that this one extends by a short suffix."""
    cdef int n_cut, shortest = 1 if form.classes[0] == CASELESS else 3
    cdef const Slot* word
    for n_cut in range(1, min(3, form.length - shortest) + 1):
        word = find_word(vocabulary, form.lower, form.length - n_cut)
        if word.key:
            keys[0] = feature(STEM, n_cut, label_of(word))
            keys[1] = mix(
                feature(STEM_AND_SUFFIX, n_cut, label_of(word)), form.lower[form.length - 1]
            )
            return 2
    return 0


cdef int tail_features(Vocabulary vocabulary, SpeltWord* form, uint64_t* keys) noexcept nogil:
    """The tag of the longest known word that ends this one."""
    cdef const Slot* word
    cdef int n_cut
    for n_cut in range(1, min(form.length, 6)):
        word = find_word(vocabulary, form.lower + n_cut, form.length - n_cut)
        if word.key:
            keys[0] = feature(TAIL, label_of(word))
            return 1
    return 0


@cython.final
cdef class Vocabulary:
    """Words, given end to end in `text`, with their commonest tags and numbers of options.

    `folding` holds pairs of a character and the one to look up in its place.
    """

    def __cinit__(
        self,
        str text not None,
        const uint16_t[::1] lengths not None,
        const uint16_t[::1] labels not None,
        const uint16_t[::1] n_options not None,
        const uint16_t[::1] folding not None,
    ):
        cdef Py_ssize_t i, n_words = lengths.shape[0], start = 0
        cdef uint32_t first = 1  # the sentence boundary has option 0
        cdef uint64_t key
        if labels.shape[0] != n_words or n_options.shape[0] != n_words or folding.shape[0] % 2:
            raise InputError("the tables of words differ in length")
        for i in range(N_FOLDED):
            self.spelling.folding[i] = i
        for i in range(0, folding.shape[0], 2):
            self.spelling.folding[folding[i]] = folding[i + 1]
        self.spelling.has_long_words = len(text) > 4 * n_words
        self.memory = []
        allocate_table(&self.table, n_words, self.memory)
        cdef uint32_t* chars = <uint32_t*>PyUnicode_AsUCS4Copy(text)
        try:
            for i in range(n_words):
                if start + lengths[i] > len(text):
                    raise InputError("the words are longer than their text")
                key = word_key(&self.spelling, chars + start, lengths[i])
                insert(&self.table, Slot(key, first, n_options[i], labels[i]))
                start += lengths[i]
                first += n_options[i]
        finally:
            PyMem_Free(chars)

    cdef int features(
        self, const uint32_t* chars, Py_ssize_t n_chars, uint64_t* keys
    ) noexcept nogil:
        cdef SpeltWord form
        cdef int n_keys = 1
        keys[0] = feature(BIAS)
        if n_chars <= 0:
            return n_keys
        read_word(&form, self.spelling.folding, chars, n_chars)
        n_keys += spelling_features(&form, keys + n_keys)
        n_keys += stem_features(self, &form, keys + n_keys)
        if form.classes[0] == CASELESS:
            n_keys += tail_features(self, &form, keys + n_keys)
        elif UPPER <= form.classes[0] <= LOWER:
            n_keys += case_features(self, &form, keys + n_keys)
        return n_keys

    cdef void describe(
        self, const uint32_t* chars, Py_ssize_t n_chars, WordTraits* traits
    ) noexcept nogil:
        cdef SpeltWord form
        cdef uint64_t suffix = 1
        if n_chars <= 0:
            return
        read_word(&form, self.spelling.folding, chars, n_chars)
        cdef bint is_caseless = form.classes[0] == CASELESS
        cdef int i, last = form.length - 1
        for i in range(form.length):
            suffix = mix(suffix, form.lower[last - i])
            traits.ending = suffix if i < 3 - is_caseless else traits.ending
        traits.form = suffix
        traits.shape = mix(shape_of(&form), min(last, 4 if is_caseless else 1))
        traits.first, traits.last = mix(1, form.lower[0]), mix(1, form.lower[last])

    def write_features(self, list words not None, uint64_t[:, ::1] keys not None):
        """Write each word's feature keys at the start of its row of `keys`."""
        cdef Py_ssize_t i
        cdef uint32_t* chars
        if keys.shape[0] != len(words) or keys.shape[1] < MAX_FEATURES:
            raise InputError(f"expected a row of {FEATURES_PER_WORD} keys per word")
        for i, word in enumerate(words):
            chars = <uint32_t*>PyUnicode_AsUCS4Copy(<str?>word)
            self.features(chars, len(word), &keys[i, 0])
            PyMem_Free(chars)

    def __contains__(self, str word not None):
        cdef uint32_t* chars = <uint32_t*>PyUnicode_AsUCS4Copy(word)
        cdef uint64_t key = word_key(&self.spelling, chars, len(word))
        PyMem_Free(chars)
        return find_slot(&self.table, key).key != 0
