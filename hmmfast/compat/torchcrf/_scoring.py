"""A CRF's log-likelihood, its gradient and its best tags, on the array engine.

    log-likelihood = the score of the given tags - log(sum over all taggings of exp(score))

Its gradient in any score is how often the given tags use that score, minus how often a tagging is
expected to. So one forward-backward pass gives every gradient, and autograd records nothing.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hmmfast.arrays import engine
from hmmfast.compat._arrays import Array, Floats, describe_first
from hmmfast.compat.torchcrf._gradient import write_gradient
from hmmfast.errors import InputError

_SCORE_NAMES = "emissions", "start_transitions", "transitions", "end_transitions"


class LiveSteps:
    """The steps that a mask leaves on, sequence after sequence.

    `positions` finds each in the first two axes of a tensor, flattened. `firsts` and `lasts` are
    where each sequence begins and ends among them.
    """

    def __init__(self, shape: Sequence[int], mask: Tensor | None, batch_first: bool) -> None:
        is_on = np.ones(shape, bool) if mask is None else mask.numpy()
        positions = np.arange(is_on.size, dtype=np.int64).reshape(shape)
        self.is_on = is_on
        if not batch_first:
            is_on, positions = is_on.T, positions.T
        if not is_on.shape[1]:
            raise InputError(f"emissions has shape {tuple(shape)} and so no steps")
        self.positions, self.lengths = positions[is_on], np.count_nonzero(is_on, axis=1)
        self.lasts = self.lengths.cumsum() - 1
        self.firsts = self.lasts - self.lengths + 1
        self._is_whole = batch_first and len(self.positions) == is_on.size

    def pick(self, padded: Array) -> Array:
        flat = padded.reshape(self.is_on.size, *padded.shape[2:])
        return flat if self._is_whole else flat.take(self.positions, axis=0)


class _ScoredSteps:
    """One call's emissions and parameters, as the engine takes them."""

    def __init__(self, tensors: Sequence[Tensor], steps: LiveSteps) -> None:
        self.arrays = [_as_array(tensor) for tensor in tensors]
        self.steps, self.rows = steps, steps.pick(self.arrays[0])

    def run(self, function: Callable[..., Any], sequences: Array | None = None) -> Any:
        """An engine function's result for all sequences, or for those that a mask selects."""
        rows, lengths = self.rows, self.steps.lengths
        if sequences is not None:
            rows, lengths = rows[sequences.repeat(lengths)], lengths[sequences]
        try:
            chain = engine.Chain(self.arrays[1], self.arrays[2], self.arrays[3])
            return function(
                chain, engine.Emissions(rows, None, lengths), threads=torch.get_num_threads()
            )
        except InputError:
            # The engine's message has its own names, and counts only the steps that are on.
            for name, scores in zip(_SCORE_NAMES, self.arrays, strict=True):
                is_read = self.steps.is_on[..., np.newaxis] if scores.ndim == 3 else True
                if (is_wrong := ~(scores < np.inf) & is_read).any():
                    wrong = describe_first(name, scores, is_wrong)
                    raise InputError(f"{wrong}, but a score must be finite or -inf") from None
            raise


def best_tags(
    emissions: Tensor, start: Tensor, moves: Tensor, end: Tensor, steps: LiveSteps
) -> list[list[int]]:
    tags = _ScoredSteps((emissions, start, moves, end), steps).run(engine.viterbi).path.tolist()
    return [tags[first:stop] for first, stop in pairwise([*steps.firsts.tolist(), len(tags)])]


