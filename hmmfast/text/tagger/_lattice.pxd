# Decode the words in `work.spans`, or lay out their whole lattice. Whatever returns a number
# returns -1 when out of memory.

from libc.stdint cimport int32_t, uint32_t

from hmmfast._kernels.lattice.candidates cimport Arc, Candidate, Step, best_arc
from hmmfast._native.buffer cimport reserve
from hmmfast.text.cutting._cutter cimport Workspace
from hmmfast.text.cutting._strings cimport Span
from hmmfast.text.tagger._tables cimport Tables, TagTables
from hmmfast.text.tagger._words cimport Word, guess, look_up, recall


cdef enum:
    BLOCK_WORDS = 256

cdef enum:  # of `work.scratch`
    WORD_BUFFER
    STEP_BUFFER
    CANDIDATE_BUFFER
    SCORE_BUFFER
    SOURCE_BUFFER

# Three arrays with a place for each candidate.
cdef struct Trellis:
    Candidate* candidates
    double* scores
    int32_t* sources  # how far back the best arc comes from
    Py_ssize_t size

cdef struct Lattice:
    Step* steps  # from boundary to boundary
    Py_ssize_t n_steps
    Py_ssize_t n_candidates
    double* scores  # room for two per candidate
    int32_t* path   # room for one per step


cdef inline int tag_words(TagTables owner, const uint32_t* chars, Workspace* work) noexcept nogil:
    """Fill `work.tags`."""
    cdef const Word* words = find_words(&owner.view, chars, work)
    cdef Py_ssize_t done = 0
    if words == NULL or reserve(&work.tags, (work.n_tokens + 1) * sizeof(int32_t)) == NULL:
        return -1
    while 0 <= done <= work.n_tokens:
        done = tag_block(owner, chars, words, done, work)
    return min(done, 0)


cdef inline Py_ssize_t tag_block(
    TagTables owner, const uint32_t* chars, const Word* words, Py_ssize_t start, Workspace* work
) noexcept nogil:
    """Tag the words after `start` up to one that has a single entry, and return its position.

    Every path passes such a word, so nothing after it can change the tags before it.
    """
    cdef Tables tables = owner.view  # a local, which no write below can change
    cdef Py_ssize_t stop = min(start + BLOCK_WORDS, work.n_tokens + 1)
    cdef Py_ssize_t t, at, n_targets, first = 0, end = 1  # the last step's candidates
    cdef Trellis trellis
    cdef Candidate target
    cdef Word word
    cdef Arc arc
    while words[stop].n_entries != 1:
        stop += 1
    if make_room(&trellis, 4 * BLOCK_WORDS + tables.n_tags, work) < 0:
        return -1
    trellis.candidates[0], trellis.scores[0] = recall(&tables, &words[start], 0), 0

    # The number of a word's candidates is hard to predict, so one loop makes and scores them.
    for t in range(start + 1, stop + 1):
        if end + tables.n_tags > trellis.size and make_room(&trellis, 2 * trellis.size, work) < 0:
            return -1
        word = words[t]
        n_targets = word.n_entries or guess(
            owner, chars, (<Span*>work.spans.data)[t - 1], trellis.candidates + end
        )
        for at in range(end, end + n_targets):
            target = recall(&tables, &word, at - end) if word.n_entries else trellis.candidates[at]
            trellis.candidates[at] = target
            arc = best_arc(
                trellis.candidates + first, end - first, trellis.scores + first, &target, True
            )
            trellis.scores[at], trellis.sources[at] = arc.score, at - first - arc.source
        first, end = end, end + n_targets

    cdef int32_t* tags = <int32_t*>work.tags.data
    for t in range(stop, start, -1):
        tags[t - 1] = trellis.candidates[first].state
        first -= trellis.sources[first]
    return stop


cdef inline int lay_out(
    TagTables owner, const uint32_t* chars, Workspace* work, Lattice* lattice
) noexcept nogil:
    cdef Py_ssize_t t, i, n_steps = work.n_tokens + 2, n_candidates = 0
    cdef Step* steps = <Step*>reserve(&work.scratch[STEP_BUFFER], n_steps * sizeof(Step))
    cdef const Word* words = find_words(&owner.view, chars, work)
    cdef Trellis trellis = Trellis(NULL, NULL, NULL, 0)
    if steps == NULL or words == NULL:
        return -1
    for t in range(n_steps):
        if make_room(&trellis, 2 * (n_candidates + owner.view.n_tags), work) < 0:
            return -1
        for i in range(words[t].n_entries):
            trellis.candidates[n_candidates + i] = recall(&owner.view, &words[t], i)
        steps[t].n_candidates = words[t].n_entries or guess(
            owner, chars, (<Span*>work.spans.data)[t - 1], trellis.candidates + n_candidates
        )
        n_candidates += steps[t].n_candidates
    for t in range(n_steps):
        steps[t].candidates = trellis.candidates
        trellis.candidates += steps[t].n_candidates
    lattice[0] = Lattice(steps, n_steps, n_candidates, trellis.scores, trellis.sources)
    return 0


cdef inline const Word* find_words(
    const Tables* tables, const uint32_t* chars, Workspace* work
) noexcept nogil:
    cdef size_t size = (work.n_tokens + 2) * sizeof(Word)
    cdef Word* words = <Word*>reserve(&work.scratch[WORD_BUFFER], size)
    cdef Tables local = tables[0]
    if words != NULL:
        look_up(&local, chars, <Span*>work.spans.data, work.n_tokens, words)
    return words


cdef inline int make_room(Trellis* trellis, size_t size, Workspace* work) noexcept nogil:
    trellis[0] = Trellis(
        <Candidate*>reserve(&work.scratch[CANDIDATE_BUFFER], size * sizeof(Candidate)),
        <double*>reserve(&work.scratch[SCORE_BUFFER], size * sizeof(double)),
        <int32_t*>reserve(&work.scratch[SOURCE_BUFFER], size * sizeof(int32_t)),
        size,
    )
    return 0 if trellis.candidates and trellis.scores and trellis.sources else -1
