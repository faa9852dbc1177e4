"""A hash table from 64-bit keys to ranges of some other array, with linear probing.

Keys stand in for what they were made from: two of a million words share one with a chance below
1e-7.
"""

from cpython.memoryview cimport PyMemoryView_GET_BUFFER
from libc.stdint cimport uint16_t, uint32_t, uint64_t


cdef struct Slot:
    uint64_t key  # a free slot is all zeros
    uint32_t first
    uint16_t size
    uint16_t label  # below IS_PASSED

cdef struct KeyTable:
    Slot* slots  # one more than `mask` reaches, which stays free
    uint64_t mask
    int shift

cdef enum:
    # A bit of `label`: some key found this slot taken and went on, so a search must go on too.
    IS_PASSED = 0x8000
    # Real keys stay far closer to home; a crafted file could make loading quadratic.
    MAX_PROBES = 1024


cdef inline uint64_t mix(uint64_t key, uint64_t value) noexcept nogil:
    """Extend a key. Saved models hold keys made this way."""
    return (key + value) * 0x9E3779B97F4A7C15ULL | 1


cdef inline void* allocate(list owners, size_t size) except NULL:
    """Zeros that live as long as `owners`, for a table that is read at random."""
    from hmmfast._native.system import HUGE_PAGE, zeroed_memory

    memory = zeroed_memory(max(size, HUGE_PAGE) if size > HUGE_PAGE // 8 else size + 1)
    owners.append(memory)
    return PyMemoryView_GET_BUFFER(memory).buf


cdef inline int allocate_table(KeyTable* table, size_t n_keys, list owners) except -1:
    cdef int bits = 1
    while <size_t>2 << bits < 3 * n_keys:
        bits += 1
    table.mask = (<uint64_t>1 << bits) - 1
    table.shift = 64 - bits
    table.slots = <Slot*>allocate(owners, (table.mask + 2) * sizeof(Slot))
    return 0


cdef inline int insert(KeyTable* table, Slot slot) except -1:
    """Keys that go in first are the quickest to find."""
    cdef uint64_t at = slot.key >> table.shift
    slot.label &= IS_PASSED - 1
    for _ in range(MAX_PROBES):
        if table.slots[at].key == 0:
            table.slots[at] = slot
            return 0
        table.slots[at].label |= IS_PASSED
        at = (at + 1) & table.mask
    from hmmfast.errors import InputError

    raise InputError("too many keys are alike")


cdef inline const Slot* home_slot(const KeyTable* table, uint64_t key) noexcept nogil:
    return &table.slots[key >> table.shift]


cdef inline const Slot* find_slot(const KeyTable* table, uint64_t key) noexcept nogil:
    """The slot that holds `key`, or else a free one. Found or not, the branches are the same."""
    cdef uint64_t at = key >> table.shift
    cdef uint64_t is_other = -<uint64_t>(table.slots[at].key != key)
    while is_other & table.slots[at].label & IS_PASSED:
        at = (at + 1) & table.mask
        is_other = -<uint64_t>(table.slots[at].key != key)
    return &table.slots[at + (is_other & (table.mask + 1 - at))]


cdef inline uint16_t label_of(const Slot* slot) noexcept nogil:
    return slot.label & (IS_PASSED - 1)
