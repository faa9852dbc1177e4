# Viterbi where each step allows only a few of the states, and may adjust their arcs.
#
#   score[t][j] = max over i of (score[t-1][i] + i.log_leave[j.state] + adjustment) + j.log_emit
#
# for candidates i of step t-1 and j of step t, summed in that order. Of the candidates whose
# complete sums tie, minus infinity included, the first wins. Without `is_adjusted`, this is a plain
# HMM. With it, both ends of an arc adjust its score, each by the state at the other end.
# Adjustments are whole numbers, so all scores are then in some fraction of a nat.

from libc.stdint cimport int8_t, int32_t


cdef struct Adjustment:
    int8_t leaving   # for this state at the next step
    int8_t entering  # from this state at the previous step

cdef struct Candidate:
    const double* log_leave        # a transition row
    const Adjustment* adjustments  # by state; read only if `is_adjusted`
    double log_emit                # at the first step, the start score too
    int32_t state

# Steps may share their candidates.
cdef struct Step:
    const Candidate* candidates
    Py_ssize_t n_candidates  # at least 1


cdef struct Arc:
    double score  # of the best path that ends with it
    Py_ssize_t source


cdef inline Arc best_arc(
    const Candidate* sources,
    Py_ssize_t n_sources,
    const double* scores,  # per source
    const Candidate* target,
    bint is_adjusted,
) noexcept nogil:
    """One cell of the recursion. Sources are compared before `log_emit` is added."""
    cdef double score, best = follow_arc(scores[0], sources, target, is_adjusted)
    cdef Py_ssize_t i, winner = 0
    for i in range(1, n_sources):
        score = follow_arc(scores[i], &sources[i], target, is_adjusted)
        winner += (i - winner) & -<Py_ssize_t>(score > best)
        best = best if best > score else score
    return Arc(best + target.log_emit, winner)


cdef inline double viterbi_candidates(
    const Step* steps,
    Py_ssize_t n_steps,  # at least 1
    bint is_adjusted,
    double* scores,      # scratch: one per candidate of every step
    int32_t* path,       # out: the state at each step
) noexcept nogil:
    """Write the best path and return its score."""
    cdef:
        const Candidate* sources = steps[0].candidates
        const Candidate* target
        Py_ssize_t n_sources = steps[0].n_candidates
        Py_ssize_t t, i, j, winner = 0
        double best, score, path_score

    for i in range(n_sources):
        scores[i] = sources[i].log_emit
    for t in range(1, n_steps):
        for j in range(steps[t].n_candidates):
            target = &steps[t].candidates[j]
            scores[n_sources + j] = best_arc(sources, n_sources, scores, target, is_adjusted).score
        scores += n_sources
        sources = steps[t].candidates
        n_sources = steps[t].n_candidates

    for i in range(1, n_sources):
        winner = i if scores[i] > scores[winner] else winner
    path_score = scores[winner]
    target = &sources[winner]

    # Finding each winner again costs less than keeping back-pointers for the losers too.
    for t in range(n_steps - 1, 0, -1):
        path[t] = target.state
        sources = steps[t - 1].candidates
        n_sources = steps[t - 1].n_candidates
        best = scores[winner]
        scores -= n_sources
        for winner in range(n_sources):
            score = follow_arc(scores[winner], &sources[winner], target, is_adjusted)
            if score + target.log_emit >= best:
                break
        target = &sources[winner]
    path[0] = target.state
    return path_score


cdef inline double follow_arc(
    double score, const Candidate* source, const Candidate* target, bint is_adjusted
) noexcept nogil:
    score += source.log_leave[target.state]
    if is_adjusted:
        score += (
            source.adjustments[target.state].leaving + target.adjustments[source.state].entering
        )
    return score
