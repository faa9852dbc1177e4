import numpy as np
import pytest

from hmmfast import HMM


@pytest.fixture
def boxes():
    transition = [[0.2, 0.3, 0.5], [0.4, 0.4, 0.2], [0.3, 0.3, 0.4]]
    emission = [[0.5, 0.5], [0.4, 0.6], [0.7, 0.3]]
    return HMM([1 / 3] * 3, transition, emission, states=[1, 2, 3], symbols=["red", "white"])


@pytest.fixture
def shops():
    transition = [[0.7, 0.2, 0.1], [0.4, 0.3, 0.3], [0.3, 0.5, 0.2]]
    emission = [[0.4, 0.4, 0.2], [0.8, 0.1, 0.1], [0.2, 0.3, 0.5]]
    return HMM([0.5, 0.4, 0.1], transition, emission, [1, 2, 3], ["walk", "scooter", "car"])


@pytest.fixture(params=["no end", "end as a move", "end as a weight"])
def random_hmm(request):
    """Three states and four symbols, with each kind of ending."""
    random = np.random.default_rng(1)
    rows, end = random.dirichlet(np.ones(3), 3), random.uniform(0.1, 0.6, 3)
    if request.param == "end as a move":
        rows *= 1 - end[:, None]
    start, emission = random.dirichlet(np.ones(3)), random.dirichlet(np.ones(4), 3)
    return HMM(start, rows, emission, end=None if request.param == "no end" else end)


@pytest.fixture(scope="session")
def every_path():
    """The oracle: P(sequence, path) for every path of a model with the default labels."""

    def joint(hmm, sequence):
        found = {}
        for path in np.ndindex(*[len(hmm.states)] * len(sequence)):
            factors = [hmm.start[path[0]], *hmm.transition[list(path[:-1]), list(path[1:])]]
            seen = [step for step in zip(path, sequence, strict=True) if step[1] is not None]
            factors += [hmm.emission[step] for step in seen]
            found[path] = np.prod(factors) * (1 if hmm.end is None else hmm.end[path[-1]])
        return found

    return joint
