"""A segmenter's stored tables, checked and indexed for decoding."""

cimport cython
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND
from libc.stdint cimport int16_t, int32_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free

from hmmfast._native.platform cimport prefetch
from hmmfast.text.cutting._strings cimport widen
from hmmfast.text.cutting._word_index cimport MAX_INDEX_PROBES
from hmmfast.text.segmenter.decoding._rules cimport EDGES_ALIKE, REQUIRED, START, Acceptance
from hmmfast.text.segmenter.decoding._steps cimport ENDS_MATCH, FORCED, SPACE

from hmmfast._native.system import zeroed_memory
from hmmfast.errors import InputError


cdef enum:
    # Real keys stay within a few buckets of home; a hostile file could make the search quadratic.
    MAX_PROBES = 256
    MAX_SYMBOLS = 0xFFFF
    CACHE_LINE = 64

cdef int[N_ARCS] STORED_COLUMNS = [0, 4, 1, 5, 2, 6, 3, 7]  # of each arc in the kernel's order


cdef inline void copy_row(const int16_t* stored, ArcRow* row) noexcept:
    cdef int arc
    for arc in range(N_ARCS):
        row.scores[arc] = stored[STORED_COLUMNS[arc]]


@cython.final
cdef class CompiledTables:
    """Scores are whole numbers: of 2**-24 nats in a classic model, and else of 2**-8.

    So their sums are exact, and a word's cut never depends on how far into a text it lies.
    """

    def __cinit__(self, tables):
        cdef const int32_t[:, ::1] classic
        cdef Py_ssize_t row, arc, n_symbols = tables.n_symbols
        if not BOUNDARY < n_symbols <= MAX_SYMBOLS or tables.arc_scores.shape[1] != N_ARCS:
            raise InputError("its arc scores have the wrong shape")
        self.tables, self.owners, self.arcs.n_symbols = tables, [], n_symbols
        self.map_characters(tables.range_starts, tables.range_values)
        if tables.rule_moves is not None:
            self.check_rules(tables.rule_moves, tables.rule_acceptances)
        self.has_format1_rules = tables.has_rules and tables.rule_moves is None

        if tables.pairs is None:
            classic = tables.arc_scores
            self.arcs.classic = <ArcScores*>self.allocate(2 * n_symbols * sizeof(ArcScores))
            for row in range(2 * n_symbols):
                for arc in range(N_ARCS):
                    (<double*>&self.arcs.classic[row])[arc] = classic[row, STORED_COLUMNS[arc]]
            return
        cdef const int16_t[:, ::1] stored = tables.arc_scores
        self.arcs.single = self.copy_rows(stored[:n_symbols])
        if tables.word_scores is None:
            self.index_pairs(tables.pairs, stored[n_symbols:])
            return
        if tables.previous_scores.shape != (n_symbols, N_ARCS):
            raise InputError("its scores for the previous symbol have the wrong shape")
        if tables.word_scores.shape[1] != N_ARCS:
            raise InputError("its word scores have the wrong shape")
        self.arcs.previous = self.copy_rows(tables.previous_scores)
        self.arcs.words = <WordArcs*>self.copy_rows(tables.word_scores)
        self.index_pairs(tables.pairs, stored[n_symbols:])
        cdef const int32_t[::1] classes = tables.word_classes
        cdef size_t n_classes = len(tables.word_scores) // 3
        for row in range(classes.shape[0]):
            if <size_t>classes[row] >= n_classes:
                raise InputError(f"its word {row} has no scores")
        self.index_long_words()

    def __dealloc__(self):
        free(self.characters)

    cpdef WordIndex vocabulary(self):
        """All known words of two characters or more. Only user words and search mode need them."""
        if self.indexed_vocabulary is None:
            # Two threads may both get here. A cutter keeps whichever index it was given.
            spelled = self.spell(self.tables.vocabulary_lines())
            self.indexed_vocabulary = WordIndex(spelled, BOUNDARY)
        return self.indexed_vocabulary

    cdef int index_long_words(self) except -1:
        """Index the words of three symbols or more, and set their bits in the buckets' filters."""
        cdef const uint32_t[::1] spelled = self.spell(self.tables.vocabulary_lines())
        cdef WordIndex index = WordIndex(spelled, BOUNDARY, self.tables.word_classes, 3)
        self.owners.append(index)
        self.arcs.long_words = index.view
        cdef uint64_t openings[PAIRS_AHEAD]
        cdef uint32_t key, i, n_openings, slot = 0, n_slots = index.view.n_nodes + MAX_INDEX_PROBES
        while slot < n_slots:
            n_openings = 0
            while slot < n_slots and n_openings < PAIRS_AHEAD:
                openings[n_openings] = index.view.nodes[slot].key
                n_openings, slot = n_openings + (openings[n_openings] >> 63), slot + 1
            for i in range(n_openings):
                key = pair_key(openings[i] >> 42 & 0xFFFF, openings[i] >> 21 & 0xFFFF)
                self.arcs.buckets[home_bucket(key, self.arcs.n_buckets)].flags |= (
                    third_symbol_bits(key, openings[i] & 0xFFFF)
                )
        return 0

    def spell(self, str lines not None):
        """The symbols of words that each end a line, with the boundary after each.

        A word that opens with two digits or letters is left empty. It would match all through
        Latin text, and tell nothing.
        """
        cdef Py_ssize_t n_chars = len(lines), at, n_kept = 0, word = 0
        cdef uint32_t[::1] symbols = zeroed_memory(4 * n_chars + 4).cast("I")
        cdef uint32_t symbol
        cdef bint is_left_out = False
        widen(PyUnicode_DATA(lines), PyUnicode_KIND(lines), n_chars, &symbols[0])
        cdef uint32_t digit = self.characters[c"0"] & 0xFFFF
        cdef uint32_t letter = self.characters[c"a"] & 0xFFFF
        if self.characters[c"b"] & 0xFFFF != letter:
            letter = digit
        for at in range(n_chars):
            if symbols[at] == c"\n":
                n_kept = word if is_left_out else n_kept
                symbols[n_kept] = BOUNDARY
                word = n_kept = n_kept + 1
                is_left_out = False
                continue
            symbols[n_kept] = symbol = self.characters[symbols[at]] & 0xFFFF
            is_left_out |= symbol <= BOUNDARY
            if symbol in (digit, letter) and n_kept == word + 1:
                is_left_out |= symbols[word] in (digit, letter)
            n_kept += 1
        return memoryview(symbols[:n_kept])

    cdef void* allocate(self, Py_ssize_t size) except NULL:
        """Zeroed memory that starts on a cache line and lives as long as these tables."""
        self.owners.append(zeroed_memory(size + CACHE_LINE))
        cdef unsigned char[::1] memory = self.owners[len(self.owners) - 1]
        return &memory[-<size_t>&memory[0] % CACHE_LINE]

    cdef ArcRow* copy_rows(self, const int16_t[:, ::1] stored) except NULL:
        cdef ArcRow* rows = <ArcRow*>self.allocate(stored.shape[0] * sizeof(ArcRow))
        cdef Py_ssize_t i
        for i in range(stored.shape[0]):
            copy_row(&stored[i, 0], rows + i)
        return rows

    cdef int map_characters(self, const uint32_t[::1] starts, const uint32_t[::1] values) except -1:
        cdef Py_ssize_t i, n_ranges = starts.shape[0]
        cdef uint32_t char_, end
        if values.shape[0] != n_ranges or not n_ranges or starts[0]:
            raise InputError("its character ranges don't give every character a value")
        # Most of the table is never touched, and so never takes memory.
        self.characters = <uint32_t*>calloc(N_CODE_POINTS, sizeof(uint32_t))
        if self.characters == NULL:
            raise MemoryError
        for i in range(n_ranges):
            end = starts[i + 1] if i + 1 < n_ranges else N_CODE_POINTS
            if not starts[i] < end <= N_CODE_POINTS or values[i] & 0xFFFF >= self.arcs.n_symbols:
                raise InputError(f"its character range {i} is out of order or has no symbol")
            if values[i]:
                for char_ in range(starts[i], end):
                    self.characters[char_] = values[i]
        if self.characters[c"\n"] != SPACE << 16 | BOUNDARY:
            raise InputError("it doesn't read a line feed as whitespace")
        return 0

    cdef int index_pairs(self, const uint32_t[::1] pairs, const int16_t[:, ::1] rows) except -1:
        """Pairs come commonest first, so those are the ones that get their home bucket."""
        cdef Py_ssize_t i, place, n_pairs = pairs.shape[0]
        cdef uint32_t key, n_buckets = 4 * n_pairs // 5 + 1
        cdef Bucket* buckets = <Bucket*>self.allocate((n_buckets + MAX_PROBES + 1) * sizeof(Bucket))
        cdef Bucket* home
        cdef Bucket* bucket
        self.arcs.buckets, self.arcs.n_buckets = buckets, n_buckets
        for i in range(n_pairs):
            prefetch(buckets + home_bucket(~pairs[min(i + PAIRS_AHEAD, n_pairs - 1)], n_buckets))
            key = pair_key(pairs[i] >> 16, pairs[i] & 0xFFFF)
            bucket = home = buckets + home_bucket(key, n_buckets)
            if max(pairs[i] >> 16, pairs[i] & 0xFFFF) >= self.arcs.n_symbols:
                raise InputError(f"its character pair {i} has no symbol")
            if find_pair(<const Bucket**>&bucket, key) != PAIRS_PER_BUCKET:
                raise InputError(f"its character pair {i} is repeated")
            while bucket.keys[PAIRS_PER_BUCKET - 1]:
                bucket.flags = OVERFLOWED
                bucket += 1
            if bucket - home >= MAX_PROBES:
                raise InputError("its character pairs can't be indexed")
            place = (bucket.keys[0] != 0) + (bucket.keys[1] != 0)
            bucket.keys[place] = key
            copy_row(&rows[i, 0], bucket.rows + place)
            if self.arcs.previous != NULL:
                add_row(bucket.rows + place, self.arcs.previous + (pairs[i] >> 16))
        return 0

    cdef int check_rules(self, const uint16_t[:, ::1] moves, acceptances) except -1:
        """Take the automaton, if every move stays within it and no match can leave the text."""
        cdef const uint16_t[:, ::1] accepted = acceptances
        cdef Py_ssize_t state, class_, side, n_states = moves.shape[0]
        if not START < n_states == accepted.shape[0] <= REQUIRED or (
            accepted.shape[1] != 3 or moves.shape[1] > FORCED
        ):
            raise InputError("its rules have the wrong shape")
        cdef uint16_t* table = <uint16_t*>self.allocate((n_states << 8) * sizeof(uint16_t))
        for state in range(n_states):
            for class_ in range(moves.shape[1]):
                table[state << 8 | class_] = moves[state, class_]
                if moves[state, class_] >= (n_states if state and class_ != ENDS_MATCH else 1):
                    raise InputError(f"its rules' state {state} has a move that leads nowhere")
            if accepted[state, 0] > EDGES_ALIKE or any(
                [accepted[state, side] % REQUIRED >= n_states for side in range(1, 3)]
            ):
                raise InputError(f"its rules' state {state} accepts something unknown")
        self.rules = Automaton(table, <const Acceptance*>&accepted[0, 0])
        self.owners.append(accepted)
        return 0
