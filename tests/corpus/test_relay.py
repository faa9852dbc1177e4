import threading
import time

import pytest

from hmmfast.corpus.relay import Relay


def uneven(number):
    time.sleep(number * 7 % 3 / 2000)
    return number


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_results_keep_their_order_and_few_are_under_way(threads):
    delivered, workers = [], set()

    def items():
        for number in range(200):
            assert number - len(delivered) < threads
            yield number

    def new_worker():
        workers.add(threading.get_ident())
        return uneven

    Relay(items(), new_worker, delivered.append).run(threads)
    assert delivered == list(range(200))
    assert len(workers) == threads


@pytest.mark.parametrize("stage", ["read", "work", "deliver"])
def test_the_first_error_in_order_wins_and_all_before_it_is_delivered(stage):
    delivered, threads_before = [], threading.active_count()

    def check(here, number):
        if here == stage and number >= 20:
            time.sleep(0.02 if number == 20 else 0)
            raise KeyError(number)
        return number

    relay = Relay(
        (check("read", number) for number in range(100)),
        lambda: lambda number: check("work", number),
        lambda number: delivered.append(check("deliver", number)),
    )
    with pytest.raises(KeyError, match="20"):
        relay.run(4)
    assert delivered == list(range(20))
    assert threading.active_count() <= threads_before
