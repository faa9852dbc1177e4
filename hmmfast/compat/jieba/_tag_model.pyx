"""posseg's HMM: its tables, and the best path as jieba finds it."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memset

from hmmfast._kernels.lattice.tagged_bmes cimport (
    FIRST_B, FIRST_M, N_STATES, EmittingStates, viterbi_tagged
)
from hmmfast._native.buffer cimport reserve
from hmmfast._support.interrupts cimport must_stop
from hmmfast.compat.jieba._cutters cimport CharacterTable, row_of
from hmmfast.compat.jieba._lattice cimport PATH_BUFFER, SCORE_BUFFER, STATE_BUFFER
from hmmfast.compat.jieba._state_sets cimport (
    CharacterStates, StateSet, Tier, add_state, add_tiers, both, first_state, is_empty, neighbours,
    only_first, without,
)
from hmmfast.text.cutting._cutter cimport Workspace

from itertools import pairwise


@cython.final
cdef class TagModel(CharacterTable):
    """posseg's HMM. States are in jieba's order reversed, so that the lowest wins a tie."""

    def __init__(self, stored):
        self.tag_names = stored.strings("tag_names")
        self.log_floor = stored.setting("log_floor", float)
        self.state_tags = stored.array("state_tags", "B")
        self.log_start = stored.array("log_start", "d")
        self.log_arrive = stored.array("log_arrive", "d")
        self.character_states = stored.array("character_states", "Q")
        first_emission = stored.array("first_emission", "I")
        self.emitting_states = stored.array("emitting_states", "B")
        self.log_emit = stored.array("log_emit", "d")
        super().__init__(stored, len(first_emission) - 1)
        if not (
            len(self.state_tags) == len(self.log_start) == N_STATES
            and len(self.log_arrive) == N_STATES * N_STATES
            and len(self.character_states) == (len(first_emission) - 1) * 8
            and all(0 <= end - start <= N_STATES for start, end in pairwise(first_emission))
            and first_emission[len(first_emission) - 1] == len(self.log_emit)
            and len(self.emitting_states) == len(self.log_emit) > 0
            and max(stored.array("state_tags", "B")) < len(self.tag_names)
        ):
            raise stored.damaged("its tables don't fit each other")
        cdef int source, target
        self.starts[1].n_floors = 1
        for source in range(N_STATES):
            add_state(&self.starts[self.log_start[source] <= self.log_floor].states, source)
            for target in range(N_STATES):
                if self.log_arrive[target * N_STATES + source] > self.log_floor:
                    add_state(&self.successors[source], target)
                    add_state(&self.predecessors[target], source)
        self.list_characters(first_emission)

    cdef int list_characters(self, const uint32_t[::1] first_emission) except -1:
        cdef Py_ssize_t row, n_rows = len(first_emission) - 1, room = len(self.log_emit) + 1
        self.memory = bytearray(n_rows * sizeof(TaggedCharacter) + room * (sizeof(double) + 1))
        cdef TaggedCharacter* characters = <TaggedCharacter*><char*>self.memory
        cdef const CharacterStates* by_row = <const CharacterStates*>&self.character_states[0]
        cdef double* log_emit = <double*>(characters + n_rows)
        cdef uint8_t* states = <uint8_t*>(log_emit + room)
        cdef EmittingStates emitting, starting
        for row in range(n_rows):
            emitting = grouped(
                &self.emitting_states[0] + first_emission[row],
                &self.log_emit[0] + first_emission[row],
                first_emission[row + 1] - first_emission[row],
            )
            starting = copy_kept(emitting, self.starts[0].states, states, log_emit)
            states, log_emit = states + starting.n_states, log_emit + starting.n_states
            characters[row].emitting, characters[row].starting = emitting, starting
            characters[row].is_regular = emitting.n_states > 0 and is_empty(
                without(by_row[row].emitting, by_row[row].allowed)
            )
        self.characters = characters
        return 0

    cdef const uint8_t* best_path(
        self, const uint32_t* chars, Py_ssize_t n_steps, Workspace* work
    ) noexcept nogil:
        cdef EmittingStates* steps = <EmittingStates*>reserve(
            &work.scratch[PATH_BUFFER], n_steps * (sizeof(EmittingStates) + sizeof(StateSet) + 1)
        )
        if steps == NULL or must_stop(&work.unchecked, 50 * n_steps):
            return NULL
        cdef uint8_t* path = <uint8_t*>(steps + n_steps) + n_steps * sizeof(StateSet)
        cdef const TaggedCharacter* character = NULL
        cdef Py_ssize_t t, room = n_steps
        cdef bint is_regular = True
        for t in range(n_steps - 1, -1, -1):
            character = &self.characters[row_of(self, chars[t])]
            steps[t] = character.emitting
            room += steps[t].n_states
            is_regular &= character.is_regular
        cdef double* scores = <double*>reserve(&work.scratch[SCORE_BUFFER], room * sizeof(double))
        if scores == NULL:
            return NULL
        # Nearly always some path pays no floor, and then the best one doesn't either.
        if is_regular and character.starting.n_states:
            steps[0] = character.starting
            if self.viterbi(steps, n_steps, scores, path) > -INFINITY:
                return path
            steps[0] = character.emitting
        if self.keep_least_floored(chars, n_steps, steps, room, work) < 0:
            return NULL
        self.viterbi(steps, n_steps, <double*>work.scratch[SCORE_BUFFER].data, path)
        return path

    cdef inline double viterbi(
        self, const EmittingStates* steps, Py_ssize_t n_steps, double* scores, uint8_t* path
    ) noexcept nogil:
        return viterbi_tagged(steps, n_steps, &self.log_start[0], &self.log_arrive[0], scores, path)

    cdef int keep_least_floored(
        self,
        const uint32_t* chars,
        Py_ssize_t n_steps,
        EmittingStates* steps,
        Py_ssize_t room,  # for their states, and one more at each step
        Workspace* work,
    ) noexcept nogil:
        """Cut `steps` down to the states of `narrow_states`, which may have to pay a floor."""
        cdef StateSet* kept = <StateSet*>(steps + n_steps)
        cdef double* log_emit = <double*>reserve(
            &work.scratch[STATE_BUFFER], room * (sizeof(double) + 1)
        )
        if log_emit == NULL or self.narrow_states(chars, n_steps, kept, work) < 0:
            return -1
        cdef uint8_t* states = <uint8_t*>(log_emit + room)
        cdef Py_ssize_t t
        for t in range(n_steps):
            steps[t] = copy_kept(steps[t], kept[t], states, log_emit)
            if steps[t].n_states == 0:  # a state that pays a floor is the only one kept
                states[0], log_emit[0] = first_state(kept[t]), self.log_floor
                steps[t] = grouped(states, log_emit, 1)
            states, log_emit = states + steps[t].n_states, log_emit + steps[t].n_states
        return 0

    cdef inline const CharacterStates* states_of(self, uint32_t char_) noexcept nogil:
        return <const CharacterStates*>&self.character_states[8 * row_of(self, char_)]

    cdef int narrow_states(
        self, const uint32_t* chars, Py_ssize_t n_steps, StateSet* kept, Workspace* work
    ) noexcept nogil:
        """Fill `kept` with the states at each step that the best path may go through."""
        cdef Tier arriving[N_STATES + 1]
        cdef Tier* tiers = NULL
        cdef Py_ssize_t t, i, first = 0, n_tiers = 0, n_arriving = 2
        arriving[0], arriving[1] = self.starts[0], self.starts[1]
        for t in range(n_steps):
            if t:
                n_arriving = n_tiers - first
                for i in range(n_arriving):
                    arriving[i].states = neighbours(tiers[first + i].states, self.successors)
                    arriving[i].n_floors = tiers[first + i].n_floors
            tiers = <Tier*>reserve(
                &work.scratch[SCORE_BUFFER], (n_tiers + 2 * n_arriving) * sizeof(Tier)
            )
            if tiers == NULL or must_stop(&work.unchecked, 300):
                return -1
            first = n_tiers
            n_tiers += add_tiers(arriving, n_arriving, self.states_of(chars[t]), t, tiers + first)
            if n_tiers == first:
                # Only tables other than jieba's have dead ends. Then any path will do.
                memset(kept, 0, n_steps * sizeof(StateSet))
                return 0

        # Back from the end, through the states that lead to it with the fewest floors.
        cdef StateSet states = tiers[first].states
        cdef int32_t n_floors = tiers[first].n_floors
        cdef bint is_tied = n_floors > 0
        for t in range(n_steps - 1, -1, -1):
            kept[t] = only_first(states) if is_tied else states
            if t:
                is_tied = n_floors > 0
                n_floors -= is_empty(both(kept[t], self.states_of(chars[t]).emitting))
                while tiers[first].step >= t or tiers[first].n_floors > n_floors:
                    first -= 1
                states = both(tiers[first].states, neighbours(kept[t], self.predecessors))
        return 0


cdef EmittingStates copy_kept(
    EmittingStates step, StateSet kept, uint8_t* states, double* log_emit
) noexcept nogil:
    """The states of `step` that are in `kept`. The two arrays need room for one more."""
    cdef Py_ssize_t i, state, n_kept = 0
    for i in range(step.n_states):
        state = states[n_kept] = step.states[i]
        log_emit[n_kept] = step.log_emit[i]
        n_kept += kept.bits[state >> 6] >> (state & 63) & 1
    return grouped(states, log_emit, n_kept)


cdef inline EmittingStates grouped(
    const uint8_t* states, const double* log_emit, Py_ssize_t n_states
) noexcept nogil:
    cdef EmittingStates step = EmittingStates(states, log_emit, 0, 0, n_states)
    cdef Py_ssize_t i
    for i in range(n_states):
        step.first_m += states[i] < FIRST_M
        step.first_b += states[i] < FIRST_B
    return step
