"""Each way of cutting, put together from a cutter, a model and the current patterns."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from hmmfast.compat.jieba._accurate_mode import AccurateCutter, SearchCutter, UnknownWordCutter
from hmmfast.compat.jieba._full_mode import FullCutter
from hmmfast.compat.jieba._lexicon import Lexicon
from hmmfast.compat.jieba._patterns import Keys, Settings, Watch, keep_all_parts, keep_matches
from hmmfast.compat.jieba._tables import tag_model, unknown_word_model
from hmmfast.compat.jieba._tagging import TagCutter
from hmmfast.compat.jieba._words import Mode
from hmmfast.text.cutting._cutter import Cutter

Resolved = tuple[Callable[[Lexicon], Any], list[Watch]]

_CUT_KEYS = "re_han_default", "re_skip_default", "finalseg.re_han", "finalseg.re_skip"
_TAG_KEYS = (
    "posseg.re_han_internal",
    "posseg.re_skip_internal",
    "posseg.re_han_detail",
    "posseg.re_skip_detail",
)


def _route(
    cutter: Callable[..., Any],
    load_model: Callable[[str | None], Any] | None,
    keys: Keys = _CUT_KEYS,
) -> Resolved:
    settings = Settings()
    scanning = settings.scanning(keys, keep_matches)

    def make(lexicon: Lexicon) -> Any:
        return cutter(lexicon, scanning, load_model(lexicon.cache_folder) if load_model else None)

    return make, settings.watched


def _full() -> Resolved:
    settings = Settings()
    scanning = settings.scanning(_CUT_KEYS, keep_all_parts)
    return partial(FullCutter, scanning=scanning), settings.watched


ACCURATE: Mode[AccurateCutter] = Mode(partial(_route, AccurateCutter, unknown_word_model))
ACCURATE_NO_HMM: Mode[AccurateCutter] = Mode(partial(_route, AccurateCutter, None))
SEARCH: Mode[SearchCutter] = Mode(partial(_route, SearchCutter, unknown_word_model))
SEARCH_NO_HMM: Mode[SearchCutter] = Mode(partial(_route, SearchCutter, None))
TAGS: Mode[TagCutter] = Mode(partial(_route, TagCutter, tag_model, _TAG_KEYS))
TAGS_NO_HMM: Mode[TagCutter] = Mode(partial(_route, TagCutter, None, _TAG_KEYS))
FULL: Mode[FullCutter] = Mode(_full)
UNKNOWN_WORDS: Mode[UnknownWordCutter] = Mode(
    partial(_route, UnknownWordCutter, unknown_word_model)
)


def cutter(lexicon: Lexicon, mode: str, uses_hmm: bool, whitespace: bool) -> Cutter:
    from hmmfast.text.cutting._filters import TokenFilter

    modes: dict[str, tuple[Mode[Cutter], Mode[Cutter]]] = {
        "words": (ACCURATE_NO_HMM, ACCURATE),
        "search": (SEARCH_NO_HMM, SEARCH),
        "tags": (TAGS_NO_HMM, TAGS),
        "full": (FULL, FULL),
    }
    chosen = modes[mode][bool(uses_hmm)].cutter(lexicon)
    return chosen if whitespace else TokenFilter(chosen)
