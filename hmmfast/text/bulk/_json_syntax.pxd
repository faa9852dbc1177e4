# JSON as Python's `json` reads it, NaN and Infinity included, checked without building anything.
# Each `skip_` function takes the start of a value and returns its end, or NULL if it is invalid.

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcmp, memcpy, strlen

from hmmfast.text.bulk._bytes cimport find_ascii, put_utf8


cdef enum:
    MAX_JSON_DEPTH = 1024

cdef struct JsonParser:
    const uint8_t* end
    uint8_t* spare    # where a key can be unescaped
    int depth
    bint has_escapes  # the last string had some
    bint is_at_end    # the parser has looked past `end`

# A search of one object for a path such as `meta.note`, or for its first part.
cdef struct KeySearch:
    const uint8_t* path
    Py_ssize_t path_size
    Py_ssize_t key_size  # of the longest key that matches so far; -1 if none has
    const uint8_t* value
    const uint8_t* value_end
    bint has_escapes


cdef inline uint8_t peek(JsonParser* parser, const uint8_t* at) noexcept nogil:
    if at < parser.end:
        return at[0]
    parser.is_at_end = True
    return 0


cdef inline const uint8_t* skip_spaces(JsonParser* parser, const uint8_t* at) noexcept nogil:
    while peek(parser, at) in b" \t\r\n":
        at += 1
    return at


cdef inline const uint8_t* _skip_digits(JsonParser* parser, const uint8_t* at) noexcept nogil:
    cdef const uint8_t* start = at
    while <uint8_t>(peek(parser, at) - c"0") < 10:
        at += 1
    return at if at > start else NULL


cdef inline const uint8_t* _skip_word(
    JsonParser* parser, const uint8_t* at, const char* word
) noexcept nogil:
    cdef Py_ssize_t size = strlen(word)
    return at + size if parser.end - at >= size and not memcmp(at, word, size) else NULL


cdef inline const uint8_t* _skip_number(JsonParser* parser, const uint8_t* at) noexcept nogil:
    at += peek(parser, at) == c"-"
    if peek(parser, at) == c"I":
        return _skip_word(parser, at, b"Infinity")
    at = at + 1 if peek(parser, at) == c"0" else _skip_digits(parser, at)
    if at != NULL and peek(parser, at) == c".":
        at = _skip_digits(parser, at + 1)
    if at != NULL and peek(parser, at) in b"eE":
        at = _skip_digits(parser, at + 1 + (peek(parser, at + 1) in b"+-"))
    return at


cdef inline bint _are_hex_digits(const uint8_t* at) noexcept nogil:
    """Tests four bytes at once: adding 0x80 - n sets the top bit of an ASCII byte of n or more."""
    cdef uint32_t four, ones = 0x01010101
    memcpy(&four, at, 4)
    cdef uint32_t lower = four | 0x20 * ones
    cdef uint32_t is_digit = (four + (0x80 - c"0") * ones) & ~(four + (0x7F - c"9") * ones)
    cdef uint32_t is_letter = (lower + (0x80 - c"a") * ones) & ~(lower + (0x7F - c"f") * ones)
    return (is_digit | is_letter) & ~four & 0x80 * ones == 0x80 * ones


cdef inline uint32_t _hex_value(const uint8_t* at) noexcept nogil:
    """Of four digits. Letters have bit 6 set, and count 9 more than their low four bits."""
    cdef uint32_t four = <uint32_t>at[0] << 24 | at[1] << 16 | at[2] << 8 | at[3]
    cdef uint32_t digits = (four & 0x0F0F0F0FU) + 9 * (four >> 6 & 0x01010101U)
    digits |= digits >> 4
    return digits >> 8 & 0xFF00 | digits & 0xFF


cdef inline uint8_t _unescaped(uint8_t letter) noexcept nogil:
    """What a backslash and this letter stand for; 0 if nothing."""
    if letter in b'"\\/':
        return letter
    return (
        c"\n" if letter == c"n" else c"\t" if letter == c"t" else c"\r" if letter == c"r"
        else c"\b" if letter == c"b" else c"\f" if letter == c"f" else 0
    )


