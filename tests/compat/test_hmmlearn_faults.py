"""Where hmmlearn is silently wrong, we are right or raise ValueError."""

import numpy as np
import pytest
from drop_in_modes import MODES, using
from numpy.testing import assert_allclose, assert_array_equal

pytest.importorskip("hmmlearn")
import hmmlearn.hmm
import hmmlearn.vhmm
from sklearn.exceptions import NotFittedError

from hmmfast.compat import hmmlearn as drop_in

COVARIANCE_TYPES = ["diag", "full", "spherical", "tied"]
CALLS = ["score", "score_samples", "decode", "predict", "predict_proba", "fit"]
POINTS = np.random.default_rng(0).normal(size=(200, 2))


@pytest.fixture(params=MODES)
def library(request):
    with using(request.param, drop_in, hmmlearn, drop_in) as library:
        yield library


@pytest.fixture
def weather(library):
    model = library.hmm.CategoricalHMM(2, init_params="")
    model.startprob_ = np.array([0.6, 0.4])
    model.transmat_ = np.array([[0.7, 0.3], [0.4, 0.6]])
    model.emissionprob_ = np.array([[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]])
    return model


def chain(model, start=(0.5, 0.5), transitions=((0.9, 0.1), (0.1, 0.9))):
    model.init_params = ""
    model.startprob_, model.transmat_ = np.array(start), np.array(transitions)
    return model


def gaussian(library, kind, means, **options):
    model = chain(library.hmm.GaussianHMM(2, kind, **options))
    model.means_ = np.array(means, dtype=float)
    model.covars_ = np.array([np.eye(2)] * 2)
    return model


def test_map_scores_its_path(weather):
    X = [[0], [1], [2]]
    score, path = weather.decode(X * 2, [3, 3], algorithm="map")
    assert path.tolist() == [0, 0, 1] * 2
    assert score == pytest.approx(2 * np.log(0.6 * 0.5 * 0.7 * 0.4 * 0.3 * 0.6))


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    "X", [[[0], [-1]], [[0], [3]], [[0.0], [1.5]], [[0], [np.nan]], [[0, 1], [1, 0]], [[True]]]
)
def test_bad_symbols(weather, call, X):
    weather.n_features = 3
    with pytest.raises(ValueError, match=r"[Ss]ymbol|NaN"):
        getattr(weather, call)(np.array(X))


def test_a_single_row_of_symbols_is_still_a_sequence(weather):
    with pytest.warns(DeprecationWarning, match="column"):
        assert weather.predict([[0, 1, 2]]).tolist() == [0, 0, 1]


def test_the_largest_uint8_symbol(library):
    X = np.array([[0], [255], [255]], dtype=np.uint8)
    assert library.hmm.CategoricalHMM(1).fit(X).emissionprob_[0, 255] == pytest.approx(2 / 3)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("lengths", "message"),
    [([3, -1, 2], r"lengths\[1\] is -1"), ([1, 2], "sum"), ([], "sum"), ([1.5, 2.5], "integers")],
)
def test_bad_lengths(weather, call, lengths, message):
    with pytest.raises(ValueError, match=message):
        getattr(weather, call)([[0], [1], [2], [0]], lengths)


def test_empty_sequences_change_nothing(library, weather):
    X, plain, padded = [[0], [1], [2], [0]], [2, 2], [0, 2, 0, 2, 0]
    assert weather.score(X, padded) == weather.score(X, plain)
    assert_array_equal(weather.predict_proba(X, padded), weather.predict_proba(X, plain))
    for algorithm in ("viterbi", "map"):
        assert weather.decode(X, padded, algorithm)[0] == weather.decode(X, plain, algorithm)[0]
    fits = [
        library.vhmm.VariationalCategoricalHMM(2, random_state=0, n_iter=2).fit(X, lengths)
        for lengths in (plain, padded)
    ]
    assert_array_equal(fits[0].startprob_, fits[1].startprob_)


