"""Part-of-speech and entity tagging with a lexicalised hidden Markov model."""

from hmmfast.text.tagger.model import Tagger, Tagging

__all__ = ["Tagger", "Tagging"]
