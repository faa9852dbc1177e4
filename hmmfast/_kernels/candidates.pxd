# Viterbi where each step allows only a few of the states, and brings its own arc scores.
#
#   score[t][j] = max over i of ((score[t-1][i] + i.log_leave[j.state])
#                                + j.log_enter[i.state]) + j.log_emit
#
# for candidates i of step t-1 and j of step t, summed in that order. Of the candidates whose
# complete sums tie, minus infinity included, the first wins.

from libc.stdint cimport int32_t


cdef struct Candidate:
    const double* log_leave  # by the next step's state: in a plain HMM, a transition row
    const double* log_enter  # by the previous step's state; read only if `has_enter`
    double log_emit          # at the first step, the start score too
    int32_t state

# Steps may share their candidates.
cdef struct Step:
    const Candidate* candidates
    Py_ssize_t n_candidates  # at least 1


cdef inline double viterbi_candidates(
    const Step* steps,
    Py_ssize_t n_steps,  # at least 1
    bint has_enter,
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
            best = follow_arc(scores[0], sources, target, has_enter)
            for i in range(1, n_sources):
                score = follow_arc(scores[i], &sources[i], target, has_enter)
                best = best if best > score else score
            scores[n_sources + j] = best + target.log_emit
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
        winner = 0
        while winner < n_sources - 1 and (
            follow_arc(scores[winner], &sources[winner], target, has_enter) + target.log_emit < best
        ):
            winner += 1
        target = &sources[winner]
    path[0] = target.state
    return path_score


cdef inline double follow_arc(
    double score, const Candidate* source, const Candidate* target, bint has_enter
) noexcept nogil:
    score += source.log_leave[target.state]
    return score + target.log_enter[source.state] if has_enter else score
