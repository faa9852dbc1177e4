import inspect

import numpy as np
import pytest
from drop_in_modes import installed
from numpy.testing import assert_array_equal

pytest.importorskip("librosa")
import librosa
from librosa import ParameterError

from hmmfast.compat import librosa as drop_in
from hmmfast.compat.librosa import sequence

DECODERS = ["viterbi", "viterbi_discriminative", "viterbi_binary"]
PEER_PRUNES = "transition_min_prob" in inspect.signature(librosa.sequence.viterbi).parameters
STICKY = np.array([[0.9, 0.1], [0.1, 0.9]])
EVEN = np.full((2, 3), 0.5)


def distributions(rng, shape, axis=-1, dtype=np.float64):
    """Made of a few small integers, so that ties are common."""
    weights = rng.integers(1, 4, shape)
    return (weights / weights.sum(axis, keepdims=True)).astype(dtype)


def assert_agrees(name, *args, **options):
    ours, theirs = (
        getattr(module, name)(*args, return_logp=True, **options)
        for module in (sequence, librosa.sequence)
    )
    for our_part, their_part in zip(ours, theirs, strict=True):
        assert_array_equal(our_part, their_part, strict=True)
    assert_array_equal(getattr(sequence, name)(*args, **options), theirs[0], strict=True)


@pytest.mark.parametrize("name", DECODERS[:2])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("shape", [(1, 4), (2, 1), (4, 300), (7, 50), (70, 20), (2, 3, 5, 30)])
def test_paths_and_scores_are_librosas_to_the_bit(name, dtype, shape):
    rng, n_states = np.random.default_rng(0), shape[-2]
    prob = distributions(rng, shape, -2, dtype)
    transition = distributions(rng, (n_states, n_states), dtype=dtype)
    options = {"p_init": distributions(rng, n_states, dtype=dtype)}
    if name == "viterbi_discriminative":
        options["p_state"] = distributions(rng, n_states, dtype=dtype)
    before = prob.copy()
    assert_agrees(name, prob, transition, **options)
    if dtype is np.float64:
        assert_agrees(name, prob, transition)
    assert_array_equal(prob, before)


@pytest.mark.parametrize("shape", [(30,), (3, 30), (2, 3, 30)])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_binary_agrees(shape, dtype):
    rng, n_labels = np.random.default_rng(0), 3 if len(shape) > 1 else 1
    prob = rng.random(shape).round(1).astype(dtype)
    assert_agrees("viterbi_binary", prob, STICKY)
    p_state, p_init = rng.random((2, n_labels))
    transitions = distributions(rng, (n_labels, 2, 2))
    assert_agrees("viterbi_binary", prob, transitions, p_state=p_state, p_init=p_init)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("scale", [1, 2.0**20, 2.0**50, 2.0**75])
def test_probabilities_near_the_floor(dtype, scale):
    prob = (
        np.random.default_rng(0).uniform(1, 2, (2, 20_000)) * scale * np.finfo(dtype).tiny
    ).astype(dtype)
    assert_agrees("viterbi", prob, STICKY)


def test_zeros_that_the_best_path_avoids_change_nothing():
    prob = np.random.default_rng(0).random((60, 80))
    prob[::7, ::2] = 0
    assert_agrees("viterbi", prob, sequence.transition_local(60, 9))
    assert_agrees("viterbi", np.eye(2, dtype=int)[:, [0, 1, 1]], STICKY)


@pytest.mark.parametrize("name", DECODERS)
def test_unlikely_transitions_can_be_dropped(name):
    prob = np.array([[0.999, 0.001, 0.01], [0.001, 0.999, 0.99]])
    decode = getattr(sequence, name)
    assert_array_equal(decode(prob, STICKY, transition_min_prob=0.2), decode(prob, np.eye(2)))
    assert_array_equal(decode(prob, STICKY, transition_min_prob=0.1), decode(prob, STICKY))
    assert (decode(prob, STICKY) != decode(prob, np.eye(2))).any()
    for threshold, message in [(0.95, "into state 0"), (-1, "at least 0"), (np.nan, "at least 0")]:
        with pytest.raises(ParameterError, match=message):
            decode(prob, STICKY, transition_min_prob=threshold)


@pytest.mark.skipif(not PEER_PRUNES, reason="needs librosa 1.0")
@pytest.mark.parametrize("name", DECODERS)
@pytest.mark.parametrize("threshold", [0, 1e-4, 0.1, 0.15])
def test_dropped_transitions_agree(name, threshold):
    prob = distributions(np.random.default_rng(0), (40, 90), axis=0)
    transition = STICKY if name == "viterbi_binary" else sequence.transition_local(40, 9)
    assert_agrees(name, prob, transition, transition_min_prob=threshold)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_zero_transition_is_never_taken(dtype):
    prob = np.repeat([[0.99, 0.01], [0.01, 0.99]], [400, 300], axis=1).astype(dtype)
    assert not sequence.viterbi(prob, np.eye(2)).any()
    assert not sequence.viterbi_discriminative(prob, np.eye(2)).any()
    assert sequence.viterbi_binary(prob, np.eye(2)).tolist() == [[1] * 700, [0] * 700]


