import re

import numpy as np
import pytest
from pytest import approx

from hmmfast import HMM, InputError, InputTypeError

VALID = {
    "start": [0.6, 0.4],
    "transition": [[0.7, 0.3], [0.4, 0.6]],
    "emission": [[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]],
}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": [1.5, -0.5]}, "start[1] is -0.5"),
        ({"start": [60, 40]}, "start[0] is 60.0"),
        ({"start": [np.nan, 1]}, "start[0] is nan"),
        ({"start": [0.5, 0.4]}, "start sums to 0.9"),
        ({"start": []}, "no states"),
        ({"start": ["a", "b"]}, "start must hold numbers"),
        ({"start": [1j, 1]}, "complex"),
        ({"start": {"a": 1}, "states": "xy"}, "the key 'a'"),
        ({"transition": [[0.7, 0.4], [0.3, 0.6]]}, "transpose it"),
        ({"transition": [[0.7, 0.3], [0, 0]], "states": "ab"}, "state 'b' sums to 0"),
        ({"transition": [[0.7, 0.3], [1]]}, "rows of one length"),
        ({"emission": np.transpose(VALID["emission"]), "symbols": "abc"}, "transpose it"),
        ({"emission": np.transpose(VALID["emission"])}, "transpose it"),
        ({"emission": [0.5, 0.5]}, "a row per state"),
        ({"states": ["a", "a"]}, "'a' more than once"),
        ({"states": ["a", None]}, "None"),
        ({"symbols": [1, 2, float("nan")]}, "nan can't be a label"),
        ({"states": "abc"}, "shape (2,)"),
        ({"end": [0, 0]}, "no sequence could end"),
        ({"unknown": [0.1, np.inf]}, "unknown[1] is inf"),
    ],
)
def test_a_bad_table_is_named(change, message):
    with pytest.raises(InputError, match=re.escape(message)):
        HMM(**{**VALID, **change})


@pytest.mark.parametrize("states", [{"a", "b"}, [["a"], ["b"]], [("a", []), "b"], 2])
def test_labels_of_the_wrong_type(states):
    with pytest.raises(InputTypeError):
        HMM(**VALID, states=states)


def test_tables_as_dicts():
    hmm = HMM(
        {"well": 1},
        {"well": {"well": 0.7, "ill": 0.3}, "ill": {"ill": 1}},
        {"ill": {"cold": 0.4, "dizzy": 0.6}, "well": {"fine": 1}},
    )
    assert (hmm.states, hmm.symbols) == (("well", "ill"), ("cold", "dizzy", "fine"))
    assert hmm.transition.tolist() == [[0.7, 0.3], [0, 1]]
    assert hmm.emission.tolist() == [[0, 0, 1], [0.4, 0.6, 0]]


def test_pandas_tables_are_read_by_label():
    pd = pytest.importorskip("pandas")
    transition = pd.DataFrame([[0.9, 0.1], [0.2, 0.8]], index=["b", "a"], columns=["b", "a"])
    emission = pd.DataFrame({"y": [1, 0.3], "x": [0, 0.7]})
    hmm = HMM(pd.Series({"b": 1, "a": 0}), transition, emission, states="ab")
    assert (hmm.start.tolist(), hmm.transition[0].tolist()) == ([0, 1], [0.8, 0.2])
    assert (hmm.symbols, hmm.emission[1].tolist()) == (("y", "x"), [0.3, 0.7])
    assert hmm.decode(pd.Series(["x", "y"], index=[5, 3])).path.tolist() == ["b", "b"]


def test_rounded_rows_are_scaled_and_exact_ones_are_kept():
    hmm = HMM([0.333] * 3, [[0.7, 0.2, 0.1]] * 3, np.eye(3, dtype=np.float32))
    assert hmm.start == approx([1 / 3] * 3, rel=1e-15)
    assert hmm.transition.tolist() == [[0.7, 0.2, 0.1]] * 3


def test_a_model_is_immutable():
    start = np.array(VALID["start"])
    hmm = HMM(**{**VALID, "start": start})
    start[:] = 0
    assert hmm.start.tolist() == VALID["start"]
    with pytest.raises(ValueError, match="read-only"):
        hmm.transition[0, 0] = 1
    with pytest.raises(AttributeError):
        hmm.start = start
