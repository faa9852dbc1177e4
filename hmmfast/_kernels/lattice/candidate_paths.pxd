# Sums over the paths of a candidate lattice, and its next best paths. See `candidates.pxd`; the
# candidates here all have adjustments, and the last step has just one. Scores count in `unit`
# nats.

from libc.math cimport INFINITY, exp, log1p

from hmmfast._kernels.lattice.candidates cimport Candidate, Step, follow_arc


cdef inline double log_add(double a, double b, double unit) noexcept nogil:
    if a < b:
        a, b = b, a
    return a if b == -INFINITY else a + log1p(exp((b - a) * unit)) / unit


cdef inline double forward_candidates(
    const Step* steps,
    Py_ssize_t n_steps,
    double unit,
    double* log_alpha,  # out: one per candidate
) noexcept nogil:
    """Return the log of the summed scores of all paths."""
    cdef const Candidate* target
    cdef Py_ssize_t t, i, j, n_sources = steps[0].n_candidates
    cdef double score, total
    for i in range(n_sources):
        log_alpha[i] = steps[0].candidates[i].log_emit
    for t in range(1, n_steps):
        for j in range(steps[t].n_candidates):
            target = &steps[t].candidates[j]
            total = -INFINITY
            for i in range(n_sources):
                score = follow_arc(log_alpha[i], &steps[t - 1].candidates[i], target, True)
                total = log_add(total, score, unit)
            log_alpha[n_sources + j] = total + target.log_emit
        log_alpha += n_sources
        n_sources = steps[t].n_candidates
    return log_alpha[0]


cdef inline void smooth_candidates(
    const Step* steps,
    Py_ssize_t n_steps,
    Py_ssize_t n_candidates,  # of all steps
    double unit,
    const double* log_alpha,
    double* posteriors,       # out: one per candidate
) noexcept nogil:
    """Hand each candidate's probability back to its sources, by their shares of its alpha."""
    cdef const Candidate* source
    cdef const Candidate* target
    cdef Py_ssize_t t, i, j, sources, targets = n_candidates - 1
    cdef double score
    for i in range(n_candidates):
        posteriors[i] = i == targets
    for t in range(n_steps - 1, 0, -1):
        sources = targets - steps[t - 1].n_candidates
        for j in range(steps[t].n_candidates):
            if posteriors[targets + j] == 0:
                continue
            target = &steps[t].candidates[j]
            for i in range(steps[t - 1].n_candidates):
                source = &steps[t - 1].candidates[i]
                score = follow_arc(log_alpha[sources + i], source, target, True)
                score += target.log_emit - log_alpha[targets + j]
                posteriors[sources + i] += posteriors[targets + j] * exp(score * unit)
        targets = sources


cdef inline list best_paths(
    const Step* steps,
    Py_ssize_t n_steps,
    Py_ssize_t n_candidates,  # of all steps
    const double* scores,     # as `viterbi_candidates` leaves them
    Py_ssize_t n_paths,
):
    """The best possible paths, as (score, states).

    A path is the end of a better one, then a detour that loses some score against the winner at
    that step, then winners all the way back to the start.
    """
    from heapq import heappop, heappush, nsmallest

    cdef list paths = [], states
    cdef const Candidate* target
    cdef Py_ssize_t t, i, j, winner, first, parent
    cdef double score, loss
    # (minus the score, the path that it leaves, the step, its first candidate, the one taken)
    cdef list detours = [(-scores[n_candidates - 1], -1, n_steps - 1, n_candidates - 1, 0)]
    while detours and len(paths) < n_paths:
        cost, parent, t, first, j = heappop(detours)
        score = -cost
        states = list(paths[parent][1]) if paths else [0] * n_steps
        while t > 0:
            target = &steps[t].candidates[j]
            states[t] = target.state
            t, winner = t - 1, -1
            for i in range(steps[t].n_candidates):
                loss = scores[first + j] - target.log_emit - follow_arc(
                    scores[first - steps[t].n_candidates + i], &steps[t].candidates[i], target, True
                )
                if loss <= 0 and winner < 0:
                    winner = i
                elif loss < INFINITY:
                    heappush(
                        detours, (loss - score, len(paths), t, first - steps[t].n_candidates, i)
                    )
            first -= steps[t].n_candidates
            j = max(winner, 0)
        states[0] = steps[0].candidates[j].state
        paths.append((score, states))
        if len(detours) > 4 * n_paths:
            detours = nsmallest(n_paths, detours)
    return paths