cdef inline const uint8_t* _skip_string(JsonParser* parser, const uint8_t* at) noexcept nogil:
    cdef const uint8_t* end = parser.end
    parser.has_escapes = False
    at += 1
    while True:
        at = find_ascii(at, end, c'"', c"\\", 0x20)
        if peek(parser, at) != c"\\":
            return at + 1 if peek(parser, at) == c'"' else NULL
        parser.has_escapes = True
        while at < end and at[0] == c"\\":
            if end - at >= 6 and at[1] == c"u" and _are_hex_digits(at + 2):
                at += 6
            elif _unescaped(peek(parser, at + 1)):
                at += 2
            else:
                return NULL


cdef inline uint8_t* unescape(const uint8_t* at, const uint8_t* end, uint8_t* out) noexcept nogil:
    """Write the inside of a valid string as UTF-8; NULL if it has half of a surrogate pair."""
    cdef uint32_t char_, low
    while at < end:
        if at[0] != c"\\":
            out[0] = at[0]
            out, at = out + 1, at + 1
        elif at[1] != c"u":
            out[0] = _unescaped(at[1])
            out, at = out + 1, at + 2
        else:
            char_, at = _hex_value(at + 2), at + 6
            if char_ >> 11 == 0xD800 >> 11:
                if char_ >= 0xDC00 or end - at < 6 or at[0] != c"\\" or at[1] != c"u":
                    return NULL
                low, at = _hex_value(at + 2) - 0xDC00, at + 6
                if low >= 0x400:
                    return NULL
                char_ = 0x10000 + (char_ - 0xD800 << 10) + low
            out = put_utf8(out, char_)
    return out


cdef inline const uint8_t* _skip_member(
    JsonParser* parser, const uint8_t* at, KeySearch* searches, Py_ssize_t n_searches
) noexcept nogil:
    if peek(parser, at) != c'"':
        return NULL
    cdef const uint8_t* key = at + 1
    cdef bint key_has_escapes
    at = _skip_string(parser, at)
    if at == NULL:
        return NULL
    cdef const uint8_t* key_end = at - 1
    key_has_escapes, at = parser.has_escapes, skip_spaces(parser, at)
    if peek(parser, at) != c":":
        return NULL
    cdef const uint8_t* value = skip_spaces(parser, at + 1)
    at = skip_value(parser, value, NULL, 0)
    if n_searches and key_has_escapes:
        key, key_end = parser.spare, unescape(key, key_end, parser.spare)
    if at == NULL or key_end == NULL:
        return at

    cdef Py_ssize_t i, size = key_end - key
    cdef KeySearch* search
    for i in range(n_searches):
        search = searches + i
        # Of equal keys the last counts, as in Python.
        if (
            search.key_size <= size <= search.path_size
            and (size == search.path_size or search.path[size] == c".")
            and not memcmp(key, search.path, size)
        ):
            search.key_size, search.has_escapes = size, parser.has_escapes
            search.value, search.value_end = value, at
    return at


cdef inline const uint8_t* skip_value(
    JsonParser* parser, const uint8_t* at, KeySearch* searches, Py_ssize_t n_searches
) noexcept nogil:
    """If the value is an object, its keys are offered to `searches`."""
    cdef uint8_t first = peek(parser, at), last = c"}" if first == c"{" else c"]"
    if first == c'"':
        return _skip_string(parser, at)
    if first == c"t":
        return _skip_word(parser, at, b"true")
    if first == c"f":
        return _skip_word(parser, at, b"false")
    if first == c"n":
        return _skip_word(parser, at, b"null")
    if first == c"N":
        return _skip_word(parser, at, b"NaN")
    if first != c"{" and first != c"[":
        return _skip_number(parser, at)

    parser.depth += 1
    at = skip_spaces(parser, at + 1)
    if peek(parser, at) != last:
        while parser.depth <= MAX_JSON_DEPTH:
            if first == c"{":
                at = _skip_member(parser, at, searches, n_searches)
            else:
                at = skip_value(parser, at, NULL, 0)
            if at == NULL:
                return NULL
            at = skip_spaces(parser, at)
            if peek(parser, at) != c",":
                break
            at = skip_spaces(parser, at + 1)
    parser.depth -= 1
    return at + 1 if peek(parser, at) == last else NULL
