"""The rules of models that were saved in format 1, whose tokens must stay exactly as they were.

They keep links, addresses, words in alphabets, numbers and emoji whole. Later models store their
rules as data: see rules.py.
"""

from libc.stdint cimport uint8_t, uint32_t

from hmmfast.text.segmenter.decoding._steps cimport (
    CUT, DIGIT, FORCED, FREE, IN_RUN, JOIN, LETTER, PICTOGRAPH, PLAIN, SPACE, UNCASED_LETTER, Steps,
    next_of_kind,
)


cdef struct Reading:
    const uint32_t* chars
    const uint8_t* kinds
    Py_ssize_t n_chars


cdef inline void settle(uint8_t* gaps, Py_ssize_t at, uint8_t gap) noexcept nogil:
    """Set a gap, unless something that takes precedence has."""
    gaps[at] = gap if gaps[at] in (FREE, IN_RUN) else gaps[at]


cdef inline Py_UCS4 char_at(const Reading* text, Py_ssize_t at) noexcept nogil:
    return text.chars[at] if at < text.n_chars else 0


cdef inline bint is_ascii_alphanumeric(Py_UCS4 char_) noexcept nogil:
    return "a" <= char_ <= "z" or "0" <= char_ <= "9" or "A" <= char_ <= "Z"


cdef inline bint is_name_char(Py_UCS4 char_) noexcept nogil:
    return is_ascii_alphanumeric(char_) or char_ in ".-_+"


cdef inline Py_ssize_t name_end(const Reading* text, Py_ssize_t at) noexcept nogil:
    """Where a run ends that could be a scheme, a host or a mailbox."""
    while is_name_char(char_at(text, at)):
        at += 1
    return at


cdef inline Py_ssize_t url_end(const Reading* text, Py_ssize_t at) noexcept nogil:
    """Where a URL ends, without the sentence's own punctuation or closing bracket."""
    cdef Py_ssize_t end = at, n_open = 0
    cdef Py_UCS4 char_ = char_at(text, at)
    while " " < char_ <= "~" and char_ not in '<>"':
        n_open += (char_ in "([{") - (char_ in ")]}")
        if n_open < 0:
            break
        at += 1
        if char_ not in ".,;:!?'([{":
            end = at
        char_ = char_at(text, at)
    return end


cdef inline Py_ssize_t link_end(
    const Reading* text, Py_ssize_t start, Py_ssize_t at
) noexcept nogil:
    """The end of the URL or e-mail address that opens with the name from `start` to `at`, or 0."""
    cdef Py_ssize_t end, dot
    if char_at(text, at) == ":" and char_at(text, at + 1) == char_at(text, at + 2) == "/":
        return url_end(text, at + 3)
    if at - start > 4 and char_at(text, start + 3) == "." and char_at(text, start) in "wW":
        if text.chars[start] == text.chars[start + 1] == text.chars[start + 2]:
            return url_end(text, start)
    if char_at(text, at) == "@":
        end = name_end(text, at + 1)
        while end > at + 1 and not is_ascii_alphanumeric(char_at(text, end - 1)):
            end -= 1
        for dot in range(at + 2, end):
            if char_at(text, dot) == ".":
                return end
    return 0


cdef inline bint may_be_link(const Reading* text, Py_ssize_t run_end) noexcept nogil:
    """Whether a link may open with the letters and digits before `run_end`."""
    return is_name_char(char_at(text, run_end)) or char_at(text, run_end) in ":@"


cdef inline bint connects(const Reading* text, Py_ssize_t at) noexcept nogil:
    """Whether the punctuation at `at`, between letters or digits, is part of the word."""
    cdef Py_UCS4 char_ = char_at(text, at)
    cdef const uint8_t* after = text.kinds + at + 1
    if (text.kinds[at - 1] | after[0]) & LETTER:
        return char_ in "-_.&'’"
    if char_ == ",":
        return after[1] == after[2] == DIGIT and after[3] != DIGIT
    return char_ in ".．:∶"


cdef inline Py_ssize_t join_run(
    const uint8_t* kinds, Py_ssize_t at, uint8_t* gaps, uint8_t* seen
) noexcept nogil:
    """Join the letters and digits from `at` on, and return their end. `seen` gathers the kinds."""
    seen[0] |= kinds[at]
    while kinds[at + 1] & (LETTER | DIGIT):
        at += 1
        seen[0] |= kinds[at]
        settle(gaps, at, JOIN)
    return at + 1


cdef inline Py_ssize_t word_end(
    const Reading* text, Py_ssize_t at, uint8_t* gaps, uint8_t* seen
) noexcept nogil:
    """Where the word ends whose first run ends at `at`."""
    while text.kinds[at + 1] & (LETTER | DIGIT) and connects(text, at):
        at = join_run(text.kinds, at + 1, gaps, seen)
    return at + (text.kinds[at - 1] == DIGIT and char_at(text, at) in "%％‰")


cdef inline void apply_format1_rules(
    const uint32_t* chars, Steps steps, bint has_forced_words
) noexcept nogil:
    cdef uint8_t* kinds = steps.kinds
    cdef uint8_t* gaps = steps.gaps
    cdef Py_ssize_t t, n_chars = steps.n_chars
    for t in range(n_chars if has_forced_words else 0):
        kinds[t] = PLAIN if steps.classes[t] == FORCED else kinds[t]
    cdef Reading text = Reading(chars, kinds, n_chars)
    cdef Py_ssize_t start = next_of_kind(kinds, 0xFF, 0, n_chars), joined, end, at
    cdef Py_ssize_t searched = 0  # no link starts before this, so that no name is read twice
    cdef bint stands_alone
    cdef uint8_t seen
    while start < n_chars:
        joined, end, stands_alone = start + 1, start + 1, kinds[start] != SPACE
        if kinds[start] == PICTOGRAPH:
            while gaps[end] == JOIN:
                end += 1
        elif kinds[start] == UNCASED_LETTER:
            while kinds[end] == UNCASED_LETTER:
                end += 1
        elif kinds[start] & (LETTER | DIGIT):
            # Most words are one run, and each further loop over it would mispredict its end.
            seen, end = 0, 0
            joined = join_run(kinds, start, gaps, &seen)
            if start >= searched and chars[start] < 0x80 and may_be_link(&text, joined):
                searched = name_end(&text, start)
                end = link_end(&text, start, searched)
            if not end:
                end = word_end(&text, joined, gaps, &seen)
                # The model may attach a number or a lone letter to its neighbours: 1998年, T恤.
                stands_alone = seen & LETTER and end - start > 1
        for at in range(joined, end):
            settle(gaps, at, JOIN)
        if stands_alone:
            settle(gaps, start, CUT)
            settle(gaps, end, CUT)
        start = next_of_kind(kinds, 0xFF, end + (kinds[end] == SPACE), n_chars)
