"""posseg: the route's words with their dictionary tags, and a 256-state HMM for the pools."""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from hmmfast._kernels.lattice.candidates cimport Candidate, Step, viterbi_candidates
from hmmfast._kernels.lattice.words cimport Lattice
from hmmfast._native.buffer cimport reserve
from hmmfast.compat.jieba._cutters cimport (
    ENGLISH, NUMBER, OTHER, BlockCutter, CharacterTable, RouteCutter, is_alphanumeric, is_digit,
    push_span, row_of,
)
from hmmfast.compat.jieba._lattice cimport CANDIDATE_BUFFER, PATH_BUFFER, SCORE_BUFFER
from hmmfast.compat.jieba._state_sets cimport (
    N_STATES, CharacterStates, StateSet, Tier, add_state, add_tiers, both, first_state, is_empty,
    neighbours, only_first,
)
from hmmfast.compat.jieba._words cimport NO_TAG, Edit, Words, find_edit
from hmmfast.text.cutting._cutter cimport Workspace, cut_text, return_workspace, token_strings
from hmmfast.text.cutting._strings cimport Span
from hmmfast.text.cutting._trie cimport trie_find

from array import array
from itertools import pairwise


@cython.final
cdef class TagModel(CharacterTable):
    """posseg's HMM. States are numbered from jieba's greatest, which wins its ties."""

    cdef tuple tag_names
    cdef const uint8_t[::1] state_tags, state_ends_word
    cdef const double[::1] log_start, log_trans
    cdef double log_floor
    # By row: a `CharacterStates`, and where the emissions start.
    cdef const uint64_t[::1] character_states
    cdef const uint32_t[::1] first_emission
    cdef const uint8_t[::1] emitting_states
    cdef const double[::1] log_emit
    cdef StateSet successors[N_STATES]
    cdef StateSet predecessors[N_STATES]
    cdef Tier starts[2]

    def __init__(self, stored):
        self.tag_names = stored.strings("tag_names")
        self.log_floor = stored.setting("log_floor", float)
        self.state_tags = stored.array("state_tags", "B")
        self.state_ends_word = stored.array("state_ends_word", "B")
        self.log_start = stored.array("log_start", "d")
        self.log_trans = stored.array("log_trans", "d")
        self.character_states = stored.array("character_states", "Q")
        self.first_emission = first_emission = stored.array("first_emission", "I")
        self.emitting_states = stored.array("emitting_states", "B")
        self.log_emit = stored.array("log_emit", "d")
        super().__init__(stored, len(self.first_emission) - 1)
        if not (
            len(self.state_tags) == len(self.state_ends_word) == len(self.log_start) == N_STATES
            and len(self.log_trans) == N_STATES * N_STATES
            and len(self.character_states) == (len(self.first_emission) - 1) * 8
            and all(0 <= end - start <= N_STATES for start, end in pairwise(first_emission))
            and self.first_emission[len(self.first_emission) - 1] == len(self.log_emit)
            and len(self.emitting_states) == len(self.log_emit)
            and max(stored.array("state_tags", "B")) < len(self.tag_names)
        ):
            raise stored.damaged("its tables don't fit each other")
        cdef int source, target
        self.starts[1].n_floors = 1
        for source in range(N_STATES):
            add_state(&self.starts[self.log_start[source] <= self.log_floor].states, source)
            for target in range(N_STATES):
                if self.log_trans[source * N_STATES + target] > self.log_floor:
                    add_state(&self.successors[source], target)
                    add_state(&self.predecessors[target], source)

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
            if tiers == NULL:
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

    cdef Py_ssize_t list_candidates(
        self, uint32_t char_, StateSet states, Candidate* candidates
    ) noexcept nogil:
        cdef Py_ssize_t row = row_of(self, char_), i, n_candidates = 0
        cdef int state
        for i in range(self.first_emission[row], self.first_emission[row + 1]):
            state = self.emitting_states[i]
            candidates[n_candidates] = self.candidate(state, self.log_emit[i])
            n_candidates += states.bits[state >> 6] >> (state & 63) & 1
        if n_candidates == 0:  # a state that pays a floor is the only one kept
            candidates[0] = self.candidate(first_state(states), self.log_floor)
        return max(n_candidates, 1)

    cdef inline Candidate candidate(self, int state, double log_emit) noexcept nogil:
        return Candidate(&self.log_trans[state * N_STATES], NULL, log_emit, state)

    cdef const int32_t* best_path(
        self, const uint32_t* chars, Py_ssize_t n_steps, Workspace* work
    ) noexcept nogil:
        """The state at each character; NULL when out of memory."""
        cdef Step* steps = <Step*>reserve(
            &work.scratch[PATH_BUFFER],
            n_steps * (sizeof(Step) + sizeof(StateSet) + sizeof(int32_t)),
        )
        if steps == NULL:
            return NULL
        cdef StateSet* kept = <StateSet*>(steps + n_steps)
        cdef int32_t* path = <int32_t*>(kept + n_steps)
        cdef Candidate* candidates = NULL
        cdef Py_ssize_t t, i, n_candidates = 0
        if self.narrow_states(chars, n_steps, kept, work) < 0:
            return NULL
        for t in range(n_steps):
            candidates = <Candidate*>reserve(
                &work.scratch[CANDIDATE_BUFFER], (n_candidates + N_STATES + 1) * sizeof(Candidate)
            )
            if candidates == NULL:
                return NULL
            steps[t].n_candidates = self.list_candidates(
                chars[t], kept[t], candidates + n_candidates
            )
            n_candidates += steps[t].n_candidates
        for i in range(steps[0].n_candidates):
            candidates[i].log_emit += self.log_start[candidates[i].state]
        for t in range(n_steps):
            steps[t].candidates = candidates
            candidates += steps[t].n_candidates
        cdef double* scores = <double*>reserve(
            &work.scratch[SCORE_BUFFER], n_candidates * sizeof(double)
        )
        if scores == NULL:
            return NULL
        viterbi_candidates(steps, n_steps, False, scores, path)
        return path


