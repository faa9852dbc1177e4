import itertools

import pytest

from hmmfast import InputError, InputTypeError
from hmmfast._support.threads import map_ordered, thread_count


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


def test_results_come_in_order_without_reading_far_ahead():
    items = itertools.count()
    assert list(itertools.islice(map_ordered(str, items, 3), 50)) == list(map(str, range(50)))
    assert next(items) <= 56
