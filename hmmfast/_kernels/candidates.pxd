# Viterbi where each step allows only a few of the states, and brings its own arc scores.
#
#   score[t][j] = max over i of ((score[t-1][i] + i.log_leave[j.state])
#                                + j.log_enter[i.state]) + j.log_emit
#
# for candidates i of step t-1 and j of step t. The sums are made in that order and compared only
# when complete. A plain HMM points `log_leave` at its transition row and `log_enter` at zeros.

from libc.stdint cimport int32_t, uint16_t


cdef struct Candidate:
    const double* log_leave  # by the next step's state
    const double* log_enter  # by the previous step's state
    double log_emit          # at the first step, the start score too
    int32_t state

# Steps may share their candidates.
cdef struct Step:
    const Candidate* candidates
    Py_ssize_t n_candidates  # from 1 to 65,536


cdef inline double viterbi_candidates(
    const Step* steps,
    Py_ssize_t n_steps,     # at least 1
    bint last_wins,         # ties go to the last of a step's candidates, not the first
    double* scores,         # scratch: twice the most candidates of any step
    uint16_t* came_from,    # scratch: one per candidate of every step
    int32_t* path,          # out: the state at each step
) noexcept nogil:
    """Write the best path and return its score. Minus infinity ties like any other score."""
    cdef:
        const Candidate* sources = steps[0].candidates
        const Candidate* target
        Py_ssize_t n_sources = steps[0].n_candidates
        Py_ssize_t t, i, j, winner
        # The scores of two successive steps are interleaved.
        double* before = scores
        double* after = scores + 1
        double best, score
        bint is_better

    for i in range(n_sources):
        before[2 * i] = sources[i].log_emit

    for t in range(1, n_steps):
        for j in range(steps[t].n_candidates):
            target = &steps[t].candidates[j]
            winner = 0
            best = arc_total(before[0], sources, target)
            for i in range(1, n_sources):
                score = arc_total(before[2 * i], &sources[i], target)
                is_better = score >= best if last_wins else score > best
                winner = i if is_better else winner
                best = best if best > score else score
            after[2 * j] = best
            came_from[j] = <uint16_t>winner
        sources = steps[t].candidates
        n_sources = steps[t].n_candidates
        came_from += n_sources
        before, after = after, before

    winner = 0
    best = before[0]
    for i in range(1, n_sources):
        score = before[2 * i]
        is_better = score >= best if last_wins else score > best
        winner = i if is_better else winner
        best = best if best > score else score

    for t in range(n_steps - 1, 0, -1):
        path[t] = steps[t].candidates[winner].state
        came_from -= steps[t].n_candidates
        winner = came_from[winner]
    path[0] = steps[0].candidates[winner].state
    return best


cdef inline double arc_total(
    double score, const Candidate* source, const Candidate* target
) noexcept nogil:
    score += source.log_leave[target.state]
    return score + target.log_enter[source.state] + target.log_emit