@pytest.mark.parametrize("implementation", ["log", "scaling"])
def test_an_impossible_sequence(weather, implementation):
    weather.implementation = implementation
    weather.emissionprob_ = np.array([[0.5, 0.5, 0], [0.3, 0.7, 0]])
    X = [[0], [1], [0], [2]]
    assert weather.score(X, [2, 2]) == -np.inf
    for call in CALLS[1:]:
        with pytest.raises(ValueError, match="sequence 1"):
            getattr(weather, call)(X, [2, 2])


@pytest.mark.parametrize("name", ["startprob_", "transmat_", "emissionprob_"])
def test_negative_probabilities(weather, name):
    getattr(weather, name)[..., :2] += [1, -1]
    with pytest.raises(ValueError, match=rf"{name}\[.*1\] is -0.* negative"):
        weather.score([[0]])


def test_nan_parameters(library):
    model = gaussian(library, "diag", [[0, np.nan], [1, 1]])
    for call in CALLS:
        with pytest.raises(ValueError, match=r"(?i)nan"):
            getattr(model, call)(POINTS)


def test_scaling_scores_an_outlier(library):
    models = [
        gaussian(library, "diag", [[0, 0], [1, 1]], implementation=implementation)
        for implementation in ("log", "scaling")
    ]
    assert models[0].score([[0, 0], [60, 0]]) == models[1].score([[0, 0], [60, 0]]) > -np.inf


def test_a_state_that_is_never_left_keeps_its_row(weather):
    weather.emissionprob_ = np.array([[0.5, 0.5, 0], [0, 0, 1]])
    assert weather.fit([[0], [1], [2]]).transmat_[1].tolist() == [0.4, 0.6]
    assert weather.predict([[0], [2]]).tolist() == [0, 1]


@pytest.mark.parametrize("kind", COVARIANCE_TYPES)
def test_a_gaussian_with_no_weight_keeps_its_parameters(library, kind):
    model = gaussian(library, kind, [[0, 0], [1e4, 1e4]], covars_prior=0).fit(POINTS)
    assert_allclose(model.means_, [POINTS.mean(axis=0), [1e4, 1e4]])
    assert np.trace(model.covars_[0]) == pytest.approx(POINTS.var(axis=0).sum())
    assert_allclose(model.covars_[1], model.covars_[0] if kind == "tied" else np.eye(2))
    assert not model.predict(POINTS).any()


@pytest.mark.parametrize(
    ("name", "options", "parameters"),
    [
        ("CategoricalHMM", {}, {"emissionprob_": [[0.5, 0.5], [0.2, 0.8]]}),
        ("MultinomialHMM", {}, {"emissionprob_": [[0.5, 0.5], [0.2, 0.8]]}),
        ("PoissonHMM", {}, {"lambdas_": [[1.0, 2.0], [3.0, 4.0]]}),
        (
            "GMMHMM",
            {"n_mix": 2},
            {
                "weights_": [[0.5, 0.5], [0.2, 0.8]],
                "means_": [[[0.0, 0.0], [1e4, 1e4]], [[5.0, 5.0], [6.0, 6.0]]],
                "covars_": np.ones((2, 2, 2)),
            },
        ),
    ],
)
def test_an_unreachable_state_keeps_its_parameters(library, name, options, parameters):
    X = np.random.default_rng(0).integers(5, size=(40, 2))
    X = X[:, :1] % 2 if name == "CategoricalHMM" else X
    model = chain(getattr(library.hmm, name)(2, **options), (1.0, 0.0), np.eye(2))
    for attribute, value in parameters.items():
        setattr(model, attribute, np.array(value))
    assert np.isfinite(model.fit(X).score(X))
    for attribute, value in parameters.items():
        assert_array_equal(getattr(model, attribute)[1], value[1])


def test_a_fit_never_ends_in_nan(library):
    class Broken(library.hmm.PoissonHMM):
        def _do_mstep(self, stats):
            self.lambdas_ = self.lambdas_ * np.nan

    model = Broken(2, n_iter=1, random_state=0)
    with pytest.raises(ValueError, match=r"lambdas_\[0, 0\] is nan"):
        model.fit([[1], [2], [5]])
    assert np.isfinite(model.lambdas_).all()


