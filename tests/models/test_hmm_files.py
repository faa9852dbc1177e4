import pickle
from datetime import date

import numpy as np
import pytest

from hmmfast import HMM, InputTypeError, ModelFileError
from hmmfast._support.model_file import pack


def contents(hmm):
    tables = (hmm.start, hmm.transition, hmm.emission, hmm.end, hmm.unknown)
    return repr((hmm.states, hmm.symbols, hmm.training, [t is None or t.tolist() for t in tables]))


def test_save_load_and_pickle_keep_everything(random_hmm, tmp_path):
    trained = HMM.from_unlabelled(["abca", "cab"], max_iterations=3)
    for hmm in (random_hmm, trained):
        hmm.save(tmp_path / "model.hmm")
        assert contents(HMM.load(tmp_path / "model.hmm")) == contents(hmm)
        assert contents(pickle.loads(pickle.dumps(hmm))) == contents(hmm)


def test_labels_keep_their_types():
    symbols = [
        "1",
        1,
        2.5,
        False,
        b"x",
        ("a", (1, None)),
        (),
        10**30,
        "\ud800\0",
        "",
        np.str_("中"),
    ]
    hmm = HMM([1], [[1]], [[1 / 11] * 11], states=np.array([7]), symbols=symbols)
    copy = HMM.from_bytes(hmm.to_bytes())
    assert repr((copy.states, copy.symbols)) == repr(((7,), (*symbols[:-1], "中")))


def test_other_labels_pickle_but_are_not_saved(tmp_path):
    hmm = HMM([1], [[1]], [[0.5, 0.5]], symbols=[date(2000, 1, 1), frozenset()])
    assert contents(pickle.loads(pickle.dumps(hmm))) == contents(hmm)
    with pytest.raises(InputTypeError, match="can't be saved"):
        hmm.save(tmp_path / "model.hmm")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "change",
    [
        {"start": np.array([np.nan, 0.5, 0.5])},
        {"transition": np.eye(4)},
        {"emission": np.zeros((3, 0))},
        {"states": [1, 2]},
        {"states": [1, 2, {}]},
        {"symbols": ["red", ["print(1)"]]},
        {"symbols": ["red", ["[1]"]]},
        {"symbols": ["red", [3, 4]]},
        {"has_end": True},
        {"converged": True},
    ],
)
def test_a_file_with_a_right_checksum_and_wrong_contents(boxes, change):
    settings, arrays = boxes._to_stored()
    for name, value in change.items():
        (arrays if name in arrays else settings)[name] = value
    with pytest.raises(ModelFileError, match="damaged"):
        HMM.from_bytes(pack("hmm", settings, arrays))
