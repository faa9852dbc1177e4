"""Build, store and check tries. `_trie.pxd` has the layout and the steps."""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport INT32_MAX, int32_t, uint32_t, uint64_t
from libc.string cimport memcpy

from hmmfast._native.platform cimport lowest_bit

from hmmfast._native.system import copy_to_huge_pages
from hmmfast.errors import InputError, InputTypeError, ModelFileError


cdef enum:
    NODE_FIELDS = 4
    MAX_NODES = 1 << 27


cdef object zeros(Py_ssize_t length, str format="I"):
    return memoryview(bytearray(length * (8 if format == "Q" else 4))).cast(format)


@cython.final
cdef class GrowingTrie:
    """A trie in a hash table. Adding a word may move it, so nothing may read it meanwhile."""

    def __cinit__(self):
        self.n_nodes = ROOT + 1
        self._resize(16)

    def __dealloc__(self):
        PyMem_Free(self.table.slots)

    cdef int _resize(self, size_t n_slots) except -1:
        cdef BranchTable old = self.table
        cdef Branch* slots = <Branch*>PyMem_Calloc(n_slots, sizeof(Branch))
        cdef Branch branch
        if slots == NULL:
            raise MemoryError
        self.table = BranchTable(slots, n_slots - 1)
        if old.slots != NULL:
            for branch in old.slots[:old.mask + 1]:
                if branch.child != NOWHERE:
                    find_branch(&self.table, branch.parent, branch.char_)[0] = branch
            PyMem_Free(old.slots)
        return 0

    cdef Branch* insert(self, str word) except NULL:
        """The last branch of `word`, for the caller to set its value. New ones have NO_VALUE."""
        cdef int32_t node = ROOT
        cdef Branch* branch = NULL
        cdef Py_UCS4 char_
        if not word:
            raise InputError("a word can't be empty")
        if self.n_nodes + len(word) > MAX_NODES:
            raise InputError(f"a word list can hold at most {MAX_NODES:,} characters")
        while 3 * (self.n_nodes + len(word)) > 2 * <Py_ssize_t>self.table.mask:
            self._resize(2 * (<size_t>self.table.mask + 1))
        for char_ in word:
            branch = find_branch(&self.table, node, char_)
            if branch.child == NOWHERE:
                branch[0] = Branch(node, char_, self.n_nodes, NO_VALUE)
                self.n_nodes += 1
            node = branch.child
        return branch

    cdef GrowingTrie copy(self):
        cdef GrowingTrie twin = GrowingTrie()
        twin._resize(self.table.mask + 1)
        memcpy(twin.table.slots, self.table.slots, (self.table.mask + 1) * sizeof(Branch))
        twin.n_nodes = self.n_nodes
        return twin


@cython.final
cdef class SlotMap:
    """Which slots of a double array are taken."""

    cdef uint64_t[::1] taken
    cdef Py_ssize_t end  # no slot from here on is taken

    def __cinit__(self):
        self.taken = zeros(1, "Q")
        self.taken[0] = 1 << NOWHERE | 1 << ROOT
        self.end = ROOT + 1

    cdef inline uint64_t taken_from(self, size_t slot) noexcept:
        """One bit for each of the 64 slots from `slot` on."""
        cdef size_t word = slot >> 6, shift = slot & 63
        return self.taken[word] >> shift | self.taken[word + 1] << 1 << (63 - shift)

    cdef Py_ssize_t take(
        self, const uint32_t* codes, Py_ssize_t n_codes, Py_ssize_t first
    ) except -1:
        """Take slots spaced like the ascending `codes`; return the lowest, at or after `first`."""
        cdef Py_ssize_t width = codes[n_codes - 1] - codes[0] + 1
        cdef Py_ssize_t n_words = (self.end + width) // 64 + 3
        cdef Py_ssize_t i, slot
        cdef uint64_t blocked
        cdef uint64_t[::1] old
        if n_words > self.taken.shape[0]:
            old, self.taken = self.taken, zeros(2 * n_words, "Q")
            memcpy(&self.taken[0], &old[0], old.shape[0] * sizeof(uint64_t))
        while True:
            blocked = 0
            for i in range(n_codes):
                blocked |= self.taken_from(first + codes[i] - codes[0])
                if not ~blocked:
                    break
            if ~blocked:
                break
            first += 64
        first += lowest_bit(~blocked)
        if first + width > INT32_MAX:
            raise InputError("the word list is too large")
        for i in range(n_codes):
            slot = first + codes[i] - codes[0]
            self.taken[slot >> 6] |= 1ULL << (slot & 63)
        self.end = max(self.end, first + width)
        return first


