"""The part of a batch that a kernel is working on: a window of steps from a group of sequences.

A group's sequences, its members, take each step together, so that they share each pass over the
transition matrix. Windows keep the working rows in cache, and the memory the same for any length
of sequence. In every kernel:

    k     is a window, which holds the steps from k * capacity on
    m     is a member
    t     is a step, counted from the window's first
    v     is a vector within a padded row
    slot  is m * capacity + t, the index into arrays that have one entry per member and step
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from hmmfast._kernels.dense.emissions cimport find_scores, needs_converting
from hmmfast._kernels.dense.interface cimport LOG_BETA, Share, has_stack
from hmmfast._native.arena cimport Arena, take, take_doubles


cdef enum:
    CACHED_STATES = 64  # up to here the matrix stays in the nearest cache
    SMALL_GROUP = 4
    MAX_GROUP = 16
    WINDOW_CELLS = 2048  # per sequence
    MIN_WINDOW_STEPS = 128
    MIN_SHORT_WINDOW = 8


cdef struct Member:
    Py_ssize_t index  # in the batch
    Py_ssize_t first  # the position of its first step
    Py_ssize_t length


cdef struct Window:
    Member* members  # longest first, so those still under way are always the first few
    Py_ssize_t n_members
    Py_ssize_t max_members
    Py_ssize_t start  # the step of each member that comes first in this window
    Py_ssize_t capacity  # in steps
    Py_ssize_t max_windows  # how many windows the share's longest sequence fills
    # Member m's padded row for step `start + t` is `t * pitch + m * stride` into these two.
    double* incoming  # what reaches each state from the step before
    double* outgoing  # the same with the step's emission. t = -1 is the step before the window
    Py_ssize_t pitch  # the doubles in one step of all members
    Py_ssize_t stride  # the doubles in one padded row
    const double** scores  # the emission row of that step is `scores[m * capacity + t]`
    double* converted  # room for the emission rows that need converting
    int32_t* states  # room for two lists of states


cdef inline Window new_window(
    const Share* share, bint one_by_one, bint saves_memory, Arena* arena
) noexcept nogil:
    """An empty window with room for any group of the share's sequences. `take_rows` comes next."""
    cdef Window window
    memset(&window, 0, sizeof(window))
    cdef Py_ssize_t index, longest = 1, n = share.chain.n_states
    for index in range(share.first, share.stop):
        if not is_done(share, index):
            longest = max(longest, share.emissions.lengths[index])
    one_by_one |= has_stack(share.chain)
    window.max_members = 1 if one_by_one else SMALL_GROUP if n <= CACHED_STATES else MAX_GROUP
    window.max_members = min(window.max_members, share.stop - share.first)
    window.capacity = min(longest, max(MIN_WINDOW_STEPS, WINDOW_CELLS // (n + 4)))
    if saves_memory:  # about sqrt(T / 2) steps make windows plus checkpoints smallest
        window.capacity = min(window.capacity, MIN_SHORT_WINDOW + <Py_ssize_t>sqrt(longest / 2.0))
    window.max_windows = (longest + window.capacity - 1) // window.capacity
    window.stride = share.chain.stride
    window.pitch = window.max_members * window.stride
    cdef Py_ssize_t n_rows = window.max_members * window.capacity
    window.members = <Member*>take(arena, window.max_members, sizeof(Member))
    window.scores = <const double**>take(arena, n_rows, sizeof(double*))
    if needs_converting(share.emissions):
        window.converted = take_doubles(arena, n_rows * n)
    window.states = <int32_t*>take(arena, 2 * n, sizeof(int32_t))
    return window


cdef inline void take_rows(Window* window, bint keeps_incoming, Arena* arena) noexcept nogil:
    """Unless it `keeps_incoming`, each outgoing row takes the place of its incoming row."""
    cdef Py_ssize_t size = window.capacity * window.pitch
    window.outgoing = take_doubles(arena, window.pitch + (2 if keeps_incoming else 1) * size)
    if not arena.failed:
        window.outgoing += window.pitch
        window.incoming = window.outgoing + (size if keeps_incoming else 0)


cdef inline bint is_done(const Share* share, Py_ssize_t index) noexcept nogil:
    return share.is_done != NULL and share.is_done[index]


cdef inline bint next_member(Share* share, Member* member) noexcept nogil:
    """Take the share's next sequence that is neither empty nor done. False at the end."""
    while share.first < share.stop:
        member[0] = Member(
            share.first, share.emissions.firsts[share.first], share.emissions.lengths[share.first]
        )
        share.first += 1
        if member.length == 0:
            share.scores[member.index] = 0
        elif not is_done(share, member.index):
            return True
    return False


cdef inline bint next_group(Share* share, Window* window) noexcept nogil:
    """Take the share's next sequences as the members. False at the end."""
    cdef Member member
    cdef Py_ssize_t place
    window.n_members = 0
    while window.n_members < window.max_members and next_member(share, &member):
        place = window.n_members
        while place > 0 and window.members[place - 1].length < member.length:
            window.members[place] = window.members[place - 1]
            place -= 1
        window.members[place] = member
        window.n_members += 1
    return window.n_members > 0


cdef inline Py_ssize_t count_windows(const Window* window, Py_ssize_t m) noexcept nogil:
    cdef Py_ssize_t length = window.members[m].length
    return 1 if length <= window.capacity else (length + window.capacity - 1) // window.capacity


cdef inline Py_ssize_t count_members(const Window* window, Py_ssize_t t) noexcept nogil:
    """How many members have a step `start + t`."""
    cdef Py_ssize_t count = window.n_members
    while count > 0 and window.members[count - 1].length <= window.start + t:
        count -= 1
    return count


cdef inline Py_ssize_t count_steps(const Window* window, Py_ssize_t m) noexcept nogil:
    """How many of member m's steps lie in the window."""
    return min(window.capacity, window.members[m].length - window.start)


cdef inline bint ends_here(const Window* window, Py_ssize_t m) noexcept nogil:
    return window.members[m].length - window.start <= window.capacity


cdef inline Py_ssize_t row_offset(const Window* window, Py_ssize_t m, Py_ssize_t t) noexcept nogil:
    return t * window.pitch + m * window.stride


cdef inline Py_ssize_t direction(const Share* share) noexcept nogil:
    return -1 if share.output == LOG_BETA else 1


cdef inline Py_ssize_t first_position(
    const Share* share, const Window* window, Py_ssize_t m
) noexcept nogil:
    """The position of member m's first step in the window."""
    if direction(share) < 0:
        return window.members[m].first + window.members[m].length - 1 - window.start
    return window.members[m].first + window.start


cdef inline Py_ssize_t matrix_position(
    const Share* share, const Window* window, Py_ssize_t t
) noexcept nogil:
    """The position of the matrix between steps t - 1 and t, for a group of one member."""
    cdef Py_ssize_t first = first_position(share, window, 0)
    return first + t if direction(share) > 0 else first - t + 1


cdef inline void find_member_scores(
    const Share* share, Window* window, Py_ssize_t m, Py_ssize_t t, Py_ssize_t count
) noexcept nogil:
    """Fill in `scores` for `count` of member m's steps, from t on."""
    cdef Py_ssize_t slot = m * window.capacity + t, n = share.chain.n_states
    find_scores(
        share.emissions,
        n,
        first_position(share, window, m) + t * direction(share),
        direction(share),
        count,
        window.scores + slot,
        window.converted + slot * n if window.converted != NULL else NULL,
    )


cdef inline double* last_rows(const Window* window) noexcept nogil:
    """The outgoing rows of a full window's last step."""
    return window.outgoing + (window.capacity - 1) * window.pitch


cdef inline void resume_from(Window* window, const double* rows) noexcept nogil:
    """Set the outgoing rows of the step before the window."""
    memcpy(window.outgoing - window.pitch, rows, window.n_members * window.stride * sizeof(double))


cdef inline void save_checkpoint(const Window* window, double* rows) noexcept nogil:
    """Save what `resume_from` needs to compute this window again."""
    memcpy(rows, window.outgoing - window.pitch, window.n_members * window.stride * sizeof(double))
