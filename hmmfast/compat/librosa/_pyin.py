"""What `librosa.pyin` sees as `librosa.sequence` after `install()`.

pYIN's model has no legal path across a sudden leap in pitch, and counts on the floor that librosa
puts under zero probabilities. So here, unlike in `sequence.viterbi`, the floor stays.
"""

from importlib import import_module
from typing import Any

from hmmfast.compat._arrays import Array
from hmmfast.compat.librosa._decoding import Logarithm, decode, log_transitions


def viterbi(
    prob: Array, transition: Array, *, p_init: Array, transition_min_prob: float | None = None
) -> Array:
    log = Logarithm(prob, keep_floor=True)
    return decode(
        log.frames(prob), log_transitions(log, transition, transition_min_prob), log(p_init)
    )[0]


def __getattr__(name: str) -> Any:
    return getattr(import_module("librosa.sequence"), name)
