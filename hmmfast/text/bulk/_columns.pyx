"""Many texts at once: lines of a file, strings, or the buffers of an Arrow array."""

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport free
from libc.string cimport memchr

from hmmfast._native.buffer cimport reserve
from hmmfast.text.bulk._bytes cimport is_utf8
from hmmfast.text.cutting._cutter cimport MAX_TEXT_LENGTH

from hmmfast.errors import InputError


# Arrow's string view. Up to 12 bytes are stored in place, from `prefix` on.
cdef struct ArrowStringView:
    int32_t size
    int32_t prefix
    int32_t buffer
    int32_t offset

cdef enum:
    MAX_INLINE_SIZE = 12

DAMAGED_ARRAY = "the Arrow array is damaged: a string lies outside its buffers"


def count_line_feeds(const uint8_t[::1] data not None):
    """As `bytes.count`, but several times faster."""
    cdef Py_ssize_t first, at, total = 0
    cdef uint8_t in_stretch  # as narrow as the data, so that the inner loop becomes vector code
    for first in range(0, len(data), 240):
        in_stretch = 0
        for at in range(first, min(first + 240, data.shape[0])):
            in_stretch += data[at] == c"\n"
        total += in_stretch
    return total


@cython.final
cdef class Column:
    """Texts that stay where they are in memory. Some may be null."""

    def __cinit__(self):
        self.owners = []
        self.invalid_rows = []

    def __dealloc__(self):
        free(self.cells.data)
        free(self.outline.data)

    def __len__(self):
        return self.n_cells

    def __getitem__(self, Py_ssize_t row):
        """The bytes of a line or an Arrow string."""
        if not 0 <= row < self.n_cells:
            raise IndexError(row)
        cdef Cell cell = (<Cell*>self.cells.data)[row]
        return PyBytes_FromStringAndSize(<const char*>cell.data, cell.size)

    def reordered(self, rows):
        cdef Column result = Column()
        cdef Py_ssize_t row
        result.owners.append(self)
        for row in rows:
            if not 0 <= row < self.n_cells:
                raise IndexError(row)
            result.add_cell((<Cell*>self.cells.data)[row])
        return result

    cdef const uint8_t* hold(self, source, Py_ssize_t* size) except? NULL:
        """Keep a buffer alive and in place, and return its address and size."""
        cdef Py_buffer view
        self.owners.append(memoryview(b"" if source is None else source))
        PyObject_GetBuffer(self.owners[len(self.owners) - 1], &view, PyBUF_SIMPLE)
        size[0] = view.len
        cdef const uint8_t* data = <const uint8_t*>view.buf
        PyBuffer_Release(&view)
        return data

    cdef int add_cell(self, Cell cell) except -1 nogil:
        cdef Cell* cells = <Cell*>reserve(&self.cells, (self.n_cells + 1) * sizeof(Cell))
        if cells == NULL:
            raise MemoryError
        cells[self.n_cells] = cell
        self.n_cells += 1
        return self.add_mark(NEXT_TEXT)

    cdef int add(self, const uint8_t* data, Py_ssize_t size) except -1 nogil:
        if size > MAX_TEXT_LENGTH:
            raise InputError("a text is over the limit of 1 GiB; split it")
        return self.add_cell(Cell(data, size, 0, PRESENT))

    cdef int add_null(self) except -1 nogil:
        return self.add_cell(Cell(NULL, 0, 0, MISSING))

    cdef int add_mark(self, OutlineMark mark) except -1 nogil:
        cdef uint8_t* marks = <uint8_t*>reserve(&self.outline, self.n_marks + 1)
        if marks == NULL:
            raise MemoryError
        marks[self.n_marks] = mark
        self.n_marks += 1
        return 0

    def add_strings(self, texts):
        """Add strings, which must hold no lone surrogates, and Nones."""
        cdef bytes data
        for text in texts:
            if text is None:
                self.add_null()
            else:
                data = text.encode()
                self.owners.append(data)
                self.add(data, len(data))

    def add_lines(self, data):
        """Add each line of `data`, without its LF or CRLF."""
        cdef Py_ssize_t size
        cdef const uint8_t* start = self.hold(data, &size)
        cdef const uint8_t* limit = start + size
        cdef const uint8_t* end
        with nogil:
            while start < limit:
                end = <const uint8_t*>memchr(start, c"\n", limit - start)
                if end == NULL:
                    end = limit
                self.add(start, end - start - (end > start and (end - 1)[0] == c"\r"))
                start = end + 1

    def add_arrow(self, list buffers not None, size_t first, size_t n_rows, size_t width):
        """Add rows of an Arrow array. Its offsets are `width` bytes each; 16 means views."""
        cdef Py_ssize_t validity_size, index_size, data_size = 0, row
        cdef int64_t start, end
        cdef const uint8_t* validity = self.hold(buffers[0], &validity_size)
        cdef const uint8_t* index = self.hold(buffers[1], &index_size)
        cdef const uint8_t* data = NULL
        cdef const ArrowStringView* view
        cdef int32_t held = -1
        if n_rows == 0:
            return
        if width != sizeof(ArrowStringView):
            data = self.hold(buffers[2], &data_size)
        if (
            <size_t>index_size < (first + n_rows + (width != sizeof(ArrowStringView))) * width
            or 0 < <size_t>validity_size * 8 < first + n_rows
        ):
            raise InputError(DAMAGED_ARRAY)

        for row in range(<Py_ssize_t>first, <Py_ssize_t>(first + n_rows)):
            if validity_size and not validity[row >> 3] >> (row & 7) & 1:
                self.add_null()
                continue
            if width == sizeof(int32_t):
                start, end = (<const int32_t*>index)[row], (<const int32_t*>index)[row + 1]
            elif width == sizeof(int64_t):
                start, end = (<const int64_t*>index)[row], (<const int64_t*>index)[row + 1]
            else:
                view = <const ArrowStringView*>index + row
                if 0 <= view.size <= MAX_INLINE_SIZE:
                    self.add(<const uint8_t*>&view.prefix, view.size)
                    continue
                if not 0 <= view.buffer < len(buffers) - 2:
                    raise InputError(DAMAGED_ARRAY)
                if view.buffer != held:
                    held = view.buffer
                    data = self.hold(buffers[2 + held], &data_size)
                start, end = view.offset, <int64_t>view.offset + view.size
            if not 0 <= start <= end <= data_size:
                raise InputError(DAMAGED_ARRAY)
            self.add(data + start, end - start)


cdef class ParsedRecords:
    """What a parser finds in a block of records.

    For each good record, `texts` has an item per wanted field, and `heads` has the record's own
    bytes up to where new fields go. `faults` describes the others.
    """

    def __cinit__(self, data, *args):
        cdef Py_ssize_t size
        self.texts, self.heads, self.faults = Column(), Column(), []
        self.start = self.texts.hold(data, &size)
        self.end = self.start + size
        self.spare = <uint8_t*>self.texts.hold(PyBytes_FromStringAndSize(NULL, size + 2), &size)
        self.heads.owners = self.texts.owners
        with nogil:
            self.is_all_utf8 = is_utf8(self.start, self.end - self.start)

    cdef bint has_utf8(self, const uint8_t* start, const uint8_t* end) noexcept nogil:
        return self.is_all_utf8 or is_utf8(start, end - start)