cdef uint32_t[::1] sorted_by(const uint32_t[::1] items, const uint32_t[::1] keys):
    """`items` in stable order of `keys[item]`, by counting."""
    cdef uint32_t[::1] result = zeros(items.shape[0])
    cdef uint32_t largest = 0
    cdef Py_ssize_t i
    for i in range(items.shape[0]):
        largest = max(largest, keys[items[i]])
    cdef uint32_t[::1] starts = zeros(largest + 2)
    for i in range(items.shape[0]):
        starts[keys[items[i]] + 1] += 1
    for i in range(largest):
        starts[i + 1] += starts[i]
    for i in range(items.shape[0]):
        result[starts[keys[items[i]]]] = items[i]
        starts[keys[items[i]]] += 1
    return result


cdef uint32_t[::1] numbers(Py_ssize_t start, Py_ssize_t stop):
    cdef uint32_t[::1] result = zeros(stop - start)
    cdef Py_ssize_t i
    for i in range(start, stop):
        result[i - start] = i
    return result


cdef object rank_characters(const uint32_t[::1] chars):
    """A table from code point to code. Common characters get low codes, which packs tighter."""
    cdef uint32_t largest = 0
    cdef Py_ssize_t i
    for i in range(chars.shape[0]):
        largest = max(largest, chars[i])
    table = zeros(largest + 1)
    cdef uint32_t[::1] codes = table
    for i in range(chars.shape[0]):
        codes[chars[i]] += 1
    counts = {i: codes[i] for i in range(codes.shape[0]) if codes[i]}
    for code, char_ in enumerate(sorted(counts, key=counts.get, reverse=True), 1):
        codes[<uint32_t>char_] = code
    return table


cdef tuple lay_out(GrowingTrie source):
    """The double array and the code table for `source`."""
    cdef Py_ssize_t n_nodes = source.n_nodes, i, node, first = 0, previous_count = 0
    # All by the source's node numbers. `labels` holds code points, then their codes.
    cdef uint32_t[::1] parents = zeros(n_nodes), labels = zeros(n_nodes), values = zeros(n_nodes)
    cdef uint32_t[::1] n_children = zeros(n_nodes), first_child = zeros(n_nodes)
    cdef uint32_t[::1] bases = zeros(n_nodes), slots = zeros(n_nodes)
    cdef Branch branch
    for branch in source.table.slots[:source.table.mask + 1]:
        if branch.child != NOWHERE:
            parents[branch.child] = branch.parent
            labels[branch.child] = branch.char_
            values[branch.child] = branch.value
            n_children[branch.parent] += 1
    code_table = rank_characters(labels[ROOT + 1:])
    cdef uint32_t[::1] codes = code_table
    for node in range(ROOT + 1, n_nodes):
        labels[node] = codes[labels[node]]
        first_child[node] = first_child[node - 1] + n_children[node - 1]
    cdef uint32_t[::1] child_codes = sorted_by(
        sorted_by(numbers(ROOT + 1, n_nodes), labels), parents
    )
    for i in range(child_codes.shape[0]):
        child_codes[i] = labels[child_codes[i]]

    # Large families go first and small ones fill their gaps. A family resumes the search where
    # the last one of its size ended, which keeps the whole search near linear.
    cdef SlotMap slot_map = SlotMap()
    cdef uint32_t[::1] by_size = sorted_by(numbers(ROOT, n_nodes), n_children)
    for i in reversed(range(by_size.shape[0])):
        node = by_size[i]
        if n_children[node] == 0:
            break
        if n_children[node] < previous_count - previous_count // 8 or previous_count == 0:
            first, previous_count = 0, n_children[node]
        first = slot_map.take(&child_codes[first_child[node]], n_children[node], first)
        bases[node] = first - child_codes[first_child[node]]

    node_table = zeros(slot_map.end * NODE_FIELDS)
    cdef uint32_t[::1] fields = node_table
    cdef TrieNode* nodes = <TrieNode*>&fields[0]
    for i in range(slot_map.end):
        nodes[i] = TrieNode(0, -1, NO_VALUE, 0)
    slots[ROOT] = ROOT
    nodes[ROOT].base = bases[ROOT]
    for node in range(ROOT + 1, n_nodes):
        slots[node] = bases[parents[node]] + labels[node]
        nodes[slots[node]] = TrieNode(bases[node], slots[parents[node]], values[node], 0)
        nodes[slots[parents[node]]].child_bits |= 1U << (labels[node] & 31)
    return node_table, code_table


