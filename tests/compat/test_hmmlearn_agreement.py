"""On valid input, programs give what they give on hmmlearn."""

import copy
import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from drop_in_modes import MODES, installed, using
from numpy.testing import assert_allclose, assert_array_equal

pytest.importorskip("hmmlearn")
from hmmlearn import base, hmm, vhmm
from sklearn.base import clone

from hmmfast._kernels.builds import build_info, load_build
from hmmfast.compat import hmmlearn as drop_in

PEER = SimpleNamespace(base=base, hmm=hmm, vhmm=vhmm)
LENGTHS = [40, 1, 70, 29]
COVARIANCE_TYPES = ["diag", "full", "spherical", "tied"]

rng = np.random.default_rng(0)
STATES = np.repeat(rng.integers(3, size=20), 7)
SYMBOLS = (STATES + rng.integers(3, size=140))[:, np.newaxis]
POINTS = rng.normal(size=(3, 2))[STATES] * 4 + rng.normal(size=(140, 2))
COUNTS = np.array([rng.multinomial(6, np.roll([0.6, 0.3, 0.1], state)) for state in STATES])

FAMILIES = [
    ("hmm", "CategoricalHMM", {"emissionprob_prior": 1.5}, SYMBOLS),
    ("hmm", "CategoricalHMM", {"n_features": 2000, "params": "te"}, SYMBOLS),
    ("hmm", "MultinomialHMM", {"n_trials": 6}, COUNTS),
    ("hmm", "PoissonHMM", {}, COUNTS),
    ("hmm", "GaussianHMM", {"means_prior": 1.0, "means_weight": 2.0}, POINTS),
    ("hmm", "GaussianHMM", {"params": "stm", "implementation": "scaling"}, POINTS),
    ("vhmm", "VariationalCategoricalHMM", {}, SYMBOLS),
    *(
        (module, name, {"covariance_type": kind, **options}, POINTS)
        for kind in COVARIANCE_TYPES
        for module, name, options in [
            ("hmm", "GaussianHMM", {}),
            ("hmm", "GMMHMM", {"n_mix": 2}),
            ("vhmm", "VariationalGaussianHMM", {}),
        ]
    ),
]


@pytest.fixture(params=MODES)
def on_both(request):
    """Runs a program on hmmlearn, then on ours."""

    def run(program):
        theirs = program(PEER)
        with using(request.param, drop_in, PEER, drop_in) as library:
            return program(library), theirs

    return run


def outputs(model, X, lengths):
    return SimpleNamespace(
        parameters={name: value for name, value in vars(model).items() if name.endswith("_")},
        score=model.score(X, lengths),
        posteriors=model.predict_proba(X, lengths),
        decoded=model.decode(X, lengths),
        map_path=model.decode(X, lengths, algorithm="map")[1],
    )


def assert_same(ours, theirs):
    assert ours.parameters.keys() == theirs.parameters.keys()
    histories = [list(side.parameters.pop("monitor_").history) for side in (ours, theirs)]
    assert_allclose(*histories, rtol=1e-9)
    for name, value in theirs.parameters.items():
        assert_allclose(ours.parameters[name], value, rtol=1e-6, atol=1e-9, err_msg=name)
    assert ours.score == pytest.approx(theirs.score, rel=1e-9)
    assert_allclose(ours.posteriors, theirs.posteriors, atol=1e-8)
    assert ours.decoded[0] == pytest.approx(theirs.decoded[0], rel=1e-9)
    assert_array_equal(ours.decoded[1], theirs.decoded[1], strict=True)
    assert_array_equal(ours.map_path, theirs.map_path, strict=True)


@pytest.mark.parametrize(("module", "name", "options", "X"), FAMILIES)
def test_every_family_fits_and_scores_alike(on_both, module, name, options, X):
    models = []

    def program(library):
        model = getattr(getattr(library, module), name)(3, n_iter=4, random_state=1, **options)
        models.append(model.fit(X, LENGTHS))
        result = outputs(model, X, LENGTHS)
        # Repeated symbols make paths tie, and then the last bit of a fitted parameter decides.
        vars(model).update(vars(models[0]))
        result.decoded = model.decode(X, LENGTHS)
        return result

    assert_same(*on_both(program))


