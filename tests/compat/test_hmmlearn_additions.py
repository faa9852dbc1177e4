"""What hmmlearn doesn't have: `filter_proba`, and masked rows as missing observations."""

import copy

import numpy as np
import pytest
from drop_in_modes import MODES, using
from numpy.testing import assert_allclose, assert_array_equal

pytest.importorskip("hmmlearn")
import hmmlearn.hmm
import hmmlearn.vhmm

from hmmfast.compat import hmmlearn as drop_in

rng = np.random.default_rng(0)
STATES = np.repeat(rng.integers(2, size=12), 5)
COUNTS = np.array([rng.multinomial(9, np.roll([0.7, 0.2, 0.1], state)) for state in STATES])
POINTS = COUNTS[:, :2] + rng.normal(size=(60, 2))
LENGTHS = [25, 2, 33]
# The first step, a run, a whole sequence and the last step.
MISSING = np.isin(np.arange(60), [0, 7, 8, 9, 25, 26, 40, 59])
FAMILIES = [
    ("hmm", "CategoricalHMM", {}, COUNTS[:, :1]),
    ("hmm", "CategoricalHMM", {"n_features": 2000}, COUNTS[:, :1]),
    ("hmm", "MultinomialHMM", {"n_trials": 9}, COUNTS),
    ("hmm", "PoissonHMM", {}, COUNTS),
    ("hmm", "GaussianHMM", {"implementation": "scaling"}, POINTS),
    ("hmm", "GaussianHMM", {"covariance_type": "full"}, POINTS),
    ("hmm", "GMMHMM", {"n_mix": 2}, POINTS),
    ("vhmm", "VariationalCategoricalHMM", {}, COUNTS[:, :1]),
    ("vhmm", "VariationalGaussianHMM", {}, POINTS),
]
families = pytest.mark.parametrize(("module", "name", "options", "X"), FAMILIES)


@pytest.fixture(params=MODES)
def library(request):
    with using(request.param, drop_in, hmmlearn, drop_in) as library:
        yield library


def new_model(library, module, name, options):
    return getattr(getattr(library, module), name)(2, n_iter=2, random_state=0, **options)


def masked(X):
    """What lies under the mask would be refused if it were read."""
    hidden = np.where(MISSING[:, None], np.nan if X.dtype.kind == "f" else -1, X)
    return np.ma.array(hidden, mask=np.broadcast_to(MISSING[:, None], X.shape))


class GivenScores(hmmlearn.base.BaseHMM):
    """hmmlearn's recursions on log emissions, where a missing step is a row of zeros."""

    def _compute_log_likelihood(self, X):
        return X


def oracle(model, X):
    given = GivenScores(2)
    given.startprob_, given.transmat_ = model.startprob_, model.transmat_
    return given, np.where(MISSING[:, None], 0, model._compute_log_likelihood(X))


@families
def test_filtering_is_smoothing_of_each_prefix(library, module, name, options, X):
    model = new_model(library, module, name, options).fit(X)
    for data in X, masked(X):
        starts = np.repeat([0, 25, 27], LENGTHS)
        expected = [model.predict_proba(data[starts[t] : t + 1])[-1] for t in range(0, 60, 5)]
        assert_allclose(model.filter_proba(data, LENGTHS)[::5], expected, atol=1e-12)


@families
def test_a_masked_row_is_a_step_without_an_emission(module, name, options, X):
    model = new_model(drop_in, module, name, options).fit(X)
    given, scores = oracle(model, X)
    for method in "score", "predict", "predict_proba":
        expected = getattr(given, method)(scores, LENGTHS)
        assert_allclose(getattr(model, method)(masked(X), LENGTHS), expected, atol=1e-12)
    assert model.score(masked(X)[25:27]) == pytest.approx(0, abs=1e-12)
    assert model.score(np.ma.array(X, mask=False)) == model.score(X)


@families
def test_fitting_reads_nothing_under_the_mask(library, module, name, options, X):
    """Masked steps after the end of a sequence say nothing about its emissions."""
    padded = np.ma.concatenate([X, masked(X)[7:10]])
    fits = [new_model(library, module, name, options) for _ in range(2)]
    for model, data in zip(fits, [X, padded], strict=True):
        model.set_params(n_iter=1).fit(data)
    assert_allclose(*(model._compute_log_likelihood(X) for model in fits), rtol=1e-5)
    history = fits[1].set_params(n_iter=5).fit(masked(X), LENGTHS).monitor_.history
    assert np.isfinite(history).all() and history[-1] > history[0]


@pytest.mark.parametrize("hooks", [(), ("accumulate",), ("score",), ("accumulate", "score")])
def test_an_update_counts_moves_through_gaps_and_emissions_around_them(hooks):
    class Subclass(drop_in.hmm.GaussianHMM):
        if "score" in hooks:

            def _compute_log_likelihood(self, X):
                assert type(X) is np.ndarray and len(X)
                return super()._compute_log_likelihood(X)

        if "accumulate" in hooks:

            def _accumulate_sufficient_statistics(self, *arguments):
                super()._accumulate_sufficient_statistics(*arguments)

    model = Subclass(2, n_iter=1, random_state=0).fit(POINTS).set_params(init_params="")
    given, scores = oracle(model, POINTS)
    weights = given.predict_proba(scores, LENGTHS)[~MISSING]
    given._do_mstep(given._do_estep(scores, LENGTHS)[0])
    model.fit(masked(POINTS), LENGTHS)
    assert_allclose(model.startprob_, given.startprob_)
    assert_allclose(model.transmat_, given.transmat_)
    assert_allclose(model.means_, weights.T @ POINTS[~MISSING] / weights.sum(axis=0)[:, None])


def test_bic_counts_only_observed_rows(library):
    model = library.hmm.GaussianHMM(2, random_state=0).fit(POINTS)
    assert model.bic(np.ma.concatenate([POINTS, masked(POINTS)[7:10]])) == pytest.approx(
        model.bic(POINTS)
    )


def test_masks_that_cannot_be_honoured_are_refused(library):
    model = library.hmm.GaussianHMM(2, random_state=0).fit(POINTS)
    X = np.ma.array(POINTS)
    X[3, 1] = np.ma.masked
    with pytest.raises(ValueError, match="row 3 of X is partly masked"):
        model.score(X)
    before = copy.deepcopy(model)
    with pytest.raises(ValueError, match="every row of X is masked"):
        model.fit(masked(POINTS)[7:10])
    assert_array_equal(model.means_, before.means_)
    model._decode_viterbi = lambda X: (0, np.zeros(len(X)))
    with pytest.raises(ValueError, match="masked rows"):
        model.predict(masked(POINTS))
