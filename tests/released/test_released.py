"""Whatever release 0.1.0 saved or pickled opens whole, and gives the answers that it gave then."""

import json
import pickle
import zipfile
from pathlib import Path

import pytest
from released_answers import answers

import hmmfast

with zipfile.ZipFile(Path(__file__).with_name("fixtures.zip")) as archive:
    FILES = {name: archive.read(name) for name in archive.namelist()}
ANSWERS = json.loads(FILES["answers.json"])
CLASSES = {"hmm": "HMM", "segmenter": "Segmenter", "tagger": "Tagger"}


def assert_same(found, expected, place):
    """Floats may differ by rounding, and a record may have gained fields."""
    if isinstance(expected, dict):
        assert found.keys() >= expected.keys(), place
        assert place.startswith("result") or len(found) == len(expected), place
        for key, value in expected.items():
            assert_same(found[key], value, f"{place}.{key}")
    elif isinstance(expected, list) and not all(isinstance(entry, str) for entry in expected):
        assert len(found) == len(expected), place
        for index, value in enumerate(expected):
            assert_same(found[index], value, f"{place}[{index}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-9, abs=1e-12), place
    else:
        assert found == expected, place


@pytest.mark.parametrize("name", [name for name in ANSWERS if f"{name}.hmm" in FILES])
def test_a_model_file_loads_and_can_be_saved_again(name, tmp_path):
    load = getattr(hmmfast, CLASSES[name.partition("-")[0]]).load
    path = tmp_path / "model.hmm"
    path.write_bytes(FILES[f"{name}.hmm"])
    for _ in "as released", "saved again":
        model = load(path)
        assert_same(answers(name, model), ANSWERS[name], name)
        model.save(path)


# scikit-learn warns of a pickle from another of its releases.
@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
@pytest.mark.parametrize("name", ANSWERS)
def test_a_pickle_loads_and_can_be_pickled_again(name, tmp_path, monkeypatch):
    for peer in "jieba", "hmmlearn", "nltk":
        if peer in name:
            pytest.importorskip(peer)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    data = FILES[f"{name}.pickle"]
    if b"numpy._core" in data:
        pytest.importorskip("numpy._core", reason="this NumPy can't read NumPy 2's pickles")
    for _ in "as released", "pickled again":
        thing = pickle.loads(data)
        assert_same(answers(name, thing), ANSWERS[name], name)
        data = pickle.dumps(thing)
