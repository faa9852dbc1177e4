# Extended grapheme clusters (Unicode Standard Annex 29), which no token splits.

from libc.stdint cimport uint8_t

from hmmfast.text.segmenter cimport _gaps as g


cdef inline bint is_mark(uint8_t kind) noexcept nogil:
    return kind in (g.MARK, g.ZERO_WIDTH_JOINER, g.LINKER)


cdef inline bint continues_syllable(uint8_t before, uint8_t kind) noexcept nogil:
    if before == g.HANGUL_L:
        return kind in (g.HANGUL_L, g.HANGUL_V, g.HANGUL_LV, g.HANGUL_LVT)
    if before in (g.HANGUL_V, g.HANGUL_LV):
        return kind in (g.HANGUL_V, g.HANGUL_T)
    return before in (g.HANGUL_T, g.HANGUL_LVT) and kind == g.HANGUL_T


cdef inline Py_ssize_t cluster_end(
    const uint8_t* kinds, Py_ssize_t start, Py_ssize_t n_chars
) noexcept nogil:
    cdef uint8_t base = kinds[start], before, kind
    cdef bint is_linked = base == g.LINKER, is_flag = False
    cdef Py_ssize_t at
    for at in range(start + 1, n_chars):
        before, kind = kinds[at - 1], kinds[at]
        if is_mark(kind):
            is_linked |= kind == g.LINKER
            continue
        if before == kind == g.REGIONAL_INDICATOR and not is_flag:
            is_flag = True
        elif not (
            (before == g.PREPEND and kind != g.SPACE)
            or (before == g.ZERO_WIDTH_JOINER and base == kind == g.PICTOGRAPH)
            or (is_linked and kind == g.CONSONANT)
            or continues_syllable(before, kind)
        ):
            return at
        base, is_linked = kind, False
    return n_chars


cdef inline void join_clusters(uint8_t* kinds, Py_ssize_t n_chars, uint8_t* gaps) noexcept nogil:
    """Join each cluster and give it all one kind, so that e with a combining accent is a letter."""
    cdef Py_ssize_t start = 0, end, at
    cdef uint8_t kind
    while start < n_chars:
        kind = kinds[start]
        # Whitespace is dropped, so a mark that follows it has to begin a token.
        end = start + 1 if kind == g.SPACE else cluster_end(kinds, start, n_chars)
        if kind == g.REGIONAL_INDICATOR:
            kind = g.PICTOGRAPH
        elif kind == g.CONSONANT or kind >= g.HANGUL_L:
            kind = g.UNCASED_LETTER
        elif kind & g.CLUSTERING:
            kind = g.PLAIN
        kinds[start] = kind
        for at in range(start + 1, end):
            kinds[at], gaps[at] = kind, g.JOIN
        start = end
