"""Extended grapheme clusters (Unicode Standard Annex 29), which no token splits."""

from libc.stdint cimport uint8_t

from hmmfast.text.segmenter.decoding cimport _steps as s


cdef inline bint is_mark(uint8_t kind) noexcept nogil:
    return kind in (s.MARK, s.ZERO_WIDTH_JOINER, s.LINKER)


cdef inline bint continues_syllable(uint8_t before, uint8_t kind) noexcept nogil:
    if before == s.HANGUL_L:
        return kind in (s.HANGUL_L, s.HANGUL_V, s.HANGUL_LV, s.HANGUL_LVT)
    if before in (s.HANGUL_V, s.HANGUL_LV):
        return kind in (s.HANGUL_V, s.HANGUL_T)
    return before in (s.HANGUL_T, s.HANGUL_LVT) and kind == s.HANGUL_T


cdef inline Py_ssize_t cluster_end(
    const uint8_t* kinds, Py_ssize_t start, Py_ssize_t n_chars
) noexcept nogil:
    cdef uint8_t base = kinds[start], before, kind
    cdef bint is_linked = base == s.LINKER, is_flag = False
    cdef Py_ssize_t at
    for at in range(start + 1, n_chars):
        before, kind = kinds[at - 1], kinds[at]
        if is_mark(kind):
            is_linked |= kind == s.LINKER
            continue
        if before == kind == s.REGIONAL_INDICATOR and not is_flag:
            is_flag = True
        elif not (
            (before == s.PREPEND and kind != s.SPACE)
            or (before == s.ZERO_WIDTH_JOINER and base == kind == s.PICTOGRAPH)
            or (is_linked and kind == s.CONSONANT)
            or continues_syllable(before, kind)
        ):
            return at
        base, is_linked = kind, False
    return n_chars


cdef inline void join_clusters(s.Steps steps, uint8_t stray_kind) noexcept nogil:
    """Join each cluster and give it all one kind, so that e with a combining accent is a letter.

    A cluster that opens with a mark gets `stray_kind`.
    """
    cdef Py_ssize_t start = 0, end, at
    cdef uint8_t kind
    while start < steps.n_chars:
        kind = steps.kinds[start]
        # Whitespace is dropped, so a mark that follows it has to begin a token.
        end = start + 1 if kind == s.SPACE else cluster_end(steps.kinds, start, steps.n_chars)
        if kind == s.REGIONAL_INDICATOR:
            kind = s.PICTOGRAPH
        elif kind == s.CONSONANT or kind >= s.HANGUL_L:
            kind = s.UNCASED_LETTER
        elif kind & s.CLUSTERING:
            kind = stray_kind
        steps.kinds[start] = kind
        for at in range(start + 1, end):
            steps.kinds[at], steps.classes[at], steps.gaps[at] = kind, s.IN_CLUSTER, s.JOIN
        start = end