class LogLikelihoods(torch.autograd.Function):
    """Each sequence's log-likelihood. `by_peer` computes the same from PyTorch operations."""

    @staticmethod
    def forward(
        context: Any,
        emissions: Tensor,
        start: Tensor,
        moves: Tensor,
        end: Tensor,
        steps: LiveSteps,
        given_tags: Tensor,
        needs_counts: bool,
        by_peer: Callable[..., Tensor],
    ) -> Tensor:
        scored = _ScoredSteps((emissions, start, moves, end), steps)
        tags = _checked_tags(given_tags, steps, len(start))
        counts = scored.run(engine.expected_counts) if needs_counts else None
        log_sums = counts.log_likelihood if counts else scored.run(engine.log_likelihood)
        if log_sums.min(initial=0) == -np.inf:
            scored.run(engine.viterbi)  # raises, naming the sequence and the step

        _, log_start, log_trans, log_end = scored.arrays
        arcs = np.roll(tags, 1) * len(start) + tags  # the flat index of the move into each step
        gains = log_trans.take(arcs).astype(np.float64)
        gains[steps.firsts] = log_start[tags[steps.firsts]]
        gains[steps.lasts] += log_end[tags[steps.lasts]]
        gains += scored.rows.take(np.arange(len(tags)) * len(start) + tags)
        if counts:
            # Autograd frees saved tensors after `backward`, even if the loss itself is kept.
            large = map(torch.from_numpy, (counts.emission, tags, arcs))
            context.save_for_backward(emissions, start, moves, end, *large)
            context.parts = steps, (counts.start, counts.transition, counts.end), by_peer
        each = np.add.reduceat(gains, steps.firsts) - log_sums
        return torch.from_numpy(each).to(torch.promote_types(emissions.dtype, moves.dtype))

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        (steps, totals, by_peer), saved = context.parts, context.saved_tensors
        tensors, (posteriors, tags, arcs) = saved[:4], (t.numpy() for t in saved[4:])
        if torch.is_grad_enabled():  # create_graph=True: the gradient must be differentiable too.
            wanted = [tensor for tensor in tensors if tensor.requires_grad]
            found = iter(
                torch.autograd.grad(by_peer(*tensors), wanted, upstream, create_graph=True)
            )
            return *(next(found) if t.requires_grad else None for t in tensors), *[None] * 4

        n_tags, weights = posteriors.shape[1], upstream.double().numpy()
        precision = np.float64 if tensors[0].dtype == torch.float64 else np.float32
        # Allocated first, it takes the place of the rows that `forward` picked, not fresh pages.
        rows = np.zeros((steps.is_on.size, n_tags), precision)
        step_weights = weights.repeat(steps.lengths)
        if (weights == weights[:1]).all():
            start, moves, end = (weights[:1].sum() * table for table in totals)
        else:
            start, moves, end = _weighted_counts(_ScoredSteps(tensors, steps), weights)
        write_gradient(posteriors, tags, step_weights, steps.positions, rows)
        step_weights[steps.firsts] = 0  # No move leads into a first step.
        gradients = (
            rows.reshape(tensors[0].shape),
            np.bincount(tags[steps.firsts], weights, n_tags) - start,
            np.bincount(arcs, step_weights, n_tags**2).reshape(moves.shape) - moves,
            np.bincount(tags[steps.lasts], weights, n_tags) - end,
        )
        # Autograd converts each to the type of its tensor.
        return *map(torch.from_numpy, gradients), *[None] * 4


def _weighted_counts(scored: _ScoredSteps, weights: Floats) -> list[Floats]:
    """Expected starts, moves and ends. The engine sums a batch, so each weight gets its own."""
    totals = [np.zeros(parameter.shape) for parameter in scored.arrays[1:]]
    distinct, groups = np.unique(weights, return_inverse=True)
    for group, weight in enumerate(distinct):
        counts = scored.run(engine.expected_counts, groups == group)
        for total, table in zip(totals, (counts.start, counts.transition, counts.end), strict=True):
            total += weight * table
    return totals


def _as_array(tensor: Tensor) -> Array:
    is_plain = tensor.dtype in (torch.float32, torch.float64)
    array: Array = (tensor if is_plain else tensor.float()).numpy(force=True)
    return array


def _checked_tags(given: Tensor, steps: LiveSteps, n_tags: int) -> Array:
    if given.is_floating_point() or given.is_complex():
        raise InputError(f"tags must be integers, not {given.dtype}")
    padded = given.numpy(force=True)
    tags = steps.pick(padded).astype(np.int64)
    if tags.min(initial=0) < 0 or tags.max(initial=0) >= n_tags:
        wrong = describe_first("tags", padded, ((padded < 0) | (padded >= n_tags)) & steps.is_on)
        raise InputError(
            f"{wrong}, but the tags are 0 to {n_tags - 1}; to skip a step, turn it off in the mask"
        )
    return tags