@cython.final
cdef class TagCutter(RouteCutter):
    """jieba's posseg; with no model, its `HMM=False`."""

    cdef TagModel model
    # The index in `tag_names` of each tag of the model, the dictionary and the user.
    cdef const int32_t[::1] model_tags, dictionary_tags, user_tags

    def __init__(self, Words words, scanning, TagModel model):
        BlockCutter.__init__(self, words, scanning)
        self.model, self.uses_hmm = model, model is not None
        numbers = {"x": OTHER, "m": NUMBER, "eng": ENGLISH}
        self.model_tags = number_tags(model.tag_names if self.uses_hmm else (), numbers)
        self.dictionary_tags = number_tags(self.snapshot.dictionary.tag_names, numbers)
        self.user_tags = number_tags(list(words.tag_numbers), numbers)
        self.tag_names = tuple(numbers)

    def pairs(self, text):
        """The tokens of `text`, each as a `pair`."""
        cdef Workspace* work = cut_text(self, text)
        cdef const int32_t* tags = <int32_t*>work.tags.data
        cdef list tokens
        cdef pair token
        cdef Py_ssize_t i
        try:
            tokens = token_strings(text, work)
            for i in range(work.n_tokens):
                token = pair.__new__(pair)
                token.word, token.flag = tokens[i], self.tag_names[tags[i]]
                tokens[i] = token
            return tokens
        finally:
            return_workspace(work)

    cdef int cut(self, const uint32_t* chars, Py_ssize_t n_chars, Workspace* work) noexcept nogil:
        if reserve(&work.tags, n_chars * sizeof(int32_t)) == NULL:
            return -1
        memset(work.tags.data, NO_TAG, n_chars * sizeof(int32_t))
        return BlockCutter.cut(self, chars, n_chars, work)

    cdef int read_lattice(
        self, const uint32_t* chars, int32_t offset, Lattice* lattice, Workspace* work
    ) noexcept nogil:
        cdef const Span* spans = <Span*>work.spans.data
        cdef int32_t* tags = <int32_t*>work.tags.data
        cdef Py_ssize_t i, first = work.n_tokens
        if RouteCutter.read_lattice(self, chars, offset, lattice, work) < 0:
            return -1
        for i in range(first, work.n_tokens):
            if not lattice.is_open[spans[i].start - offset]:
                tags[i] = OTHER
            elif tags[i] == NO_TAG:
                tags[i] = self.look_up(chars + spans[i].start, spans[i].end - spans[i].start)
        return 0

    cdef inline int32_t look_up(self, const uint32_t* chars, Py_ssize_t n_chars) noexcept nogil:
        if not self.uses_hmm and n_chars == 1 and is_alphanumeric(chars[0]):
            return ENGLISH
        cdef const Edit* edit
        if self.words_view.edits != NULL:
            edit = find_edit(self.words_view, chars, n_chars)
            if edit != NULL and edit.tag != NO_TAG:
                return self.user_tags[edit.tag]
        cdef int32_t tag = self.words_view.tags[trie_find(&self.words_view.trie, chars, n_chars)]
        return OTHER if tag == NO_TAG else self.dictionary_tags[tag]

    cdef int add_token(self, int32_t start, int32_t end, int kind, Workspace* work) noexcept nogil:
        (<int32_t*>work.tags.data)[work.n_tokens] = kind
        push_span(work, start, end)
        return 0

    cdef int32_t scan_token(
        self, const uint32_t* chars, int32_t start, int32_t end, int* kind
    ) noexcept nogil:
        cdef int32_t at = start
        while at < end and (is_digit(chars[at]) or chars[at] == c"."):
            at += 1
        kind[0] = NUMBER if at > start else ENGLISH
        if at == start:
            while at < end and is_alphanumeric(chars[at]):
                at += 1
        return at

    cdef int decode(
        self, const uint32_t* chars, int32_t start, int32_t end, Workspace* work
    ) noexcept nogil:
        cdef const int32_t* path = self.model.best_path(chars + start, end - start, work)
        cdef int32_t at, state, word_start = start
        if path == NULL:
            return -1
        for at in range(start, end):
            state = path[at - start]
            # A path may stop inside a word. All the states of a word have one tag.
            if self.model.state_ends_word[state] or at == end - 1:
                self.add_token(
                    word_start, at + 1, self.model_tags[self.model.state_tags[state]], work
                )
                word_start = at + 1
        return 0


cdef object number_tags(names, dict numbers):
    return array("i", [numbers.setdefault(name, len(numbers)) for name in names])


# Two strings can't form a cycle, and the collector's bookkeeping would double a pair's cost.
@cython.no_gc
@cython.freelist(256)
cdef class pair:
    """A word and its part of speech."""

    cdef public object word, flag

    def __init__(self, word, flag):
        self.word, self.flag = word, flag

    def __str__(self):
        return f"{self.word}/{self.flag}"

    def __unicode__(self):
        return str(self)

    def __repr__(self):
        return f"pair({self.word!r}, {self.flag!r})"

    def __iter__(self):
        return iter((self.word, self.flag))

    def __lt__(self, other):
        return self.word < other.word

    def __eq__(self, other):
        is_pair = isinstance(other, pair) or type(other).__module__ == "jieba.posseg"
        return is_pair and self.word == other.word and self.flag == other.flag

    def __hash__(self):
        return hash(self.word)

    def __reduce__(self):
        return type(self), (self.word, self.flag)

    def encode(self, arg):
        return str(self).encode(arg)
