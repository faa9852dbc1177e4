import pickle

import numpy as np
import pytest
from pytest import approx

from hmmfast import InputError, MarkovChain


@pytest.mark.parametrize("steps", [0, 1, 3, 4, 5, 13, 64])
def test_after_is_a_matrix_power(steps):
    transition = np.array([[0.01, 0.99, 0], [0, 0, 1], [1, 0, 0]])
    expected = np.linalg.matrix_power(transition, steps)[0]
    assert MarkovChain([1, 0, 0], transition).after(steps) == approx(expected)


def test_rounding_does_not_compound(shops):
    chain = MarkovChain(shops.start, shops.transition)
    assert chain.after(10**40) == approx(chain.stationary(), rel=1e-12)
    assert chain.stationary() @ chain.transition == approx(chain.stationary(), rel=1e-12)


@pytest.mark.parametrize(
    ("start", "transition", "expected"),
    [
        ([1, 0], [[0, 1], [1, 0]], [0.5, 0.5]),  # periodic
        ([0, 1, 0], [[1, 0, 0], [0.1, 0.6, 0.3], [0, 0, 1]], [0.25, 0, 0.75]),  # two traps
        ([1, 0], [[1, 1e-30], [3e-30, 1]], [0.75, 0.25]),  # nearly two traps
        ([1, 0], [[1, 1e-30], [1, 0]], [1, 1e-30]),  # a rare state
        ([1], [[1]], [1]),
    ],
)
def test_stationary(start, transition, expected):
    assert MarkovChain(start, transition).stationary() == approx(expected, rel=1e-12, abs=0)


def test_dicts_and_pickle():
    chain = MarkovChain({"wet": 1}, {"dry": {"dry": 1}, "wet": {"dry": 0.5, "wet": 0.5}})
    copy = pickle.loads(pickle.dumps(chain))
    assert (copy.states, copy.after(2).tolist()) == (("wet", "dry"), [0.25, 0.75])


def test_bad_input():
    with pytest.raises(InputError, match="transpose"):
        MarkovChain([1, 0], [[0.9, 0.5], [0.1, 0.5]])
    with pytest.raises(InputError, match="at least 0"):
        MarkovChain([1], [[1]]).after(-1)
