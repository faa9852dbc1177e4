# Which of posseg's states can be on the best path, found with sets of bits before any score is.
#
# jieba gives an unseen start or emission a floor so low that adding a real score doesn't change it.
# So the best path has as few floors as any, and from its first floor on, all such paths tie and the
# first state wins. For a character that jieba has no table for, this leaves a few of 163 states.

from libc.stdint cimport int32_t, uint64_t

from hmmfast._native.platform cimport lowest_bit


cdef struct StateSet:
    uint64_t bits[4]

cdef struct CharacterStates:
    StateSet allowed   # jieba tries only these, unless none of them can be reached
    StateSet emitting  # the others pay a floor

# The states of one step whose best paths have paid the same number of floors.
cdef struct Tier:
    StateSet states
    int32_t n_floors
    int32_t step


cdef inline Py_ssize_t add_tiers(
    const Tier* arriving,  # the states that can be entered, by ascending floors paid so far
    Py_ssize_t n_arriving,
    const CharacterStates* character,
    int32_t step,
    Tier* tiers,  # out: at most twice as many, ascending and disjoint
) noexcept nogil:
    cdef StateSet left = no_states(), entered
    cdef Py_ssize_t i, n_tiers = 0
    cdef Tier tier
    tier.step = step
    for i in range(n_arriving):
        left = either(left, arriving[i].states)
    if not is_empty(both(left, character.allowed)):
        left = both(left, character.allowed)
    for i in range(n_arriving):
        entered = both(left, arriving[i].states)
        left = without(left, entered)
        tier.states, tier.n_floors = both(entered, character.emitting), arriving[i].n_floors
        n_tiers = merge_tier(tiers, n_tiers, tier)
        tier.states, tier.n_floors = without(entered, character.emitting), tier.n_floors + 1
        n_tiers = merge_tier(tiers, n_tiers, tier)
    return n_tiers


cdef inline Py_ssize_t merge_tier(Tier* tiers, Py_ssize_t n_tiers, Tier tier) noexcept nogil:
    if n_tiers and tiers[n_tiers - 1].n_floors == tier.n_floors:
        tiers[n_tiers - 1].states = either(tiers[n_tiers - 1].states, tier.states)
        return n_tiers
    tiers[n_tiers] = tier
    return n_tiers + (not is_empty(tier.states))


cdef inline StateSet neighbours(StateSet states, const StateSet* by_state) noexcept nogil:
    cdef StateSet result = no_states()
    cdef uint64_t bits
    cdef int i
    for i in range(4):
        bits = states.bits[i]
        while bits:
            result = either(result, by_state[64 * i + lowest_bit(bits)])
            bits &= bits - 1
    return result


cdef inline int first_state(StateSet states) noexcept nogil:
    cdef int i
    for i in range(4):
        if states.bits[i]:
            return 64 * i + lowest_bit(states.bits[i])
    return 0


cdef inline StateSet only_first(StateSet states) noexcept nogil:
    cdef StateSet result = no_states()
    add_state(&result, first_state(states))
    return result


cdef inline void add_state(StateSet* states, int state) noexcept nogil:
    states.bits[state >> 6] |= 1ULL << (state & 63)


cdef inline bint is_empty(StateSet states) noexcept nogil:
    return (states.bits[0] | states.bits[1] | states.bits[2] | states.bits[3]) == 0


cdef inline StateSet no_states() noexcept nogil:
    cdef StateSet states
    states.bits[:] = [0, 0, 0, 0]
    return states


cdef inline StateSet both(StateSet a, StateSet b) noexcept nogil:
    cdef int i
    for i in range(4):
        a.bits[i] &= b.bits[i]
    return a


cdef inline StateSet either(StateSet a, StateSet b) noexcept nogil:
    cdef int i
    for i in range(4):
        a.bits[i] |= b.bits[i]
    return a


cdef inline StateSet without(StateSet a, StateSet b) noexcept nogil:
    cdef int i
    for i in range(4):
        a.bits[i] &= ~b.bits[i]
    return a
