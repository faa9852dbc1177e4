"""Models with labelled states and symbols, over the array engine."""

from hmmfast.models.hmm import HMM
from hmmfast.models.markov_chain import MarkovChain

__all__ = ["HMM", "MarkovChain"]
