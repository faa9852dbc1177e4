"""Sequences as they come out of a table: with gaps, and sometimes not symbols at all."""

import numpy as np
import pytest

from hmmfast import HMM, HmmfastError

MEASURED = np.random.default_rng(0).normal(size=3000)


@pytest.mark.parametrize(
    ("symbols", "dtype"),
    [
        *(([3, 7], dtype) for dtype in ("float64", "float32", "Int64", "category", "object")),
        *((["a", "b"], dtype) for dtype in (None, "string", "category", "object")),
        ([2**60 + 1, 2**60 + 2], "Int64"),
        ([False, True], "boolean"),
        ([0.5, 1.5], "Float64"),
    ],
)
def test_gaps_in_a_pandas_column_are_missing_observations(symbols, dtype):
    pandas = pytest.importorskip("pandas")
    first, second = symbols
    plain = [None, first, first, None, second, second, None]
    column = pandas.Series(plain, dtype=dtype)
    expected = HMM.from_unlabelled([plain], 2, max_iterations=2)
    for given in column, column.tolist():
        learned = HMM.from_unlabelled([given], 2, max_iterations=2)
        assert learned.symbols == tuple(symbols) and learned.training == expected.training
        assert expected.log_likelihood(given) == expected.log_likelihood(plain)
        assert list(expected.decode_batch([given]).path[0]) == expected.decode(plain).path
    counted = HMM.from_labelled([zip(column, "xxxyyyy", strict=True)], smoothing=0)
    assert counted.emission.tolist() == [[1, 0], [0, 1]]


def test_gaps_in_arrays_and_polars_columns(boxes):
    assert boxes.log_likelihood(["red", np.nan]) == boxes.log_likelihood(["red"])
    model = HMM.from_unlabelled([np.array([1, np.nan, 2], np.float32)], 1)
    assert model.symbols == (1, 2)
    column = pytest.importorskip("polars").Series([1, None, 2])
    assert list(map(type, HMM.from_unlabelled([column], 1).symbols)) == [int, int]


@pytest.mark.parametrize(
    "sequences",
    [
        [MEASURED[:500].round(4)],
        [MEASURED[:500].round(2).tolist()],
        [MEASURED[:30].astype(np.float32)],
        [np.tile(MEASURED, 20)],
        [[*MEASURED[:50], *[np.nan] * 500]],
        [list(zip(MEASURED[:50], range(50), strict=True))],
        MEASURED[:600].reshape(200, 3),
        MEASURED[:500],
        MEASURED[:500].tolist(),
        MEASURED[:500, None],
    ],
)
def test_measurements_are_pointed_to_a_gaussian_model(sequences):
    with pytest.raises(HmmfastError, match="GaussianHMM"):
        HMM.from_unlabelled(sequences)


def test_labelled_measurements_are_refused_too():
    with pytest.raises(ValueError, match="GaussianHMM"):
        HMM.from_labelled([zip(MEASURED[:500], MEASURED[:500] > 0, strict=True)])


@pytest.mark.parametrize(
    "sequence", [[0.5, 1.5, 0.25], MEASURED.round(1), np.arange(2500.0), list(map(str, MEASURED))]
)
def test_fractions_that_recur_and_whole_numbers_are_symbols(sequence):
    learned = HMM.from_unlabelled([sequence], 1, restarts=1, max_iterations=1)
    assert set(learned.symbols) == set(sequence)