@pytest.mark.parametrize("kind", ["diag", "full"])
@pytest.mark.parametrize("n_features", [1, 9, 30])
def test_any_number_of_features(on_both, kind, n_features):
    X = np.asfortranarray(np.random.default_rng(1).normal(size=(1100, n_features)))
    X[500:] += 2

    def program(library):
        model = library.hmm.GaussianHMM(2, kind, n_iter=2, random_state=0, init_params="stc")
        model.means_ = X[[0, -1]]
        return outputs(model.fit(X), X, None)

    assert_same(*on_both(program))


@pytest.mark.parametrize("n_states", [2, 3, 4, 5, 8, 17, 45])
def test_ties_fall_as_in_hmmlearn(on_both, n_states):
    def program(library):
        rng = np.random.default_rng(n_states)
        model = library.hmm.CategoricalHMM(n_states)
        weights = [rng.integers(1, 3, size) for size in (n_states, (n_states,) * 2, (n_states, 2))]
        weights[1] = np.array([rng.permutation(weights[1][0]) for _ in range(n_states)])
        model.startprob_, model.transmat_, model.emissionprob_ = (
            w / w.sum(axis=-1, keepdims=True) for w in weights
        )
        X = rng.integers(2, size=(300, 1))
        return model.decode(X), model.predict(X, [3] * 100)

    ((score, path), short), ((peer_score, peer_path), peer_short) = on_both(program)
    assert score == peer_score
    assert_array_equal(path, peer_path)
    assert_array_equal(short, peer_short)


@pytest.mark.parametrize("distance", [15, 25, 33])
def test_a_state_with_almost_no_weight_moves_alike(on_both, distance):
    X = np.random.default_rng(2).normal(size=(140, 1))

    def program(library):
        model = library.hmm.GaussianHMM(2, n_iter=3, tol=-np.inf, init_params="stc", random_state=0)
        model.means_ = np.array([[0.0], [distance]])
        return outputs(model.fit(X, LENGTHS), X, LENGTHS)

    assert_same(*on_both(program))


@pytest.mark.parametrize("name", ["GaussianHMM", "CategoricalHMM", "PoissonHMM"])
@pytest.mark.parametrize("lengths", [None, [60, 30]])
def test_vanishing_probabilities_are_hmmlearns_down_to_its_exact_zeros(name, lengths):
    """The states come in a fixed order, and each has a value of its own."""
    rng, states = np.random.default_rng(0), np.repeat([0, 1, 2, 0, 1, 2], 15)[:, None]
    X = {
        "GaussianHMM": 5 * states + rng.normal(size=(90, 1)),
        "CategoricalHMM": 2 * states + rng.integers(2, size=(90, 1)),
        "PoissonHMM": rng.poisson(1.5 * np.eye(3)[states[:, 0]]),
    }[name]
    ours, theirs = (
        getattr(library.hmm, name)(3, n_iter=1, random_state=1).fit(X, lengths)
        for library in (drop_in, PEER)
    )
    smallest = []
    for _ in range(40):
        for model in ours, theirs:
            model.set_params(init_params="").fit(X, lengths)
        for key in vars(theirs).keys() & {"startprob_", "transmat_", "emissionprob_", "lambdas_"}:
            expected = getattr(theirs, key)
            assert_allclose(getattr(ours, key), expected, rtol=1e-6, atol=1e-310, err_msg=key)
            smallest.append(expected.min(where=expected > 0, initial=1))
    assert min(smallest) < 1e-200
    assert_array_equal(ours.startprob_ == 0, theirs.startprob_ == 0)
    assert ours.score(X[::-1]) == pytest.approx(theirs.score(X[::-1]))


