"""What `librosa.pyin` sees as `librosa.sequence` after `install()`.

pYIN's model has no legal path across a sudden leap in pitch, and counts on the floor that librosa
puts under zero probabilities. So here the floor stays even where a legal path exists.
"""

from hmmfast.compat._arrays import Array
from hmmfast.compat.librosa._decoding import Logarithm, LogScores, decode
from hmmfast.compat.librosa.sequence import __getattr__ as __getattr__  # librosa's other names


def viterbi(
    prob: Array, transition: Array, *, p_init: Array, transition_min_prob: float | None = None
) -> Array:
    def scores(log: Logarithm) -> LogScores:
        return log.frames(prob), log.transitions(transition, transition_min_prob), log(p_init)

    return decode(prob, scores, keep_floor=True)[0]
