"""Running a model's rules: rules.py lists them, and automaton.py makes these tables of them."""

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from hmmfast._native.bit_sets cimport LIST_PADDING, list_bits
from hmmfast._native.platform cimport lowest_bit
from hmmfast._native.small_vectors cimport find_among_64
from hmmfast.text.segmenter.decoding._steps cimport (
    CUT, DIGIT, FORCED, FREE, IN_CLUSTER, LETTER, LINK, LISTED_STEPS, SPACE, STARTS_RULE,
    UNCASED_LETTER, Steps, join_inside,
)


cdef enum:
    DEAD = 0
    START = 1
    REQUIRED = 1 << 15
    OPENS_MATCH = DIGIT | LETTER | UNCASED_LETTER | STARTS_RULE  # the kinds that may
    # A match is given up so far past its last possible end, which keeps the time linear.
    MAX_LOOK_AHEAD = 128

cdef enum:  # as `Edges` in rules.py
    EDGES_CUT = 1
    # 2 settles nothing at the edges.
    EDGES_ALIKE = 3

# What a state of the automaton accepts. `edges` is 0 if it accepts nothing.
cdef struct Acceptance:
    uint16_t edges
    # Conditions on the two sides: 0, or the state from which to read outwards from the match.
    # REQUIRED is added if that reading must succeed. Otherwise it must fail.
    uint16_t left
    uint16_t right

cdef struct Automaton:
    const uint16_t* moves  # the next state, by state << 8 | class; NULL if there are no such rules
    const Acceptance* acceptances  # by state


cdef inline bint holds(
    Automaton rules, size_t condition, const uint8_t* classes, Py_ssize_t direction
) noexcept nogil:
    cdef size_t state = condition % REQUIRED
    cdef int n_read
    for n_read in range(MAX_LOOK_AHEAD):
        state = rules.moves[state << 8 | classes[n_read * direction]]
        if state == DEAD or rules.acceptances[state].edges:
            break
    return (rules.acceptances[state].edges != 0) == (condition >= REQUIRED)


cdef inline Py_ssize_t longest_match(
    Automaton rules, const uint8_t* classes, Py_ssize_t start, int* edges
) noexcept nogil:
    """Where the longest match from `start` ends, or `start`."""
    cdef size_t state = rules.moves[START << 8 | classes[start]]
    cdef Py_ssize_t at = start, end = start
    cdef const uint16_t* moves
    cdef Acceptance found
    while state != DEAD and at - end < MAX_LOOK_AHEAD:
        at += 1
        moves, found = rules.moves + (state << 8), rules.acceptances[state]
        # Within a word the state stays the same, and no load has to wait for the one before it.
        while moves[classes[at]] == state and (found.edges or at - end < MAX_LOOK_AHEAD):
            at += 1
        if (
            found.edges
            and (not found.right or holds(rules, found.right, classes + at, 1))
            and (not found.left or holds(rules, found.left, classes + start - 1, -1))
        ):
            end, edges[0] = at, found.edges
        state = moves[classes[at]]
    return end


cdef inline Py_ssize_t plain_word_end(Steps steps, Py_ssize_t start) noexcept nogil:
    """The end of two to eight letters that a space follows, or else `start`.

    Such a run is most of English, and the automaton would always make a token of it.
    """
    cdef uint64_t eight
    memcpy(&eight, steps.kinds + start, 8)
    eight ^= LETTER * 0x0101010101010101ULL
    cdef Py_ssize_t length = lowest_bit(eight) // 8 if eight else 8
    cdef bint is_plain = (
        (length > 1)
        & (steps.kinds[start + length] == SPACE)
        & (steps.classes[start] != FORCED)
        & (steps.classes[start] != IN_CLUSTER)
        & (steps.classes[start + 1] != IN_CLUSTER)
    )
    return start + length * is_plain


cdef inline Py_ssize_t apply_rule_at(Automaton rules, Steps steps, Py_ssize_t start) noexcept nogil:
    """Settle the gaps in and around the longest match from `start`, and return where to go on."""
    cdef Py_ssize_t end = plain_word_end(steps, start)
    cdef int edges = EDGES_CUT
    if end == start and steps.classes[start] != IN_CLUSTER:
        end = longest_match(rules, steps.classes, start, &edges)
    if end == start:
        return start + 1
    join_inside(steps.gaps, start, end)
    if edges == EDGES_CUT:
        steps.gaps[start] = steps.gaps[end] = CUT
    elif edges == EDGES_ALIKE and end == start + 1:
        if steps.gaps[start] == steps.gaps[end] == FREE:
            steps.gaps[start] = LINK
        else:
            steps.gaps[start] = steps.gaps[end] = CUT
    return end


cdef inline size_t list_openings(
    Automaton rules, Steps steps, Py_ssize_t first, uint32_t* starts
) noexcept nogil:
    """Where runs of characters that may open a match begin, in LISTED_STEPS steps from `first`."""
    cdef uint64_t may_open, after_one = 0
    cdef size_t i, state, n_runs = 0, n_kept = 0
    cdef uint32_t start
    for _ in range((min(steps.n_chars - first, <Py_ssize_t>LISTED_STEPS) + 63) // 64):
        may_open = ~find_among_64(steps.kinds + first, OPENS_MATCH, 0)
        may_open &= ~0ULL >> max(first + 64 - steps.n_chars, 0)
        n_runs += list_bits(may_open & ~(may_open << 1 | after_one), first, starts + n_runs)
        after_one, first = may_open >> 63, first + 64
    # Most are a lone 一 or comma, which two moves rule out with no branch to mispredict.
    for i in range(n_runs):
        starts[n_kept] = start = starts[i]
        state = rules.moves[START << 8 | steps.classes[start]]
        n_kept += (
            rules.acceptances[state].edges
            | rules.moves[state << 8 | steps.classes[start + 1]]
            | steps.kinds[start + 1] & OPENS_MATCH
        ) != 0
    return n_kept


cdef inline void apply_rules(Automaton rules, Steps steps) noexcept nogil:
    """Apply the leftmost, and then longest, matches."""
    cdef uint32_t starts[LISTED_STEPS + LIST_PADDING]
    cdef Py_ssize_t first = 0, at = 0
    cdef size_t i
    while first < steps.n_chars:
        for i in range(list_openings(rules, steps, first, starts)):
            at = max(at, <Py_ssize_t>starts[i])
            while steps.kinds[at] & OPENS_MATCH:
                at = apply_rule_at(rules, steps, at)
        first += LISTED_STEPS
