# Tries over code points: `Trie` is immutable and quick to read, `GrowingTrie` takes new words.
#
#     node = ROOT
#     for end in range(start, n_chars):
#         node = trie_step(&trie.view, node, chars[end])
#         if node == NOWHERE:
#             break
#         if trie_value(&trie.view, node) != NO_VALUE:
#             ...  # chars[start:end + 1] is a word

from libc.stdint cimport int32_t, uint32_t, uint64_t


cdef enum:
    NOWHERE = 0  # where a failed step leads; it has no value and no children
    ROOT = 1
    NO_VALUE = -1

# A double array: the child of a node by a character is at `base` plus the character's code.
cdef struct TrieNode:
    uint32_t base        # wraps around
    int32_t parent       # -1 in a free slot
    int32_t value
    uint32_t child_bits  # bit `code % 32` of each child, which spares most failed steps a load

cdef struct TrieView:
    const TrieNode* nodes
    const uint32_t* codes  # by code point: 1 for the commonest, 0 if no word holds it
    uint32_t n_nodes
    uint32_t n_codes

# One slot of a hash table keyed by (parent, char_). `child` is NOWHERE in a free slot.
cdef struct Branch:
    int32_t parent
    uint32_t char_
    int32_t child
    int32_t value

cdef struct BranchTable:
    Branch* slots
    uint32_t mask  # the number of slots, a power of two, less one


cdef class Trie:
    cdef TrieView view
    cdef const uint32_t[::1] _nodes
    cdef const uint32_t[::1] _codes

    cdef int _adopt(self, nodes, codes) except -1


cdef class GrowingTrie:
    cdef BranchTable table
    cdef int32_t n_nodes  # NOWHERE and ROOT included; a child's number is above its parent's

    cdef int _resize(self, size_t n_slots) except -1
    cdef Branch* insert(self, str word) except NULL
    cdef GrowingTrie copy(self)


cdef inline uint32_t trie_code(const TrieView* trie, uint32_t char_) noexcept nogil:
    return trie.codes[char_] if char_ < trie.n_codes else 0


cdef inline uint32_t trie_probe(const TrieView* trie, int32_t node, uint32_t code) noexcept nogil:
    """The only slot that can hold the child, or NOWHERE. Free of branches; always in bounds."""
    cdef uint32_t slot = trie.nodes[node].base + code
    cdef uint32_t is_likely = (trie.nodes[node].child_bits >> (code & 31)) & (slot < trie.n_nodes)
    return slot & -is_likely


cdef inline int32_t trie_follow(const TrieView* trie, int32_t node, uint32_t code) noexcept nogil:
    cdef uint32_t slot = trie_probe(trie, node, code)
    return slot & -<uint32_t>(trie.nodes[slot].parent == node)


cdef inline int32_t trie_step(const TrieView* trie, int32_t node, uint32_t char_) noexcept nogil:
    """The node after one more character, or NOWHERE."""
    return trie_follow(trie, node, trie_code(trie, char_))


cdef inline int32_t trie_value(const TrieView* trie, int32_t node) noexcept nogil:
    return trie.nodes[node].value


cdef inline int32_t trie_walk(
    const TrieView* trie, const uint32_t* chars, Py_ssize_t n_chars
) noexcept nogil:
    """The node that `chars` lead to from the root, or NOWHERE."""
    cdef int32_t node = ROOT
    cdef Py_ssize_t i
    for i in range(n_chars):
        node = trie_step(trie, node, chars[i])
        if node == NOWHERE:
            break
    return node


cdef inline int32_t trie_walk_str(const TrieView* trie, str word) except -1:
    """The same for a Python string."""
    cdef int32_t node = ROOT
    cdef Py_UCS4 char_
    for char_ in word:
        node = trie_step(trie, node, char_)
    return node


cdef inline int32_t trie_find(
    const TrieView* trie, const uint32_t* chars, Py_ssize_t n_chars
) noexcept nogil:
    """The value of a whole word, or NO_VALUE."""
    return trie_value(trie, trie_walk(trie, chars, n_chars))


cdef inline Branch* find_branch(
    const BranchTable* table, int32_t parent, uint32_t char_
) noexcept nogil:
    """The branch from `parent` by `char_`, or else the free slot where it belongs."""
    cdef uint64_t key = <uint64_t>parent << 21 | char_
    cdef uint32_t slot = (key * 0x9E3779B97F4A7C15ULL) >> 34
    cdef Branch* branch
    while True:
        branch = &table.slots[slot & table.mask]
        if branch.child == NOWHERE or (branch.parent == parent and branch.char_ == char_):
            return branch
        slot += 1