@pytest.mark.parametrize("lengths", [None, [1700, 1900]])
@pytest.mark.parametrize(("spread", "leaving"), [(5, 0.1), (0.1, 1e-3)])
def test_a_vanishing_start_of_long_sequences(lengths, spread, leaving):
    """The second chain hasn't forgotten its start after hundreds of steps."""
    rng = np.random.default_rng(0)
    X = spread * rng.integers(3, size=(360, 1)).repeat(10, axis=0) + rng.normal(size=(3600, 1))

    def program(library):
        model = library.hmm.GaussianHMM(3, n_iter=2, tol=-np.inf, params="s", init_params="")
        model.startprob_ = np.array([1e-150, 0.5, 0.5])
        model.transmat_ = np.eye(3) * (1 - 3 * leaving) + leaving
        model.means_, model.covars_ = spread * np.arange(3.0)[:, None], np.ones((3, 1))
        return model.fit(X, lengths).startprob_

    assert_allclose(program(drop_in), program(PEER), rtol=1e-8)


@pytest.mark.parametrize(
    "X",
    [
        COUNTS,
        COUNTS.astype(float),
        COUNTS * 10**6,
        np.asfortranarray(COUNTS - 1),
        COUNTS / 2,
    ],
)
def test_poisson_scores_are_scipys_to_the_bit(on_both, X):
    def program(library):
        model = library.hmm.PoissonHMM(2)
        model.lambdas_ = np.array([[0, 1.5, 2], [3.3, 1e-3, 1e6]])
        return model._compute_log_likelihood(X)

    assert_array_equal(*on_both(program))


def test_every_build_gives_the_same_densities_and_moments():
    X, weights, means = POINTS, np.abs(POINTS), POINTS[:2]
    results = []
    for build in build_info().available:
        kernels = load_build("densities", build)
        results.append(
            [
                kernels.gaussian_log_densities(X, means, weights[:2], means[0], False),
                kernels.gaussian_log_densities(X, means, weights[:4].reshape(2, 4), means[0], True),
                kernels.poisson_log_masses(X, weights, means, weights[:2]),
                *kernels.weighted_moments(X, weights, means, True),
            ]
        )
        np.testing.assert_equal(results[-1], results[0])


def test_samples_after_a_fit_are_the_same(on_both):
    def program(library):
        model = library.hmm.CategoricalHMM(2, random_state=3).fit(SYMBOLS)
        return [model.sample(20)[0] for _ in range(2)]

    assert_array_equal(*on_both(program))


@pytest.mark.parametrize("implementation", ["log", "scaling"])
def test_a_subclass_with_every_documented_hook(on_both, implementation):
    """Each row's mean depends on the row before, so sequences must reach the hooks one by one."""

    def program(library):
        class Autoregressive(library.base.BaseHMM):
            def _init(self, X, lengths=None):
                super()._init(X, lengths)
                assert lengths == LENGTHS
                self.weights_ = np.array([-0.1, -0.8])

            def _get_n_fit_scalars_per_param(self):
                return None

            def _compute_log_likelihood(self, X):
                self.previous = np.r_[0, X[:-1, 0]]
                return -0.5 * (X[:, :1] - self.previous[:, None] * self.weights_) ** 2

            def _initialize_sufficient_statistics(self):
                return super()._initialize_sufficient_statistics() | {"xy": 0, "xx": 0}

            def _accumulate_sufficient_statistics(self, stats, X, lattice, posteriors, fwd, bwd):
                super()._accumulate_sufficient_statistics(stats, X, lattice, posteriors, fwd, bwd)
                stats["xy"] += (self.previous * X[:, 0]) @ posteriors
                stats["xx"] += self.previous**2 @ posteriors
                if len(X) == 70:
                    self.lattices_ = np.array([lattice, fwd, bwd])

            def _do_mstep(self, stats):
                super()._do_mstep(stats)
                self.weights_, self.n_sequences_ = stats["xy"] / stats["xx"], stats["nobs"]

        model = Autoregressive(2, random_state=0, n_iter=3, implementation=implementation)
        X = POINTS * (-1) ** np.arange(140)[:, None]
        return outputs(model.fit(X, LENGTHS), X, LENGTHS)

    assert_same(*on_both(program))


