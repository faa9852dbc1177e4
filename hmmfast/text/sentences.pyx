"""Splitting Chinese and English text into sentences. docs/sentences.md lists the rules.

A stop is a run of marks such as 。！？ or a dot. Its tail is what belongs to the same sentence:
closing quotes and brackets, emoji, a note's number. Whether the sentence ends there is decided by
the few characters on each side.
"""

cimport cython
from libc.stdint cimport uint32_t
from libc.string cimport strstr

from hmmfast._native.buffer cimport reserve
from hmmfast._support.interrupts cimport must_stop
from hmmfast.text.cutting._cutter cimport Cutter, Workspace, is_space
from hmmfast.text.cutting._strings cimport Span


cdef enum:
    LONGEST_ASIDE = 60  # a bracket that stays open longer may never close
    LONGEST_ABBREVIATION = 8

cdef const char* ABBREVIATIONS = (
    b" mr mrs ms dr prof st jr sr mt rev hon gen gov sen rep capt lt sgt col messrs vs etc cf al"
    b" viz approx inc ltd co corp bros dept univ ave blvd rd fig figs eq eqs vol pp ed eds ch sec"
    b" ref tel ver sp spp var jan feb mar apr jun jul aug sep sept oct nov dec "
)

cdef struct SentenceReader:
    const uint32_t* chars
    Py_ssize_t n_chars
    Py_ssize_t start  # of the current sentence
    bint is_quoting   # whether this line has had an odd number of straight double quotes


@cython.final
cdef class SentenceCutter(Cutter):
    """Its tokens are the sentences, without the whitespace around them."""

    def __cinit__(self):
        self.takes_many = True

    cdef int cut(self, const uint32_t* chars, Py_ssize_t n_chars, Workspace* work) noexcept nogil:
        cdef SentenceReader text = SentenceReader(chars, n_chars, 0, False)
        cdef Py_ssize_t end
        cdef Span* spans
        work.n_tokens = 0
        while True:
            while text.start < n_chars and is_space(chars[text.start]):
                text.is_quoting &= not is_line_break(chars[text.start])
                text.start += 1
            if text.start == n_chars:
                return 0
            end = sentence_end(&text)
            while is_space(chars[end - 1]):
                end -= 1
            spans = <Span*>reserve(&work.spans, (work.n_tokens + 1) * sizeof(Span))
            if spans == NULL or must_stop(&work.unchecked, end - text.start):
                return -1
            spans[work.n_tokens] = Span(text.start, end)
            work.n_tokens += 1
            text.start = end


cdef SentenceCutter CUTTER = SentenceCutter()


def sentences(text):
    """The sentences of `text`, without the whitespace around them."""
    return CUTTER.words(text)


cdef Py_ssize_t sentence_end(SentenceReader* text) noexcept nogil:
    cdef Py_ssize_t stop, stop_end, at = text.start
    cdef Py_UCS4 char_
    while True:
        while at < text.n_chars and is_han(text.chars[at]):
            at += 1
        char_ = char_at(text, at)
        if is_line_break(char_):
            return at
        if not is_stop(char_):
            text.is_quoting ^= char_ == '"'
            at = after_aside(text, at) if char_ in "《〈（(" else at + 1
            continue
        stop = at
        while is_stop(char_at(text, at)):
            at += 1
        stop_end, at = at, after_tail(text, at)
        if stop > text.start and ends_sentence(text, stop, stop_end, at):
            return at


cdef Py_ssize_t after_aside(const SentenceReader* text, Py_ssize_t opening) noexcept nogil:
    """Where to read on from an opening bracket: no stop in a title or a short aside counts."""
    cdef Py_UCS4 char_, bracket = text.chars[opening]
    cdef bint is_title = bracket in "《〈"
    cdef Py_ssize_t at
    if is_title or opening > text.start:
        for at in range(opening + 1, opening + LONGEST_ASIDE):
            char_ = char_at(text, at)
            if is_line_break(char_) or char_ == '"':
                break
            if char_ in "》〉" if is_title else char_ in "）)":
                return at - (char_at(text, at - 1) == "。" and not is_title)
    return opening + 1


cdef Py_ssize_t after_tail(SentenceReader* text, Py_ssize_t at) noexcept nogil:
    cdef Py_ssize_t end
    cdef Py_UCS4 char_
    while True:
        char_, end = char_at(text, at), after_spaces(text, at)
        if is_closing(char_at(text, end)) or char_at(text, end) in "。！？":
            at = end + 1
        elif char_ == '"' and (text.is_quoting or is_space(char_at(text, at + 1))):
            at, text.is_quoting = at + 1, False
        elif char_ == "'" and is_space(char_at(text, at + 1)):
            at += 1
        elif char_ in "~～!?" or is_emoji(char_):
            at += 1
        elif char_ == "[" and is_digit(char_at(text, at + 1)):
            end = at + 1
            while is_digit(char_at(text, end)):
                end += 1
            if char_at(text, end) != "]":
                return at
            at = end + 1
        else:
            return at


