import array_references as reference
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hmmfast
from hmmfast import ImpossibleSequenceError, InputError, InputTypeError
from hmmfast.arrays import engine

FUNCTIONS = [
    hmmfast.viterbi,
    hmmfast.log_likelihood,
    hmmfast.forward,
    hmmfast.backward,
    hmmfast.posteriors,
    hmmfast.beam_search,
]
START, TRANS = np.zeros(2), np.zeros((2, 2))

every_function = pytest.mark.parametrize("function", FUNCTIONS)


def parts(result):
    return list(result) if isinstance(result, tuple) else [result]


def assert_same(result, expected):
    for part, expected_part in zip(parts(result), parts(expected), strict=True):
        assert_array_equal(part, expected_part, strict=True)


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), offset=1).reshape(array.shape)


def read_only(array):
    return np.broadcast_to(array, array.shape)


LAYOUTS = {
    "list": np.ndarray.tolist,
    "float32": lambda array: array.astype(np.float32),
    "float32, Fortran": lambda array: array.astype(np.float32, order="F"),
    "float16": lambda array: array.astype(np.float16),
    "integer": lambda array: array.astype(np.int8),
    "big-endian": lambda array: array.astype(">f8"),
    "Fortran": np.asfortranarray,
    "strided": lambda array: np.repeat(array, 2, -1)[..., ::2],
    "wide rows": lambda array: np.concatenate([array, array * np.nan], -1)[..., : array.shape[-1]],
    "reversed": lambda array: np.flip(np.flip(array).copy()),
    "unaligned": unaligned,
    "read-only": read_only,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("n", [3, 13])
def test_any_layout_gives_the_same_result(rng, n, layout):
    model = reference.random_model(rng, n, ties=True)
    for shape in (300, n), (5, 9, n):
        arrays = *model[:2], reference.random_scores(rng, shape, ties=True), model.log_end
        changed = [LAYOUTS[layout](array) for array in arrays]
        for function in FUNCTIONS:
            assert_same(
                function(*changed[:3], log_end=changed[3]), function(*arrays[:3], log_end=arrays[3])
            )
        ranked, expected = (hmmfast.nbest(*a[:2], a[2][0:2], n=3) for a in (changed, arrays))
        assert repr(ranked) == repr(expected)


@pytest.mark.usefixtures("every_build")
@every_function
@pytest.mark.parametrize(
    ("n", "structure"), [(3, "dense"), (7, "dense"), (20, "dense"), (110, "banded")]
)
def test_ragged_and_padded_batches_equal_their_sequences(rng, function, n, structure):
    model = reference.random_model(rng, n, structure)
    # Some end at the edge of a block, and some go on for blocks after their neighbours.
    lengths = np.array([4, 0, 140, 7, 7, 1, 7, 0, 600, 292, 129, 293, 186])
    is_step = np.arange(600) < lengths[:, None]
    padded = np.where(is_step[..., None], reference.random_scores(rng, (13, 600, n)), np.nan)

    def call(*arguments):
        return parts(function(*model[:2], *arguments, log_end=model.log_end))

    alone = [call(sequence[:length]) for sequence, length in zip(padded, lengths, strict=True)]
    for ragged, whole, *singles in zip(
        call(padded[is_step], lengths), call(padded, lengths), *alone, strict=True
    ):
        if isinstance(singles[0], float):
            assert ragged.tolist() == whole.tolist() == singles
            assert singles[1] == 0
        else:
            assert_array_equal(ragged, np.concatenate(singles))
            assert_array_equal(whole[is_step], ragged)
            padding = -1 if whole.ndim == 2 else 0 if function is hmmfast.posteriors else -np.inf
            assert (whole[~is_step] == padding).all()


@every_function
def test_nothing_to_do(function):
    for log_emit, lengths, shape in [
        ([], None, (0,)),
        (np.empty((0, 2)), [], (0,)),
        (np.empty((0, 5, 2)), None, (0, 5)),
        (np.empty((3, 0, 2)), None, (3, 0)),
    ]:
        result = parts(function(START, TRANS, log_emit, lengths, threads=2))
        if function is not hmmfast.log_likelihood:
            assert result[0].shape[: len(shape)] == shape
        assert not np.any(result[-1])


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", ">i2", "i4", "u4", "i8", "u8"])
def test_rows_of_any_integer_type(rng, dtype):
    chain = engine.Chain(*reference.random_model(rng, 3))
    table, rows = reference.random_scores(rng, (300, 3)), rng.integers(0, 128, 50).astype(dtype)
    expected = engine.viterbi(chain, engine.Emissions(table[rows]))
    assert_same(
        engine.viterbi(chain, engine.Emissions(engine.EmissionTable(table), rows)), expected
    )
    if rows.dtype.kind == "i":
        rows[7] = -1
        with pytest.raises(InputError, match=r"row_indices\[7\] is -1"):
            engine.Emissions(table, rows)
    with pytest.raises(InputError, match=r"row_indices\[1\] is 5, but the table's rows are 0 to 4"):
        engine.Emissions(table[:5], np.array([4, 5], dtype))


@pytest.mark.usefixtures("every_build")
@pytest.mark.parametrize("function", [*FUNCTIONS, hmmfast.nbest])
@pytest.mark.parametrize("n", [2, 7, 13, 101])
@pytest.mark.parametrize("switch", [-1, -np.inf])
def test_an_invalid_emission_is_named_wherever_it_is(function, n, switch):
    log_trans = np.where(np.eye(n), 0, switch * np.arange(1, n + 1))
    for step, state, value in [(0, 0, np.nan), (299, n - 1, np.inf), (150, 1, 1e300)]:
        # The recursion may by then have found the sequence impossible, or too hard to scale.
        for hurdle in 0, -np.inf, [0] + [-1e4] * (n - 1):
            log_emit = np.zeros((300, n))
            log_emit[[3, 296]] = hurdle
            log_emit[step, state] = value
            with pytest.raises(InputError, match=rf"log_emit\[{step}, {state}\] is {value!r:.2}"):
                function(np.zeros(n), log_trans, log_emit)


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"log_start": [0, np.nan]}, InputError, r"log_start\[1\] is nan"),
        ({"log_trans": [[0, 0], [np.inf, 0]]}, InputError, r"log_trans\[1, 0\] is inf"),
        ({"log_end": np.float32([np.inf, 0])}, InputError, r"log_end\[0\] is inf"),
        ({"log_start": [0, 0, 0]}, InputError, r"log_start must have shape \(2,\)"),
        ({"log_end": 0}, InputError, r"log_end must have shape \(2,\)"),
        ({"log_trans": np.zeros((2, 3))}, InputError, r"its shape is \(2, 3\)"),
        ({"log_trans": np.zeros((0, 0))}, InputError, "at least one state"),
        ({"log_trans": np.broadcast_to(0.0, (40_000, 40_000))}, InputError, "limit is 32000"),
        ({"log_emit": np.zeros((2, 4))}, InputError, "2 states, but its length is 4. Transpose"),
        ({"log_emit": [0, 1, 1]}, InputError, r"its shape is \(3,\)"),
        ({"log_emit": [[[0, 0]], [[0, 0], [0, 0]]]}, InputError, "concatenate or pad"),
        ({"log_emit": [["0", "1"]]}, InputTypeError, "log_emit must hold real numbers"),
        ({"log_emit": np.zeros((4, 2), complex)}, InputTypeError, "not complex128"),
        ({"log_start": None}, InputTypeError, "log_start must hold real numbers"),
        ({"lengths": [3, -1, 2]}, InputError, r"lengths\[1\] is -1"),
        ({"lengths": [2, 1]}, InputError, "lengths sum to 3, but there are 4 steps"),
        ({"lengths": np.uint64([2**63, 2**63, 4])}, InputError, f"is {2**63}"),
        ({"lengths": [2.0, 2.0]}, InputTypeError, "lengths must hold integers"),
        ({"lengths": 4}, InputError, "lengths must have one dimension"),
        ({"lengths": np.ones((1, 4), bool)}, InputTypeError, "as mask="),
        ({"log_emit": np.zeros((2, 3, 2)), "lengths": [3, 4]}, InputError, r"lengths\[1\] is 4"),
        ({"log_emit": np.zeros((2, 3, 2)), "lengths": [3]}, InputError, "2 sequences"),
        (
            {"log_emit": np.full((2, 1, 2), np.nan), "lengths": [0, 1]},
            InputError,
            r"log_emit\[1, 0, 0\] is nan",
        ),
        ({"log_emit": np.ma.zeros((4, 2))}, InputTypeError, "log_emit is a masked array"),
        ({"log_emit": [np.ma.zeros(2)]}, InputTypeError, "log_emit is a masked array"),
        ({"log_trans": np.ma.zeros((2, 2))}, InputTypeError, "log_trans is a masked array"),
        ({"mask": [True] * 3}, InputError, r"mask must have shape \(4,\)"),
        ({"mask": [1, 1, 2, 0]}, InputError, r"mask\[2\] is 2"),
        ({"mask": list("1101")}, InputTypeError, "mask must hold True and False"),
        (
            {"log_emit": np.full((3, 2), np.nan), "mask": [0, 0, 1]},
            InputError,
            r"log_emit\[2, 0\] is nan",
        ),
        ({"emit_columns": [0, 2]}, InputError, r"emit_columns\[1\] is 2, .* are 0 to 1"),
        ({"emit_columns": [-1, 0]}, InputError, r"emit_columns\[0\] is -1"),
        ({"emit_columns": [0, 1, 1]}, InputError, "each of the 2 states, but its length is 3"),
        (
            {"log_emit": [[np.nan, 0, np.nan]], "emit_columns": [1, 2]},
            InputError,
            r"log_emit\[0, 2\] is nan",
        ),
        ({"on_impossible": "skip"}, InputError, "'raise' or 'mark', not 'skip'"),
        ({"threads": 0}, InputError, "threads must be"),
        ({"threads": 1.5}, InputTypeError, "threads must be"),
    ],
)
def test_bad_arguments(changes, error, message):
    arguments = {"log_start": START, "log_trans": TRANS, "log_emit": np.zeros((4, 2)), **changes}
    for function in [*FUNCTIONS, hmmfast.nbest]:
        with pytest.raises(error, match=message):
            function(**arguments)


