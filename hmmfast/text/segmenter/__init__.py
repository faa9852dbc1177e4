"""Chinese word segmentation as a four-state hidden Markov model."""

from hmmfast.text.segmenter.model import Segmenter, cut

__all__ = ["Segmenter", "cut"]