@pytest.mark.parametrize("name", DECODERS)
def test_where_every_path_crosses_a_zero_the_path_is_librosas(name):
    assert_agrees(name, np.eye(2), np.eye(2))
    assert_agrees(name, np.array([np.eye(2), EVEN[:, :2]]), np.eye(2))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("silent", [[0], [20, 21, 22], [49], list(range(50))])
def test_silent_frames_give_librosas_path(dtype, silent):
    prob = np.random.default_rng(0).random((2, 12, 50)).astype(dtype)
    prob[0][:, silent] = 0
    for transition in sequence.transition_loop(12, 0.8), sequence.transition_local(12, 3):
        assert_agrees("viterbi", prob[0], transition)
        assert_agrees("viterbi", prob, transition)


def test_silence_in_one_channel_lets_no_other_cross_a_zero():
    prob = np.array([np.repeat([[0.99, 0.01], [0.01, 0.99]], [400, 300], axis=1)] * 2)
    prob[0, :, 5] = 0
    assert sequence.viterbi(prob, np.eye(2)).sum(axis=1).tolist() == [300, 0]


@pytest.mark.parametrize("name", DECODERS)
def test_any_layout_of_a_large_input(name):
    prob = distributions(np.random.default_rng(0), (2, 60_000), axis=0)
    for view in prob, np.asfortranarray(prob), prob[::-1, ::-3]:
        assert_array_equal(
            getattr(sequence, name)(view, STICKY),
            getattr(librosa.sequence, name)(view.copy(), STICKY),
        )


@pytest.mark.parametrize("name", DECODERS)
@pytest.mark.parametrize("transition", [np.eye(3), np.ones((2, 2))])
def test_errors_have_librosas_own_class(name, transition):
    with pytest.raises(ParameterError) as theirs:
        getattr(librosa.sequence, name)(EVEN, transition)
    with pytest.raises(theirs.type):
        getattr(sequence, name)(EVEN, transition)


def test_a_state_with_no_marginal_never_occurs():
    states, logp = sequence.viterbi_discriminative(EVEN, STICKY, p_state=[1, 0], return_logp=True)
    assert states.tolist() == [0, 0, 0]
    assert logp == pytest.approx(np.log(0.5**4 * 0.9**2))
    assert sequence.viterbi_binary(EVEN, STICKY, p_state=[1, 0]).tolist() == [[1] * 3, [0] * 3]


@pytest.mark.parametrize("name", DECODERS)
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"prob": [[0.5, np.nan], [0.5, 0.5]]}, r"prob\[0, 1\] is nan"),
        ({"prob": [[1.5], [-0.5]]}, r"prob\[0, 0\] is 1.5"),
        ({"prob": EVEN + 0j}, "real numbers"),
        ({"transition": [[0.5, 0.4], [0.5, 0.5]]}, r"transition.*\[0\] is 0.9"),
        ({"transition": [[np.nan, 1], [0, 1]]}, r"transition\[0, 0\] is nan"),
        ({"transition": np.eye(3)}, r"transition has shape \(3, 3\)"),
        ({"p_init": [1.5, -0.5]}, r"p_init\[0\] is 1.5"),
        ({"p_init": [np.nan, 1]}, r"p_init\[0\] is nan"),
        ({"p_init": [1.0]}, "p_init has shape"),
    ],
)
def test_bad_input_names_the_place(name, change, message):
    with pytest.raises(ParameterError, match=message):
        getattr(sequence, name)(**{"prob": EVEN, "transition": STICKY} | change)


@pytest.mark.parametrize("name", DECODERS)
def test_no_frames_give_an_empty_path(name):
    states, logp = getattr(sequence, name)(np.empty((2, 0)), STICKY, return_logp=True)
    assert states.size == 0
    assert not logp.any()


def test_pyin_runs_on_the_engine_with_the_same_result(monkeypatch):
    """The leaps are wider than pYIN's transitions allow."""
    pitches = np.repeat([220, 440, 0, 233, 466], 4000)
    audio = np.sin(2 * np.pi * np.cumsum(pitches) / 22050)
    expected = librosa.pyin(audio, fmin=200, fmax=500)
    original = librosa.sequence.viterbi
    with installed(drop_in), monkeypatch.context() as patch:
        patch.delattr(librosa.sequence, "_viterbi")
        assert librosa.sequence.viterbi is sequence.viterbi
        assert_array_equal(librosa.pyin(audio, fmin=200, fmax=500), expected)
    assert librosa.sequence.viterbi is original
    assert librosa.core.pitch.sequence is librosa.sequence