def test_later_settings_reach_the_monitor(library):
    model = library.hmm.GaussianHMM(2, n_iter=2, random_state=0)
    assert model.set_params(n_iter=6, tol=-np.inf).fit(POINTS).monitor_.iter == 6
    model.monitor_ = library.base.ConvergenceMonitor(tol=np.inf, n_iter=6, verbose=False)
    assert model.fit(POINTS).monitor_.iter == 2


@pytest.mark.parametrize("kind", COVARIANCE_TYPES)
def test_covariances_are_learnt_about_fixed_means(library, kind):
    model = gaussian(library, kind, [[0, 0], [9, 9]], params="c")
    model.fit(np.r_[POINTS, POINTS + 9])
    assert_allclose(model.covars_, [np.eye(2)] * 2, atol=0.15)
    assert model.means_.tolist() == [[0, 0], [9, 9]]


@pytest.mark.parametrize("kind", COVARIANCE_TYPES)
def test_an_offset_costs_no_precision(library, kind):
    def fit(offset):
        model = gaussian(library, kind, [[0, 0], [offset, offset]], n_iter=2)
        return model.fit(np.r_[POINTS, POINTS + offset]).covars_

    def fit_variational(offset):
        model = library.vhmm.VariationalGaussianHMM(1, kind, n_iter=2, random_state=0)
        return model.fit(POINTS + offset).covars_

    assert_allclose(fit(1e8), fit(100), atol=1e-6)
    assert_allclose(fit_variational(1e8), fit_variational(0), atol=1e-6)


def test_variational_covariances_need_their_means(library):
    with pytest.raises(ValueError, match="'c' without 'm'"):
        library.vhmm.VariationalGaussianHMM(2, params="stc").fit(POINTS)


@pytest.mark.parametrize("name", ["GaussianHMM", "GMMHMM", "PoissonHMM", "MultinomialHMM"])
def test_the_wrong_number_of_columns(library, name):
    X = np.random.default_rng(0).integers(5, size=(40, 3))
    model = getattr(library.hmm, name)(2, n_iter=1, random_state=0).fit(X)
    with pytest.raises(ValueError, match="1 columns, but the model has 3"):
        model.score(X[:, :1])


@pytest.mark.parametrize("kind", COVARIANCE_TYPES)
def test_covars_are_one_matrix_a_state_and_can_be_assigned_back(library, kind):
    model = gaussian(library, kind, [[0, 0], [1, 1]])
    assert_array_equal(model.covars_, [np.eye(2)] * 2)
    score = model.fit(POINTS).score(POINTS)
    assert model.covars_.shape == (2, 2, 2)
    model.covars_ = model.covars_
    assert model.score(POINTS) == score


def test_criteria_count_every_parameter(library, weather):
    assert weather.aic([[0]]) == pytest.approx(-2 * np.log(0.34) + 2 * (1 + 2 + 4))
    model = library.hmm.GMMHMM(2, n_mix=3, n_iter=1, random_state=0).fit(POINTS)
    assert model.aic(POINTS) == pytest.approx(-2 * model.score(POINTS) + 2 * (1 + 2 + 12 + 12 + 4))


@pytest.mark.parametrize("name", ["CategoricalHMM", "PoissonHMM"])
def test_refits_from_a_seed_are_equal(library, name):
    X = np.random.default_rng(0).integers(5, size=(40, 1))
    model = getattr(library.hmm, name)(2, random_state=7)
    assert model.fit(X).score(X) == model.fit(X).score(X)
    assert model.random_state == 7


def test_sampling_nothing(weather):
    assert [part.shape for part in weather.sample(0)] == [(0, 1), (0,)]
    with pytest.raises(ValueError, match="negative"):
        weather.sample(-1)


def test_multinomial_refuses_a_column_of_symbols(library):
    with pytest.raises(ValueError, match="use CategoricalHMM"):
        library.hmm.MultinomialHMM(2).fit([[0], [1], [2]])


def test_an_unfitted_model(library):
    with pytest.raises(NotFittedError):
        library.hmm.GaussianHMM(2).predict(POINTS)
