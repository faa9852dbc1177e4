"""The lattice of a tagger: each step has a few options, and both ends of an arc adjust its score.

    arc(i, j) = transitions[i.tag, j.tag] + j.score
                + adjustments[i.row, j.tag].leaving + adjustments[j.row, i.tag].entering
    best[t][j] = max over the options i of step t - 1 of best[t - 1][i] + arc(i, j)

Scores are whole numbers, and the first option wins a tie. The trick: most steps have one or two
options, in no order that a CPU could predict. So steps with a single arc are left out beforehand,
and most others are scored as two by two.
"""

from libc.math cimport INFINITY
from libc.stdint cimport INT64_MIN, int8_t, int32_t, int64_t, uint16_t

from hmmfast._kernels.lattice.layers cimport Layer
from hmmfast._native.platform cimport prefetch, specialised, usually
from hmmfast._support.interrupts cimport must_stop


cdef enum:
    UNITS_PER_NAT = 16
    TAG_LIMIT = 4096
    STEPS_AHEAD = 12  # how early the rows of adjustments are fetched
    FORBIDDEN = -(1 << 26)  # a transition that is impossible

cdef struct TagOption:
    int32_t score
    uint16_t tag
    uint16_t row  # of `adjustments`

cdef struct TagStep:
    const TagOption* options
    Py_ssize_t n_options  # from 1 to TAG_LIMIT

# A step that has more than one arc.
cdef struct OpenStep:
    const TagStep* step
    int32_t* tag  # where its result goes

cdef struct TagAdjustment:
    int8_t leaving   # for this tag at the next step
    int8_t entering  # from this tag at the step before

cdef struct TagArcs:
    size_t n_states                   # the tags, then the sentence boundary
    size_t row_length                 # of `adjustments`: `n_states`, padded to whole cache lines
    const int32_t* transitions        # from row to column
    const TagAdjustment* adjustments  # rows by state


cdef inline int64_t _arc(const TagArcs* arcs, TagOption source, TagOption target) noexcept nogil:
    """Without the target's own score."""
    return (
        <int64_t>arcs.transitions[source.tag * arcs.n_states + target.tag]
        + arcs.adjustments[source.row * arcs.row_length + target.tag].leaving
        + arcs.adjustments[target.row * arcs.row_length + source.tag].entering
    )


cdef inline specialised _advance(
    const TagArcs* arcs, const TagStep* step, bint as_pairs, const int64_t* before, int64_t* cells
) noexcept nogil:
    """Fill the cells of one step. In a pair, a lone option stands twice.

    A cell is its score times TAG_LIMIT, plus how far its best source is from TAG_LIMIT - 1, so
    that one comparison picks the score and the source.
    """
    cdef Py_ssize_t i, j, n_sources = (step - 1).n_options, n_targets = step.n_options
    cdef TagOption source, target
    cdef int64_t best
    for j in range(2 if as_pairs else n_targets):
        target, best = step.options[j * (n_targets - 1) if as_pairs else j], INT64_MIN
        for i in range(2 if as_pairs else n_sources):
            source = (step - 1).options[i * (n_sources - 1) if as_pairs else i]
            best = max(
                best, (before[i] | TAG_LIMIT - 1) - i + _arc(arcs, source, target) * TAG_LIMIT
            )
        cells[j] = best + <int64_t>target.score * TAG_LIMIT
    if not as_pairs and n_targets == 1:
        cells[1] = cells[0]


cdef inline size_t scratch_size(Py_ssize_t n_steps, Py_ssize_t n_options) noexcept nogil:
    """The bytes that `best_tags` needs, given the options of all steps together."""
    return n_steps * sizeof(OpenStep) + (n_options + n_steps) * sizeof(int64_t)


cdef inline int best_tags(
    TagArcs arcs,
    const TagStep* steps,  # the first and the last are boundaries
    Py_ssize_t n_steps,
    void* scratch,
    int32_t* tags,         # out: the tag of each step that isn't a boundary, and one to spare
    Py_ssize_t* unchecked,
) noexcept nogil:
    """Viterbi. Returns -1 when interrupted."""
    cdef OpenStep* open_steps = <OpenStep*>scratch
    cdef int64_t* cells = <int64_t*>(open_steps + n_steps)
    cdef int64_t* before
    cdef const TagStep* step
    cdef Py_ssize_t t, i, n_open = 0, winner = 0
    cdef int32_t boundary = arcs.n_states - 1
    for t in range(1, n_steps):
        tags[0] = steps[t].options.tag
        open_steps[n_open] = OpenStep(steps + t, tags)
        n_open += steps[t - 1].n_options | steps[t].n_options > 1
        tags += tags[0] != boundary

    cells[0] = cells[1] = 0
    for i in range(n_open):
        step = open_steps[min(i + <Py_ssize_t>STEPS_AHEAD, n_open - 1)].step
        prefetch(arcs.adjustments + step.options[0].row * arcs.row_length)
        prefetch(arcs.adjustments + step.options[step.n_options > 1].row * arcs.row_length)
        prefetch(arcs.adjustments + (step - 1).options[0].row * arcs.row_length)
        step = open_steps[i].step
        before, cells = cells, cells + max((step - 1).n_options, 2)
        if usually(((step - 1).n_options - 1 | step.n_options - 1) < 2):
            _advance(&arcs, step, True, before, cells)
        else:
            _advance(&arcs, step, False, before, cells)
            if must_stop(unchecked, 4 * (step - 1).n_options * step.n_options):
                return -1

    for i in reversed(range(n_open)):
        step = open_steps[i].step
        if step.options[winner].tag != boundary:
            open_steps[i].tag[0] = step.options[winner].tag
        winner = ~cells[winner] & TAG_LIMIT - 1
        cells -= max((step - 1).n_options, 2)
    return 0


cdef inline size_t layer_size(const TagStep* step) noexcept nogil:
    """The bytes that `as_layer` takes: a multiple of 8."""
    return (12 * (step - 1).n_options * step.n_options + 4 * step.n_options + 11) & ~7


cdef inline Layer as_layer(const TagArcs* arcs, const TagStep* step, char* memory) noexcept nogil:
    """The arcs from the step before into `step`, by target and then by source."""
    cdef Py_ssize_t i, j, n_sources = (step - 1).n_options, n_targets = step.n_options
    cdef double* scores = <double*>memory
    cdef int32_t* sources = <int32_t*>(scores + n_sources * n_targets)
    cdef int32_t* first_arcs = sources + n_sources * n_targets
    cdef int64_t score
    for j in range(n_targets):
        first_arcs[j] = j * n_sources
        for i in range(n_sources):
            score = _arc(arcs, (step - 1).options[i], step.options[j]) + step.options[j].score
            sources[j * n_sources + i] = i
            scores[j * n_sources + i] = (
                score / <double>UNITS_PER_NAT if score > FORBIDDEN // 2 else -INFINITY
            )
    first_arcs[n_targets] = n_targets * n_sources
    return Layer(n_targets, first_arcs, sources, scores)