def test_a_subclass_that_weighs_its_sequences(on_both):
    def program(library):
        class Weighted(library.hmm.CategoricalHMM):
            def _accumulate_sufficient_statistics(self, stats, X, lattice, posteriors, fwd, bwd):
                weighted = lattice, posteriors * len(X), fwd, bwd + np.log(len(X))
                super()._accumulate_sufficient_statistics(stats, X, *weighted)

        model = Weighted(3, random_state=0, n_iter=3)
        return outputs(model.fit(SYMBOLS, LENGTHS), SYMBOLS, LENGTHS)

    assert_same(*on_both(program))


def test_a_subclass_that_changes_the_statistics_is_obeyed(on_both):
    def program(library):
        class Shrunk(library.hmm.GaussianHMM):
            def _do_mstep(self, stats):
                stats["obs"] *= 0.9
                super()._do_mstep(stats)

        return outputs(Shrunk(3, "full", random_state=0, n_iter=3).fit(POINTS), POINTS, None)

    assert_same(*on_both(program))


@pytest.mark.parametrize("implementation", ["log", "scaling"])
def test_a_subclass_that_gives_plain_likelihoods(on_both, implementation):
    def program(library):
        class Noisy(library.hmm.CategoricalHMM):
            def _compute_likelihood(self, X):
                return 0.9 * super()._compute_likelihood(X) + 0.1 / len(X)

        model = Noisy(3, random_state=0, n_iter=3, implementation=implementation)
        return outputs(model.fit(SYMBOLS, LENGTHS), SYMBOLS, LENGTHS)

    assert_same(*on_both(program))


def test_transition_counts_survive_underflow_in_a_subclass(on_both):
    """The only legal path runs through a state that is 2,000 nats behind."""

    def program(library):
        class Given(library.base.BaseHMM):
            def _compute_log_likelihood(self, X):
                return X

            def _accumulate_sufficient_statistics(self, *args):
                super()._accumulate_sufficient_statistics(*args)

        model = Given(2)
        model.startprob_, model.transmat_ = np.array([0.5, 0.5]), np.eye(2)
        return model._do_estep(np.array([[0, -2000.0], [0, 0], [-4000, 0]]), None)[0]["trans"]

    ours, theirs = on_both(program)
    assert_allclose(ours, [[0, 0], [0, 2]])
    assert_allclose(ours, theirs)


@pytest.mark.parametrize(("module", "name", "options", "X"), FAMILIES[:9])
def test_clone_copy_and_pickle(module, name, options, X):
    ours, theirs = (getattr(getattr(library, module), name) for library in (drop_in, PEER))
    model = ours(2, n_iter=1, random_state=0, **options)
    assert isinstance(model, theirs)
    assert clone(model).get_params() == theirs(2, n_iter=1, random_state=0, **options).get_params()
    model.fit(X)
    for twin in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert type(twin) is ours
        assert twin.score(X) == model.score(X)


def test_a_model_fitted_under_install_pickles_without_hmmfast():
    with installed(drop_in):
        stored = pickle.dumps(hmm.GaussianHMM(2, random_state=0).fit(POINTS))
    assert b"hmmfast" not in stored
    assert np.isfinite(pickle.loads(stored).score(POINTS))


def test_install_reaches_earlier_subclasses_and_uninstall_restores_everything():
    class Earlier(hmm.CategoricalHMM):
        pass

    def map_score(model_class):
        return model_class(2, random_state=0).fit(SYMBOLS).decode(SYMBOLS, algorithm="map")[0]

    classes = [c for m in (base, hmm, vhmm) for c in vars(m).values() if isinstance(c, type)]
    before = [dict(vars(c)) for c in classes]
    with installed(drop_in):

        class Later(hmm.CategoricalHMM):
            pass

        assert map_score(Earlier) == map_score(Later) < 0
    assert map_score(Earlier) == map_score(Later) > 0
    assert [dict(vars(c)) for c in classes] == before


def test_install_refuses_another_release(monkeypatch):
    monkeypatch.setattr("hmmlearn.__version__", "0.4.0")
    with pytest.raises(ImportError, match=r"0\.4\.0 is installed"):
        drop_in.install()
