cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from hmmfast._kernels.lattice.tagged_bmes cimport N_STATES, EmittingStates
from hmmfast.compat.jieba._cutters cimport CharacterTable
from hmmfast.compat.jieba._state_sets cimport CharacterStates, StateSet, Tier
from hmmfast.text.cutting._cutter cimport Workspace


cdef struct TaggedCharacter:
    EmittingStates emitting
    EmittingStates starting  # those of them that pay no floor at the first step
    bint is_regular          # some state emits it, and jieba tries each that does


@cython.final
cdef class TagModel(CharacterTable):
    cdef tuple tag_names
    cdef const uint8_t[::1] state_tags
    cdef const double[::1] log_start, log_arrive
    cdef double log_floor
    cdef const uint64_t[::1] character_states  # a `CharacterStates` per row
    cdef const uint8_t[::1] emitting_states
    cdef const double[::1] log_emit
    cdef bytearray memory  # of `characters`, and the lists that they point to
    cdef const TaggedCharacter* characters  # by row
    cdef StateSet successors[N_STATES]
    cdef StateSet predecessors[N_STATES]
    cdef Tier starts[2]

    # The state at each character; NULL when out of memory or interrupted.
    cdef const uint8_t* best_path(
        self, const uint32_t* chars, Py_ssize_t n_steps, Workspace* work
    ) noexcept nogil
    cdef int list_characters(self, const uint32_t[::1] first_emission) except -1
    cdef inline const CharacterStates* states_of(self, uint32_t char_) noexcept nogil
    cdef int keep_least_floored(
        self,
        const uint32_t* chars,
        Py_ssize_t n_steps,
        EmittingStates* steps,
        Py_ssize_t room,
        Workspace* work,
    ) noexcept nogil
    cdef inline double viterbi(
        self, const EmittingStates* steps, Py_ssize_t n_steps, double* scores, uint8_t* path
    ) noexcept nogil
    cdef int narrow_states(
        self, const uint32_t* chars, Py_ssize_t n_steps, StateSet* kept, Workspace* work
    ) noexcept nogil
