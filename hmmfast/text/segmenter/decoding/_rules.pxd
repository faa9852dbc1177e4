"""Running a model's rules: rules.py lists them, and automaton.py makes these tables of them."""

from libc.stdint cimport uint8_t, uint16_t, uint64_t
from libc.string cimport memcpy

from hmmfast._native.platform cimport lowest_bit
from hmmfast.text.segmenter.decoding._steps cimport (
    CUT, DIGIT, FORCED, FREE, IN_CLUSTER, LETTER, LINK, SPACE, STARTS_RULE, UNCASED_LETTER, Steps,
    join_inside, next_of_kind,
)


cdef enum:
    DEAD = 0
    START = 1
    REQUIRED = 1 << 15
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


cdef inline void apply_rules(Automaton rules, Steps steps) noexcept nogil:
    """Settle the gaps in and around the leftmost, and then longest, matches."""
    cdef Py_ssize_t start, end = 0
    cdef int edges = 0
    while True:
        start = next_of_kind(
            steps.kinds, DIGIT | LETTER | UNCASED_LETTER | STARTS_RULE, end, steps.n_chars
        )
        if start == steps.n_chars:
            return
        end, edges = plain_word_end(steps, start), EDGES_CUT
        if end == start and steps.classes[start] != IN_CLUSTER:
            end = longest_match(rules, steps.classes, start, &edges)
        if end == start:
            end += 1
            continue
        join_inside(steps.gaps, start, end)
        if edges == EDGES_CUT:
            steps.gaps[start] = steps.gaps[end] = CUT
        elif edges == EDGES_ALIKE and end == start + 1:
            if steps.gaps[start] == steps.gaps[end] == FREE:
                steps.gaps[start] = LINK
            else:
                steps.gaps[start] = steps.gaps[end] = CUT
