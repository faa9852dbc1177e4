"""The layer: it checks its input, and picks the engine or pytorch-crf's own code.

`install()` copies these methods onto pytorch-crf's class, so none of them may use a bare `super()`.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torchcrf
from torch import Tensor

from hmmfast.compat._patching import original_methods
from hmmfast.compat.torchcrf._scoring import LiveSteps, LogLikelihoods, best_tags
from hmmfast.errors import InputError

_PeerCRF = original_methods(torchcrf.CRF)
_jit: Any = torch.jit  # whose annotations leave out `is_tracing`
_PEER_STEPS = "_compute_score", "_compute_normalizer", "_viterbi_decode"


class CRF(torchcrf.CRF):
    """pytorch-crf's layer, with the same arguments, parameters and `state_dict`.

    A mask may have holes: a step that is off is skipped, and its scores and tag are never read.
    """

    def forward(
        self, emissions: Tensor, tags: Tensor, mask: Tensor | None = None, reduction: str = "sum"
    ) -> Tensor:
        """The log-likelihood of `tags`, reduced by "sum", "mean", "token_mean" or "none"."""
        mask = _checked_mask(self, emissions, tags, mask)
        if reduction not in ("none", "sum", "mean", "token_mean"):
            raise InputError(f"invalid reduction: {reduction}")
        if not _suits_engine(self, emissions):
            return _peer_forward(self, emissions, tags, mask, reduction)
        steps = LiveSteps(emissions.shape[:2], mask, self.batch_first)
        by_peer: Callable[..., Tensor] = partial(_peer_log_likelihoods, self, tags, mask)
        parameters = self.start_transitions, self.transitions, self.end_transitions
        needs_counts = torch.is_grad_enabled() and any(
            tensor.requires_grad for tensor in (emissions, *parameters)
        )
        each: Tensor = LogLikelihoods.apply(
            emissions, *parameters, steps, tags, needs_counts, by_peer
        )
        if reduction == "none":
            return each
        if reduction == "token_mean":
            return each.sum() / len(steps.positions)
        return each.sum() if reduction == "sum" else each.mean()

    def decode(self, emissions: Tensor, mask: Tensor | None = None) -> list[list[int]]:
        """The likeliest tags of each sequence: one for each step that is on."""
        mask = _checked_mask(self, emissions, None, mask)
        if not _suits_engine(self, emissions):
            paths: list[list[int]] = _PeerCRF.decode(self, *_without_holes(self, mask, emissions))
            return paths
        steps = LiveSteps(emissions.shape[:2], mask, self.batch_first)
        return best_tags(
            emissions, self.start_transitions, self.transitions, self.end_transitions, steps
        )


def _checked_mask(
    crf: CRF, emissions: Tensor, tags: Tensor | None, mask: Tensor | None
) -> Tensor | None:
    """The mask as bools, once all shapes are known to agree."""
    crf._validate(emissions, tags=tags)
    if mask is None:
        return None
    if mask.shape != emissions.shape[:2]:
        crf._validate(emissions, mask=mask)  # raises
    mask = mask.bool()
    if not (has_steps := mask.any(dim=int(crf.batch_first))).all():
        raise InputError(
            f"sequence {has_steps.tolist().index(False)} is wholly masked: the mask of the first"
            " timestep must all be on, unless a later step of the sequence is"
        )
    return mask


def _suits_engine(crf: CRF, emissions: Tensor) -> bool:
    """Whether the scores are plain CPU memory, and nothing needs to see PyTorch operations."""
    return (
        not torch.compiler.is_compiling()
        and not _jit.is_tracing()
        and not torch._C._are_functorch_transforms_active()
        and emissions.is_cpu
        and crf.transitions.is_cpu
        and all(getattr(type(crf), name) is getattr(_PeerCRF, name) for name in _PEER_STEPS)
    )


def _peer_forward(
    crf: Any, emissions: Tensor, tags: Tensor, mask: Tensor | None, reduction: str
) -> Tensor:
    emissions, tags, mask = _without_holes(crf, mask, emissions, tags)
    result: Tensor = _PeerCRF.forward(crf, emissions, tags, mask, reduction)
    return result


def _peer_log_likelihoods(
    crf: CRF, tags: Tensor, mask: Tensor | None, emissions: Tensor, *parameters: Tensor
) -> Tensor:
    """With the parameters of an earlier call, which the layer may no longer have."""
    twin = torchcrf.CRF.__new__(torchcrf.CRF)
    names = "start_transitions", "transitions", "end_transitions"
    vars(twin).update(
        zip(names, parameters, strict=True), num_tags=crf.num_tags, batch_first=crf.batch_first
    )
    return _peer_forward(twin, emissions, tags, mask, "none")


def _without_holes(crf: CRF, mask: Tensor | None, *tensors: Tensor) -> list[Tensor]:
    """The tensors, then the mask, as pytorch-crf needs them: live steps first, then zeros."""
    if mask is None:
        return [*tensors, torch.ones_like(tensors[0][:, :, 0], dtype=torch.bool)]
    time = int(crf.batch_first)
    order = torch.sort((~mask).byte(), dim=time, stable=True).indices
    mask, moved = mask.gather(time, order), []
    for tensor in tensors:
        shape = *mask.shape, *[1] * (tensor.dim() - 2)
        gathered = tensor.gather(time, order.view(shape).expand_as(tensor))
        moved.append(gathered.masked_fill(~mask.view(shape), 0))
    return [*moved, mask]
