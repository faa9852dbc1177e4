"""The loop over a word list's lines.

Nearly every line is letters and digits, then perhaps a count and a usual tag in either order. Those
are read here just as `word_grammar.py` would read them, but many times as fast.
"""

from cpython.unicode cimport Py_UNICODE_ISALNUM, Py_UNICODE_ISALPHA

cdef dict USUAL_TAGS = {
    tag: tag
    for tag in [
        *"abcdefghijklmnopqrstuvwxyz",
        *"ad ag an df dg eng mg mq ng nr nrfg nrt ns nt nw nx nz rg rr rz tg".split(),
        *"ud ug uj ul uv uz vd vg vi vn vq yg zg".split(),
    ]
}


def read_columns(lines, read_other_line):
    """The words, counts and tags of some numbered lines, as three lists.

    `read_other_line(number, line)` gives the (word, count, tag) entries of any other line.
    """
    cdef list words = [], counts = [], tags = []
    cdef str line
    for number, line in lines:
        if line and not add_plain_line(line, words, counts, tags):
            for word, count, tag in read_other_line(number, line):
                words.append(word)
                counts.append(count)
                tags.append(tag)
    return words, counts, tags


cdef bint add_plain_line(str line, list words, list counts, list tags) except -1:
    cdef Py_ssize_t start, at = 0, end = len(line)
    cdef long long number
    cdef Py_UCS4 separator = 0
    if end > 100 or not Py_UNICODE_ISALPHA(line[0]):
        return False
    while at < end and Py_UNICODE_ISALNUM(line[at]):
        at += 1
    word, count, tag = line[:at], None, None
    if at + 2 < end and line[at] == " " and line[at + 1] == "\t" and line[at + 2] == " ":
        at += 2  # as in the THUOCL lists
    while at < end:
        separator = separator or line[at]
        if line[at] != separator or separator not in " \t,":
            return False
        start = at = at + 1
        number = 0
        while at < min(end, start + 15) and "0" <= line[at] <= "9":
            number = 10 * number + (<int>line[at] - ord("0"))
            at += 1
        if at > start and count is None:
            count = number
            continue
        while at < end and "a" <= line[at] <= "z":
            at += 1
        if tag is not None or (tag := USUAL_TAGS.get(line[start:at])) is None:
            return False
    words.append(word)
    counts.append(count)
    tags.append(tag)
    return True
