"""How a long loop notices Ctrl-C, or that the `run_in_order` above it has been stopped.

    cdef Py_ssize_t unchecked = 0
    with nogil:
        for step in range(n_steps):
            if must_stop(&unchecked, n_states * n_states):
                break
    raise_pending()
"""

from cpython.exc cimport PyErr_CheckSignals, PyErr_Occurred

from hmmfast._native.platform cimport usually


cdef enum:
    # A unit of work is roughly a nanosecond. Anything from 0.1 to 10 ns will do.
    WORK_BETWEEN_CHECKS = 50_000_000

ctypedef int (*QuietCheck)() noexcept nogil


cdef inline bint must_stop(Py_ssize_t* unchecked, Py_ssize_t work) noexcept nogil:
    """Add `work` to this thread's count of it, and now and then check for interrupts.

    True means that an exception is set: return, and have the caller `raise_pending`.
    """
    unchecked[0] += work
    if usually(unchecked[0] < WORK_BETWEEN_CHECKS):
        return False
    # The cast keeps Cython from printing and clearing the exception.
    if (<QuietCheck><void*>check_interrupts)() < 0:
        return True  # the count stays high, so every later call says so too
    unchecked[0] = 0
    return False


cdef inline int check_interrupts() except -1 with gil:
    """Run the signal handlers that are due, and raise if this thread should stop."""
    if PyErr_Occurred():
        return -1
    PyErr_CheckSignals()
    __import__("hmmfast._support.threads")._support.threads.raise_if_stopped()
    return 0


cdef inline int raise_pending() except -1:
    """Raise the exception that `must_stop` left, if there is one."""
    return -1 if PyErr_Occurred() else 0
