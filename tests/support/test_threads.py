import itertools
import os
import signal
import threading
import time

import pytest

from hmmfast import InputError, InputTypeError
from hmmfast._support.threads import raise_if_stopped, run_in_order, thread_count


def test_our_variable_wins_over_openmp(monkeypatch):
    monkeypatch.delenv("HMMFAST_THREADS", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "5,2")
    assert thread_count(None) == 5
    monkeypatch.setenv("HMMFAST_THREADS", "3")
    assert (thread_count(None), thread_count(7)) == (3, 7)
    monkeypatch.setenv("HMMFAST_THREADS", "many")
    with pytest.raises(InputError, match="HMMFAST_THREADS"):
        thread_count(None)


@pytest.mark.parametrize(("threads", "error"), [(0, InputError), (1.5, InputTypeError)])
def test_a_bad_count_is_refused(threads, error):
    with pytest.raises(error, match="threads must be"):
        thread_count(threads)


def uneven(number):
    time.sleep(number * 7 % 3 / 2000)
    return number


@pytest.mark.parametrize("may_block", [False, True])
@pytest.mark.parametrize("threads", [1, 2, 7])
def test_results_keep_their_order_and_few_are_under_way(threads, may_block):
    delivered, workers = [], set()

    def items():
        for number in range(200):
            assert number - len(delivered) < 2 * threads
            yield number

    def work(number):
        workers.add(threading.get_ident())
        return uneven(number)

    run_in_order(work, items(), delivered.append, threads, may_block=may_block)
    assert delivered == list(range(200))
    assert min(threads, 2) <= len(workers) <= threads


@pytest.mark.parametrize("may_block", [False, True])
@pytest.mark.parametrize("stage", ["read", "work", "deliver"])
def test_the_first_error_in_order_wins_and_all_before_it_is_delivered(stage, may_block):
    delivered = []

    def check(here, number):
        if here == stage and number >= 20:
            time.sleep(0.02 if number == 20 else 0)
            raise KeyError(number)
        return number

    with pytest.raises(KeyError, match="20"):
        run_in_order(
            lambda number: check("work", number),
            (check("read", number) for number in range(100)),
            lambda number: delivered.append(check("deliver", number)),
            4,
            may_block=may_block,
        )
    assert delivered == list(range(20))


def interrupt_after(seconds):
    """The signal lands on the timer's thread, so it wakes no other."""
    threading.Timer(seconds, signal.raise_signal, [signal.SIGINT]).start()


@pytest.mark.parametrize("may_block", [False, True])
def test_ctrl_c_is_noticed_wherever_it_strikes(may_block):
    for trial in range(20):
        with pytest.raises(KeyboardInterrupt):
            interrupt_after(0.002 + trial / 5000)
            run_in_order(str, itertools.count(), None, 3, may_block=may_block)


def test_ctrl_c_stops_the_work_of_nested_runs():
    running = set()

    def endless(item):
        running.add(item)
        try:
            while True:
                raise_if_stopped()
                time.sleep(0.001)
        finally:
            running.discard(item)

    with pytest.raises(KeyboardInterrupt):
        interrupt_after(0.05)
        run_in_order(lambda pair: run_in_order(endless, pair, None, 2), ["ab", "cd"], None, 2)
    assert not running


def test_ctrl_c_ends_a_run_that_is_blocked_on_a_pipe():
    reader, writer = os.pipe()
    with pytest.raises(KeyboardInterrupt):
        interrupt_after(0.05)
        run_in_order(str, iter(lambda: os.read(reader, 1), b""), None, 1, may_block=True)
    os.close(writer)
