"""jieba 0.42.1's interface and tokens, on hmmfast's kernels. See docs/jieba.md.

Either `from hmmfast.compat import jieba`, or call `install()` to put it behind jieba itself.
"""

from importlib import import_module
from typing import Any, NoReturn

from hmmfast.compat.jieba import _patterns, finalseg, posseg
from hmmfast.compat.jieba._default import (
    cut,
    cut_for_search,
    disable_parallel,
    dt,
    enable_parallel,
    get_FREQ,
)
from hmmfast.compat.jieba._install import install, uninstall
from hmmfast.compat.jieba._lexicon import logger as default_logger
from hmmfast.compat.jieba._tokenizer import Tokenizer, strdecode
from hmmfast.errors import HmmfastError

__version__ = "0.42.1"
__all__ = [
    "DEFAULT_DICT",
    "DEFAULT_DICT_NAME",
    "Tokenizer",
    "add_word",
    "calc",
    "cut",
    "cut_arrow",
    "cut_for_search",
    "default_logger",
    "del_word",
    "disable_parallel",
    "dt",
    "enable_paddle",
    "enable_parallel",
    "finalseg",
    "get_DAG",
    "get_FREQ",
    "get_dict_file",
    "initialize",
    "install",
    "lcut",
    "lcut_batch",
    "lcut_for_search",
    "load_userdict",
    "posseg",
    "setLogLevel",
    "set_dictionary",
    "strdecode",
    "suggest_freq",
    "tokenize",
    "uninstall",
    "user_word_tag_tab",
]

DEFAULT_DICT = None
DEFAULT_DICT_NAME = "dict.txt"

add_word = dt.add_word
calc = dt.calc
del_word = dt.del_word
get_DAG = dt.get_DAG
get_dict_file = dt.get_dict_file
initialize = dt.initialize
cut_arrow = dt.cut_arrow
lcut = dt.lcut
lcut_batch = dt.lcut_batch
lcut_for_search = dt.lcut_for_search
load_userdict = dt.load_userdict
set_dictionary = dt.set_dictionary
suggest_freq = dt.suggest_freq
tokenize = dt.tokenize
user_word_tag_tab = dt.user_word_tag_tab


def setLogLevel(log_level: int | str) -> None:
    default_logger.setLevel(log_level)


def enable_paddle() -> NoReturn:
    raise HmmfastError("Paddle mode is a neural model that only jieba itself runs")


def __getattr__(name: str) -> Any:
    if name == "analyse":  # as if `import jieba.analyse` had run
        return import_module("hmmfast.compat.jieba.analyse")
    return _patterns.stock_pattern(__name__, name)
