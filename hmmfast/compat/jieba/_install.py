"""Putting the drop-in behind jieba itself.

jieba's classes get our methods, so that the tokenizers which exist already, and whatever holds
them, speed up too. Each brings its words along on first use, and gets them back on `uninstall`.
"""

import sys
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from threading import RLock
from typing import Any
from weakref import WeakSet

from hmmfast.compat._patching import Patch, Replacement
from hmmfast.compat.jieba import _patterns, finalseg, posseg
from hmmfast.compat.jieba._default import dt
from hmmfast.compat.jieba._lexicon import Lexicon
from hmmfast.compat.jieba._tokenizer import Tokenizer
from hmmfast.errors import HmmfastError

_OURS = "hmmfast.compat.jieba"

# Guards what `uninstall` must know, which is below.
_lock = RLock()
_tokenizers: "WeakSet[Any]" = WeakSet()
_taggers: "WeakSet[Any]" = WeakSet()
# The `FREQ` that `uninstall` gave jieba's default tokenizer, with the total and the counts that
# ours has too. A later `install` must not add those again.
_handed_back: list[tuple[Any, int, dict[str, int | None]]] = []


def install() -> None:
    """Make `import jieba`, and all that is built on it, run on hmmfast with the same words."""
    with _lock:
        patch.install()
        _patterns.packages = ("jieba", _OURS)


def uninstall() -> None:
    """Give jieba its own code back. It keeps the words that were added meanwhile."""
    with _lock:
        patch.uninstall()
        _patterns.packages = (_OURS,)
        while _tokenizers:
            _hand_back(_tokenizers.pop())
        while _taggers:
            tagger = _taggers.pop()
            if "word_tag_tab" not in vars(tagger):
                tagger.load_word_tag(tagger.tokenizer.get_dict_file())


def _replacements() -> Iterator[Replacement]:
    ours, jieba, their_posseg = map(import_module, [_OURS, "jieba", "jieba.posseg"])
    if jieba.check_paddle_install["is_paddle_installed"]:
        raise HmmfastError("jieba is in Paddle mode, which hmmfast doesn't run")
    _take_over(jieba.dt, dt._lexicon)
    _lexicon_of_tagger(their_posseg.dt)

    adopted = cached_property(lambda tokenizer: _take_over(tokenizer, Lexicon()))
    adopted.__set_name__(jieba.Tokenizer, "_lexicon")
    yield from _members(jieba.Tokenizer, Tokenizer, _lexicon=adopted, __init__=_new_tokenizer)
    yield from _members(
        their_posseg.POSTokenizer,
        posseg.POSTokenizer,
        _lexicon=property(_lexicon_of_tagger),
        __init__=_new_tagger,
    )
    kept = {"Tokenizer", "POSTokenizer", "dt", "finalseg", "posseg", "install", "uninstall"}
    for theirs, module in (jieba, ours), (their_posseg, posseg), (jieba.finalseg, finalseg):
        for name in set(module.__all__) - kept:
            yield theirs, name, getattr(module, name)


def _members(theirs: type, ours: type, **special: Any) -> Iterator[Replacement]:
    public = {name: member for name, member in vars(ours).items() if not name.startswith("_")}
    return ((theirs, name, member) for name, member in (public | special).items())


def _remember(members: "WeakSet[Any]", member: Any) -> None:
    with _lock:
        members.add(member)


def _new_tokenizer(self: Any, dictionary: str | None = None) -> None:
    Tokenizer.__init__(self, dictionary)
    _remember(_tokenizers, self)


def _new_tagger(self: Any, tokenizer: Any = None) -> None:
    self.tokenizer = tokenizer or sys.modules["jieba"].Tokenizer()
    _remember(_taggers, self)


def _take_over(tokenizer: Any, lexicon: Lexicon) -> Lexicon:
    """Add to `lexicon` what was added to one of jieba's tokenizers, which then uses it."""
    state = vars(tokenizer)
    if state["dictionary"] not in (None, lexicon.path):
        lexicon.switch(state["dictionary"])
    lexicon.cache_folder = state["tmp_dir"] or lexicon.cache_folder
    if state["initialized"]:
        own = Lexicon(state["dictionary"]).load()
        old_total, old_counts = own.total, dict[str, int | None]()
        if lexicon.counts and _handed_back and _handed_back[0][0] is state["FREQ"]:
            _, old_total, old_counts = _handed_back.pop()
        counts = {
            word: count
            for word, count in state["FREQ"].items()
            if count != (old_counts[word] if word in old_counts else own.count(word))
        }
        lexicon.load()
        lexicon.apply(counts, {}, ())
        lexicon.set_total(lexicon.total + state["total"] - old_total)
    lexicon.apply({}, state["user_word_tag_tab"], sys.modules["jieba.finalseg"].Force_Split_Words)
    state["_lexicon"] = lexicon
    _remember(_tokenizers, tokenizer)
    return lexicon


def _lexicon_of_tagger(tagger: Any) -> Lexicon:
    lexicon: Lexicon = tagger.tokenizer._lexicon
    if tagger not in _taggers:
        _remember(_taggers, tagger)
        # posseg moves the user's tags into one table with those of the dictionary it first saw.
        stock = Lexicon().load()
        tags = {w: tag for w, tag in vars(tagger)["word_tag_tab"].items() if tag != stock.tag(w)}
        for word, tag in tags.items():
            if word not in lexicon.tags and tag != lexicon.load().tag(word):
                lexicon.set_tag(word, tag)
    return lexicon


def _hand_back(tokenizer: Any) -> None:
    """Give one of jieba's tokenizers, with its own code again, the words that it had with ours."""
    lexicon = vars(tokenizer).pop("_lexicon")
    cache_file = vars(tokenizer).get("cache_file")
    sys.modules["jieba"].Tokenizer.__init__(tokenizer, lexicon.path)
    tokenizer.tmp_dir, tokenizer.cache_file = lexicon.cache_folder, cache_file
    tokenizer.user_word_tag_tab.update((word, tag) for word, tag in lexicon.tags.items() if tag)
    sys.modules["jieba.finalseg"].Force_Split_Words.update(lexicon.splits)
    if lexicon.counts:
        tokenizer.initialize()
        tokenizer.FREQ.update(lexicon.counts)
        for word in (word for word, count in lexicon.counts.items() if count is None):
            del tokenizer.FREQ[word]
        tokenizer.total = lexicon.total
        if lexicon is dt._lexicon:
            _handed_back[:] = [(tokenizer.FREQ, lexicon.total, dict(lexicon.counts))]


patch = Patch("jieba", ["0.42.1"], _replacements)
