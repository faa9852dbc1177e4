"""Finds the wanted fields of JSON objects without the GIL."""

cimport cython
from libc.stdint cimport uint8_t
from libc.stdlib cimport free
from libc.string cimport memchr, memcmp

from hmmfast._native.buffer cimport Buffer, reserve
from hmmfast.text.bulk._columns cimport LIST_END, LIST_START, Cell, Column, ParsedRecords
from hmmfast.text.bulk._json_syntax cimport (
    JsonParser,
    KeySearch,
    peek,
    skip_spaces,
    skip_value,
    unescape,
)


@cython.final
cdef class JsonObjects(ParsedRecords):
    """The texts at `paths` in each of `objects`, which lie in `data`.

    An object that has one of the keys `taken` is bad. A fault is `(row, path, rest, value)`: on
    the way along `paths[path]`, with `rest` still to go, `value` was of no use. If the record is
    bad as a whole, `path` is -1. Blank rows are faults too.
    """

    cdef JsonParser parser
    cdef Buffer searches  # KeySearch per path, then per taken key
    cdef Py_ssize_t n_paths, n_searches
    cdef bint takes_lists
    cdef KeySearch dead_end

    def __cinit__(self, data, Column objects not None, list paths, list taken, bint takes_lists):
        self.n_paths, self.n_searches = len(paths), len(paths) + len(taken)
        self.takes_lists = takes_lists
        cdef KeySearch* searches = <KeySearch*>reserve(
            &self.searches, self.n_searches * sizeof(KeySearch)
        )
        if searches == NULL:
            raise MemoryError
        cdef Py_ssize_t i, row, n_texts, n_marks, path
        for i, key in enumerate(paths + taken):
            searches[i].path, searches[i].path_size = <bytes?>key, len(key)
        with nogil:
            for row in range(objects.n_cells):
                n_texts, n_marks, path = self.texts.n_cells, self.texts.n_marks, -1
                if not self.read((<Cell*>objects.cells.data)[row], &path):
                    self.texts.n_cells, self.texts.n_marks = n_texts, n_marks
                    self.note_fault(row, path)

    def __dealloc__(self):
        free(self.searches.data)

    cdef int note_fault(self, Py_ssize_t row, Py_ssize_t path) except -1 with gil:
        cdef KeySearch at = self.dead_end
        if path < 0:
            self.faults.append((row, path, b"", b""))
        else:
            self.faults.append(
                (row, path, at.path[:max(at.path_size, 0)], at.value[:at.value_end - at.value])
            )
        return 0

    cdef int read(self, Cell record, Py_ssize_t* failed_path) except -1 nogil:
        """Add one record, and return whether it is good."""
        cdef KeySearch* searches = <KeySearch*>self.searches.data
        cdef JsonParser* parser = &self.parser
        cdef Py_ssize_t i
        # Files that were joined end to end have a byte-order mark on later lines too.
        if record.size >= 3 and not memcmp(record.data, b"\xef\xbb\xbf", 3):
            record.data, record.size = record.data + 3, record.size - 3
        parser[0] = JsonParser(record.data + record.size, self.spare, 0, False, False)
        cdef const uint8_t* start = skip_spaces(parser, record.data)
        if peek(parser, start) != c"{" or not self.has_utf8(start, parser.end):
            return False
        for i in range(self.n_searches):
            searches[i].key_size = -1
        cdef const uint8_t* end = skip_value(parser, start, searches, self.n_searches)
        if end == NULL or skip_spaces(parser, end) != parser.end:
            return False
        for i in range(self.n_paths):
            if not self.follow(searches[i], start, end):
                failed_path[0] = i
                return False
        for i in range(self.n_paths, self.n_searches):
            if searches[i].key_size == searches[i].path_size:
                return False

        cdef const uint8_t* brace = end - 1
        end = brace
        while (end - 1)[0] <= c" ":
            end -= 1
        # Where the brace has a line to itself, new fields go on the line before.
        if end == brace or memchr(end, c"\n", brace - end) == NULL:
            end = brace
        self.heads.add(record.data, end - record.data)
        return True

    cdef int follow(
        self, KeySearch search, const uint8_t* start, const uint8_t* end
    ) except -1 nogil:
        """Go on from a search of the object that lies from `start` to `end`."""
        if search.key_size < 0:
            search.value, search.value_end = start, end
            self.dead_end = search
            return False
        search.path += min(search.key_size + 1, search.path_size)
        search.path_size -= search.key_size + 1  # -1 at the path's end
        return self.add_value(search)

    cdef int add_value(self, KeySearch found) except -1 nogil:
        """Add the texts that the rest of the path leads to, and return whether there are such."""
        cdef const uint8_t* start = found.value
        cdef const uint8_t* end = found.value_end
        cdef uint8_t* unescaped_end
        if start[0] == c"n":
            self.texts.add_null()
            return True
        if start[0] == c"[" and self.takes_lists:
            return self.add_list(found)
        if start[0] == c"{" and found.path_size >= 0:
            found.key_size, self.parser.spare = -1, self.spare
            skip_value(&self.parser, start, &found, 1)
            return self.follow(found, start, end)
        if start[0] == c'"' and found.path_size < 0:
            if not found.has_escapes:
                self.texts.add(start + 1, end - start - 2)
                return True
            unescaped_end = unescape(start + 1, end - 1, self.spare)
            if unescaped_end != NULL:
                self.texts.add(self.spare, unescaped_end - self.spare)
                self.spare = unescaped_end
                return True
        self.dead_end = found
        return False

    cdef int add_list(self, KeySearch found) except -1 nogil:
        cdef const uint8_t* at = skip_spaces(&self.parser, found.value + 1)
        self.texts.add_mark(LIST_START)
        while at[0] != c"]":
            found.value, found.value_end = at, skip_value(&self.parser, at, NULL, 0)
            found.has_escapes = self.parser.has_escapes
            if not self.add_value(found):
                return False
            at = skip_spaces(&self.parser, found.value_end)
            at = skip_spaces(&self.parser, at + (at[0] == c","))
        self.texts.add_mark(LIST_END)
        return True


def split_array(data, Py_ssize_t start, Py_ssize_t most):
    """About `most` bytes of an array's items. `data[start]` is the "[" or "," before the first.

    Returns the items, the position of the "," or "]" after them, and whether what follows that is
    invalid, as opposed to cut short or not yet looked at.
    """
    cdef Column items = Column()
    cdef Py_ssize_t size
    cdef const uint8_t* first = items.hold(data, &size)
    if not 0 <= start < size:
        raise IndexError(start)
    cdef JsonParser parser = JsonParser(first + size, NULL, 0, False, False)
    cdef const uint8_t* at = first + start
    cdef const uint8_t* end = skip_spaces(&parser, at + 1)
    cdef bint is_invalid = False
    if at[0] == c"[" and peek(&parser, end) == c"]":
        return items, end - first, False
    with nogil:
        while at[0] != c"]" and at - first - start < most:
            end = skip_value(&parser, skip_spaces(&parser, at + 1), NULL, 0)
            if end == NULL or peek(&parser, skip_spaces(&parser, end)) not in b",]":
                is_invalid = not parser.is_at_end
                break
            items.add(at + 1, end - at - 1)
            at = skip_spaces(&parser, end)
    return items, at - first, is_invalid
