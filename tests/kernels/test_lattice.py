"""The lattice kernel against an enumeration of every path."""

from itertools import product

import numpy as np
import pytest

from hmmfast._kernels.lattice.paths import Lattice


def lattice_of(tables):
    """Each table holds the scores of one layer, by target and source."""
    lattice = Lattice()
    for table in tables:
        sources = np.tile(np.arange(table.shape[1], dtype=np.int32), (len(table), 1))
        lattice.add_layers(sources, table[None])
    return lattice


@pytest.mark.parametrize("seed", range(40))
def test_sums_and_best_paths_agree_with_enumeration(seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 5, random.integers(1, 6))
    tables = [random.normal(0, 1 + seed, shape) for shape in zip(sizes, [1, *sizes], strict=False)]
    for table in tables:
        table[random.random(table.shape) < 0.25] = -np.inf
    arcs_of = {
        path: list(zip(path, (0, *path), strict=False)) for path in product(*map(range, sizes))
    }
    scores = {path: sum(map(np.ndarray.item, tables, arcs)) for path, arcs in arcs_of.items()}
    possible = sorted((p for p in scores if scores[p] > -np.inf), key=scores.get, reverse=True)
    log_total = np.logaddexp.reduce(list(scores.values()))
    shares = [np.zeros_like(table) for table in tables]
    for path in possible:
        for share, arc in zip(shares, arcs_of[path], strict=True):
            share[arc] += np.exp(scores[path] - log_total)

    lattice = lattice_of(tables)
    found_total, nodes, arcs = lattice.sums()
    assert found_total == pytest.approx(log_total)
    np.testing.assert_allclose(arcs, np.concatenate(shares, axis=None), atol=1e-12)
    np.testing.assert_allclose(nodes, np.concatenate([s.sum(1) for s in shares]), atol=1e-12)
    for n in 1, 3, 2000:
        found = lattice.nbest(n)
        assert [tuple(path) for path, _ in found] == possible[:n]
        assert [score for _, score in found] == pytest.approx([scores[p] for p in possible[:n]])


@pytest.mark.parametrize("score", [-90.0, 90.0])
def test_a_long_lattice_is_rescaled(score):
    lattice = lattice_of([np.zeros((2, 1))])
    lattice.add_layers(np.array([[0, 1], [0, 1]], np.int32), np.full((999, 2, 2), score))
    log_total, nodes, _ = lattice.sums()
    assert log_total == pytest.approx(999 * score + 1000 * np.log(2))
    np.testing.assert_allclose(nodes, 0.5)


def test_the_unrolled_sums_of_four_states_equal_the_general_ones():
    sources = np.array([[2, 3], [0, 1], [0, 1], [2, 3]], np.int32)
    scores = np.random.default_rng(0).normal(0, 9, (99, 4, 2))
    scores[::5, 1] = -np.inf
    unrolled, general = Lattice(), Lattice()
    for lattice in unrolled, general:
        lattice.add_layers(0 * sources, scores[:1])
        lattice.add_layers(sources, scores)
    general.add_layers(np.arange(4, dtype=np.int32)[None], np.zeros((1, 1, 4)))
    for found, expected in zip(unrolled.sums(), general.sums(), strict=True):
        np.testing.assert_allclose(found, np.ravel(expected)[: np.size(found)], atol=1e-12)


def test_a_source_outside_the_layer_before_is_refused():
    with pytest.raises(ValueError, match="source"):
        lattice_of([np.zeros((2, 1)), np.zeros((2, 3))])