@cython.final
cdef class Trie:
    """Non-empty words, each with a value from 0 to 2**31 - 1: by default, its index.

    A repeated word keeps its last value.
    """

    def __init__(self, words, values=None):
        cdef GrowingTrie source = GrowingTrie()
        cdef int32_t value
        for word, value in (
            zip(words, range(INT32_MAX)) if values is None else zip(words, values, strict=True)
        ):
            if not isinstance(word, str):
                raise InputTypeError(f"a word must be a str, not {type(word).__name__}: {word!r}")
            if value < 0:
                raise InputError(f"the value of {word!r} is negative")
            source.insert(<str>word).value = value
        nodes, codes = lay_out(source)
        self._adopt(nodes, codes)

    cdef int _adopt(self, nodes, codes) except -1:
        self._nodes, self._codes = copy_to_huge_pages(nodes).cast("I"), codes
        self.view = TrieView(
            <const TrieNode*>&self._nodes[0],
            &self._codes[0],
            len(nodes) // NODE_FIELDS,
            len(codes),
        )
        return 0

    def to_arrays(self):
        """The nodes and the codes, as uint32 memoryviews for `from_arrays`."""
        return memoryview(self._nodes).toreadonly(), memoryview(self._codes).toreadonly()

    @staticmethod
    def from_arrays(nodes, codes, int32_t n_values):
        """A trie over the given memory, checked: steps stay in it, values are below `n_values`."""
        cdef Trie trie = Trie.__new__(Trie)
        cdef TrieNode node
        cdef uint32_t slot
        if not (ROOT < len(nodes) // NODE_FIELDS <= INT32_MAX and 0 < len(codes) <= 0x110000):
            raise ModelFileError("a stored trie has arrays of impossible sizes")
        trie._adopt(nodes, codes)
        for node in trie.view.nodes[:ROOT + 1]:
            if node.parent != -1 or node.value != NO_VALUE:
                raise ModelFileError("a stored trie has a damaged root")
        for slot in range(trie.view.n_nodes):
            node = trie.view.nodes[slot]
            if node.value < NO_VALUE or node.value >= n_values:
                raise ModelFileError("a stored trie has a value out of range")
            # Readers end a text with code 0, so no step may follow it.
            if node.parent != -1 and not (
                ROOT <= node.parent < <int32_t>trie.view.n_nodes
                and trie.view.nodes[node.parent].base != slot
            ):
                raise ModelFileError("a stored trie has a node with a wrong parent")
        return trie

    def get(self, str word not None):
        """The value of `word`; -1 if it only begins other words; else None."""
        cdef int32_t node = trie_walk_str(&self.view, word)
        return trie_value(&self.view, node) if node > ROOT else None

    def prefixes(self):
        """Every non-empty prefix of every word, with what `get` gives for it."""
        cdef const TrieNode* nodes = self.view.nodes
        cdef uint32_t slot
        chars = {
            self.view.codes[slot]: chr(slot)
            for slot in range(self.view.n_codes)
            if self.view.codes[slot]
        }
        children = {}
        for slot in range(ROOT + 1, self.view.n_nodes):
            children.setdefault(nodes[slot].parent, []).append(slot)
        result = {}
        pending = [(ROOT, "")]
        while pending:
            parent, prefix = pending.pop()
            for slot in children.get(parent, ()):
                char_ = chars.get(<uint32_t>(slot - nodes[<int32_t>parent].base))
                if char_ is not None:  # stored arrays may hold nodes that no step reaches
                    result[prefix + char_] = nodes[slot].value
                    pending.append((slot, prefix + char_))
        return result
