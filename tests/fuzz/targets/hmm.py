"""The files that `HMM` reads."""

from contextlib import suppress
from functools import cache

from hmmfast import HMM, HmmfastError
from hmmfast.models.sequence_files import read_sequences

from ._tools import hostile, model_target, text_target, written


@text_target("\ufeffa b c\r\n\nb,a\n", "小明是\n", ">x\nAC\ngt\n", 't,"u"\n1,0.5,,2\n')
def sequences(data, folder):
    path = written(data, folder)
    for delimiter in (None, "", ","):
        with suppress(HmmfastError):
            assert all(read_sequences(path, delimiter=delimiter))


@cache
def model_bytes():
    return HMM.from_unlabelled(["abca", "cab"], end=True, max_iterations=2).to_bytes()


@model_target()
def hmm_file(data, folder):
    with suppress(HmmfastError):
        hmm = HMM.from_bytes(hostile(model_bytes(), data))
        assert hmm.log_likelihood("abz") < 0.01
        str(hmm.explain("abz")), hmm.sample(5), hmm.refine(["abc"], max_iterations=1).to_bytes()