cdef bint ends_sentence(
    const SentenceReader* text, Py_ssize_t stop, Py_ssize_t stop_end, Py_ssize_t tail_end
) noexcept nogil:
    cdef Py_ssize_t at, following = after_spaces(text, tail_end)
    cdef Py_UCS4 mark = text.chars[stop], before = text.chars[stop - 1]
    cdef Py_UCS4 after = char_at(text, following)
    cdef bint has_tail = tail_end > stop_end, is_spaced = following > tail_end, is_modifier
    if mark != "。" and (after in "，、；：,;:." or after in "—-" and not is_spaced):
        return False
    for at in range(stop, tail_end):
        if mark in ".．…" and char_at(text, at) in "。｡！？!?":  # the stronger mark decides
            mark = text.chars[at]
    if mark in "。｡":
        return has_tail or stop_end > stop + 1 or not is_mistyped_dot(text, stop)
    if mark in "！？!?":
        if has_tail:  # as in “加油！”的口号, or "Go!" he said
            is_modifier = after == "的" and char_at(text, following + 1) != "确"
            return not (is_modifier or is_spaced and is_lower(after))
        # As in a link, or a != b.
        return mark in "！？" or is_spaced or not (before <= "~" and " " < after <= "~")
    if mark == "…" or stop_end > stop + 1:  # an ellipsis is as often a pause
        return (has_tail or is_spaced) and not (is_lower(after) or after in "的等")
    if is_lower(after) or not (has_tail or is_spaced or is_han(after) or is_han(before)):
        return False
    if is_digit(before):
        return not is_item_number(text, stop, is_han(after))
    if is_letter(before):
        return not is_abbreviation(text, stop, after)
    return not is_item_number(text, stop, False) and (is_spaced or not is_letter(after))


cdef bint is_mistyped_dot(const SentenceReader* text, Py_ssize_t stop) noexcept nogil:
    """Input methods turn the dots of 3.5 and of an item's 1. into 。"""
    if not is_digit(text.chars[stop - 1]):
        return False
    if is_digit(char_at(text, stop + 1)):
        return char_at(text, stop + 2) not in "、.．。）)" and not is_digit(char_at(text, stop + 3))
    return stop - text.start <= 2 and is_digit(text.chars[text.start])


cdef bint is_item_number(
    const SentenceReader* text, Py_ssize_t dot, bint is_before_han
) noexcept nogil:
    """Whether the dot follows the 1, 2.3 or 四 that numbers an item of a list."""
    cdef Py_ssize_t at = dot
    while at > max(text.start, dot - 6) and (
        is_digit(text.chars[at - 1]) or char_at(text, at - 1) in ".一二三四五六七八九十"
    ):
        at -= 1
    if at == dot or is_before_han and dot - at <= 2:
        return at < dot
    at -= at > text.start and text.chars[at - 1] == " "
    return at == text.start or char_at(text, at - 1) in "：；，:;"


cdef bint is_abbreviation(const SentenceReader* text, Py_ssize_t dot, Py_UCS4 after) noexcept nogil:
    cdef char word[LONGEST_ABBREVIATION + 3]
    cdef Py_ssize_t i, length = 0
    while length < LONGEST_ABBREVIATION and is_letter(char_at(text, dot - length - 1)):
        length += 1
    cdef Py_UCS4 before = char_at(text, dot - length - 1)
    if before in "'’" or is_digit(before):  # as in don't, or 5G
        return False
    if length == 1:  # an initial, or the end of e.g. or Ph.D.
        return True
    word[0] = word[length + 1] = c" "
    word[length + 2] = 0
    for i in range(length):
        word[i + 1] = text.chars[dot - length + i] | 0x20
    if strstr(b" no nos art ", word):
        return is_digit(after)
    return before != "." and strstr(ABBREVIATIONS, word) != NULL


cdef inline Py_UCS4 char_at(const SentenceReader* text, Py_ssize_t at) noexcept nogil:
    """A line feed outside the text."""
    return text.chars[at] if <size_t>at < <size_t>text.n_chars else 10


cdef inline Py_ssize_t after_spaces(const SentenceReader* text, Py_ssize_t at) noexcept nogil:
    while is_space(char_at(text, at)) and not is_line_break(char_at(text, at)):
        at += 1
    return at


cdef inline bint is_line_break(Py_UCS4 char_) noexcept nogil:
    return char_ in "\n\r\v\f\x85\u2028\u2029"


cdef inline bint is_stop(Py_UCS4 char_) noexcept nogil:
    return char_ in "。｡！？!?.．…"


cdef inline bint is_closing(Py_UCS4 char_) noexcept nogil:
    return char_ in "”’」』｣〞»）】》〉〕］)]"


cdef inline bint is_emoji(uint32_t char_) noexcept nogil:
    return 0x1F000 <= char_ <= 0x1FAFF or 0x2639 <= char_ <= 0x2764 or char_ in (0x200D, 0xFE0F)


cdef inline bint is_han(uint32_t char_) noexcept nogil:
    return 0x3400 <= char_ <= 0x9FFF


cdef inline bint is_digit(Py_UCS4 char_) noexcept nogil:
    return "0" <= char_ <= "9" or "０" <= char_ <= "９"


cdef inline bint is_lower(Py_UCS4 char_) noexcept nogil:
    return "a" <= char_ <= "z"


cdef inline bint is_letter(Py_UCS4 char_) noexcept nogil:
    return is_lower(char_) or "A" <= char_ <= "Z"
