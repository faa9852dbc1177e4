"""The part of a batch that a kernel has in hand: a block of steps from a group of sequences.

A group moves in lockstep, so that its members share each pass over the transition matrix.
Blocks keep the working rows in cache, and the memory the same for any length of sequence.
"""

from libc.string cimport memcpy, memset

from hmmfast._kernels.dense.emissions cimport find_scores, needs_converting
from hmmfast._kernels.dense.interface cimport LOG_BETA, Job
from hmmfast._native.arena cimport Arena, take, take_doubles


cdef enum:
    CACHED_STATES = 64  # up to here the matrix stays in the nearest cache
    SMALL_GROUP = 4
    MAX_GROUP = 16
    BLOCK_CELLS = 2048  # per sequence
    MIN_BLOCK_STEPS = 128


cdef struct Member:
    Py_ssize_t index  # in the batch
    Py_ssize_t first  # the position of its first step
    Py_ssize_t length


cdef struct Block:
    Member* members  # longest first, so those still under way are always the first few
    Py_ssize_t n_members
    Py_ssize_t max_members
    Py_ssize_t start  # the step of each member that comes first in this block
    Py_ssize_t capacity  # in steps
    Py_ssize_t max_blocks  # how many blocks the job's longest sequence fills
    # Member m's padded row for step `start + t` is `t * pitch + m * stride` into these two.
    double* incoming  # what reaches each state from the step before
    double* outgoing  # the same with the step's emission. t = -1 is the step before the block
    Py_ssize_t pitch
    Py_ssize_t stride
    const double** scores  # the emission row of that step is `scores[m * capacity + t]`
    double* converted


cdef inline Block new_block(const Job* job, bint one_by_one, Arena* arena) noexcept nogil:
    """An empty block with room for any group of the job's sequences."""
    cdef Block block
    memset(&block, 0, sizeof(block))
    cdef Py_ssize_t index, longest = 1, n = job.chain.n_states
    for index in range(job.first, job.stop):
        longest = max(longest, job.steps.lengths[index])
    block.max_members = 1 if one_by_one else SMALL_GROUP if n <= CACHED_STATES else MAX_GROUP
    block.max_members = min(block.max_members, job.stop - job.first)
    block.capacity = min(longest, max(MIN_BLOCK_STEPS, BLOCK_CELLS // (n + 4)))
    block.max_blocks = (longest + block.capacity - 1) // block.capacity
    block.stride = job.chain.stride
    block.pitch = block.max_members * block.stride
    block.members = <Member*>take(arena, block.max_members, sizeof(Member))
    block.scores = <const double**>take(arena, block.max_members * block.capacity, sizeof(double*))
    if needs_converting(job.steps):
        block.converted = take_doubles(arena, block.max_members * block.capacity * n)
    take_rows(&block, arena)
    return block


cdef inline void take_rows(Block* block, Arena* arena) noexcept nogil:
    block.incoming = take_doubles(arena, (2 * block.capacity + 1) * block.pitch)
    if not arena.failed:
        block.outgoing = block.incoming + (block.capacity + 1) * block.pitch


cdef inline bint next_member(Job* job, Member* member) noexcept nogil:
    """Take the job's next sequence, passing over empty ones. False at the end."""
    while job.first < job.stop:
        member[0] = Member(job.first, job.steps.firsts[job.first], job.steps.lengths[job.first])
        job.first += 1
        if member.length > 0:
            return True
        job.scores[member.index] = 0
    return False


cdef inline bint next_group(Job* job, Block* block) noexcept nogil:
    """Take the job's next sequences as the members. False at the end."""
    cdef Member member
    cdef Py_ssize_t place
    block.n_members = 0
    while block.n_members < block.max_members and next_member(job, &member):
        place = block.n_members
        while place > 0 and block.members[place - 1].length < member.length:
            block.members[place] = block.members[place - 1]
            place -= 1
        block.members[place] = member
        block.n_members += 1
    return block.n_members > 0


cdef inline Py_ssize_t count_blocks(const Block* block, Py_ssize_t m) noexcept nogil:
    cdef Py_ssize_t length = block.members[m].length
    return 1 if length <= block.capacity else (length + block.capacity - 1) // block.capacity


cdef inline Py_ssize_t count_members(const Block* block, Py_ssize_t t) noexcept nogil:
    """How many members have a step `start + t`."""
    cdef Py_ssize_t count = block.n_members
    while count > 0 and block.members[count - 1].length <= block.start + t:
        count -= 1
    return count


cdef inline Py_ssize_t count_steps(const Block* block, Py_ssize_t m) noexcept nogil:
    """How many of member m's steps lie in the block."""
    return min(block.capacity, block.members[m].length - block.start)


cdef inline bint ends_here(const Block* block, Py_ssize_t m) noexcept nogil:
    return block.members[m].length - block.start <= block.capacity


cdef inline Py_ssize_t row_offset(const Block* block, Py_ssize_t m, Py_ssize_t t) noexcept nogil:
    return t * block.pitch + m * block.stride


cdef inline Py_ssize_t direction(const Job* job) noexcept nogil:
    return -1 if job.output == LOG_BETA else 1


cdef inline Py_ssize_t first_position(
    const Job* job, const Block* block, Py_ssize_t m
) noexcept nogil:
    """The position of member m's first step in the block."""
    if direction(job) < 0:
        return block.members[m].first + block.members[m].length - 1 - block.start
    return block.members[m].first + block.start


cdef inline void find_member_scores(
    const Job* job, Block* block, Py_ssize_t m, Py_ssize_t t, Py_ssize_t count
) noexcept nogil:
    """Fill in `scores` for `count` of member m's steps, from t on."""
    cdef Py_ssize_t slot = m * block.capacity + t, n = job.chain.n_states
    find_scores(
        job.steps,
        n,
        first_position(job, block, m) + t * direction(job),
        direction(job),
        count,
        block.scores + slot,
        block.converted + slot * n if block.converted != NULL else NULL,
    )


cdef inline double* last_rows(const Block* block) noexcept nogil:
    """The outgoing rows of a full block's last step."""
    return block.outgoing + (block.capacity - 1) * block.pitch


cdef inline void resume_from(Block* block, const double* rows) noexcept nogil:
    """Set the outgoing rows of the step before the block."""
    memcpy(block.outgoing - block.pitch, rows, block.n_members * block.stride * sizeof(double))


cdef inline void save_checkpoint(const Block* block, double* rows) noexcept nogil:
    """Save what `resume_from` needs to compute this block again."""
    memcpy(rows, block.outgoing - block.pitch, block.n_members * block.stride * sizeof(double))