@pytest.mark.parametrize(
    ("function", "name"), [(hmmfast.nbest, "n"), (hmmfast.beam_search, "width")]
)
def test_counts_must_be_positive_integers(function, name):
    with pytest.raises(InputError, match=f"{name} must be at least 1, not 0"):
        function(START, TRANS, [[0, 0]], **{name: 0})
    with pytest.raises(InputTypeError, match=f"{name} must be an integer"):
        function(START, TRANS, [[0, 0]], **{name: 2.5})


@pytest.mark.usefixtures("every_build")
@pytest.mark.parametrize("spread", [1, 1e4])
@pytest.mark.parametrize("n", [2, 12, 110])
def test_an_impossible_sequence_in_a_batch(rng, n, spread):
    model = reference.random_model(rng, n, "scattered")
    log_emit = spread * reference.random_scores(rng, (3, 300, n))
    good = [function(*model[:2], log_emit) for function in (hmmfast.viterbi, hmmfast.posteriors)]
    log_emit[1, 200] = -np.inf
    arguments = *model[:2], log_emit

    assert hmmfast.log_likelihood(*arguments)[1] == -np.inf
    log_alpha = hmmfast.forward(*arguments).log_alpha[1]
    assert np.isfinite(log_alpha[:200]).all() and (log_alpha[200:] == -np.inf).all()
    for function in hmmfast.viterbi, hmmfast.posteriors, hmmfast.nbest:
        with pytest.raises(ImpossibleSequenceError, match=r"sequence 1 .* at step 200"):
            function(*arguments)
    assert [len(paths) for paths in hmmfast.nbest(*arguments, on_impossible="mark")] == [5, 0, 5]
    for function, mark, (rows, scores) in zip(
        (hmmfast.viterbi, hmmfast.posteriors), (-1, 0), good, strict=True
    ):
        rows[1], scores[1] = mark, -np.inf
        assert_same(function(*arguments, on_impossible="mark"), (rows, scores))

    chain = engine.Chain(*model)
    counts = engine.expected_counts(chain, engine.Emissions(log_emit), on_impossible="mark")
    assert counts.start.sum() == pytest.approx(2)
    assert counts.transition.sum() == pytest.approx(2 * 299)


def test_end_scores_that_forbid_every_path():
    for function in hmmfast.viterbi, hmmfast.posteriors, hmmfast.nbest:
        with pytest.raises(ImpossibleSequenceError, match="its last step, 1, may end it"):
            function(START, TRANS, [[0, 0], [0, -np.inf]], log_end=[-np.inf, 0])


def test_no_transition_is_possible():
    nowhere = np.full((40, 40), -np.inf)
    assert hmmfast.log_likelihood(np.zeros(40), nowhere, np.zeros((3, 40)), [1, 2]).tolist() == [
        pytest.approx(np.log(40)),
        -np.inf,
    ]
    with pytest.raises(ImpossibleSequenceError, match="step 1"):
        hmmfast.viterbi(np.zeros(40), nowhere, np.zeros((2, 40)))


def test_prepared_inputs_are_copies():
    log_trans, log_scores = np.zeros((2, 2)), np.array([[0.0, 1]])
    chain, table = engine.Chain(START, log_trans), engine.EmissionTable(log_scores)
    log_trans[:] = log_scores[:] = np.nan
    assert engine.viterbi(chain, engine.Emissions(table, [0, 0])).score == 2
