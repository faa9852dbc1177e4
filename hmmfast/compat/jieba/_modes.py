"""Each way of cutting, put together from a cutter, a model and the current patterns."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from hmmfast.compat.jieba._accurate_mode import AccurateCutter, SearchCutter, UnknownWordCutter
from hmmfast.compat.jieba._full_mode import FullCutter
from hmmfast.compat.jieba._lexicon import Lexicon
from hmmfast.compat.jieba._patterns import CurrentPatterns, Keys, keep_all_parts, keep_matches
from hmmfast.compat.jieba._tables import tag_model, unknown_word_model
from hmmfast.compat.jieba._tagging import PossegCutter
from hmmfast.compat.jieba._words import Mode
from hmmfast.text.cutting._cutter import Cutter

_CUT_KEYS = "re_han_default", "re_skip_default", "finalseg.re_han", "finalseg.re_skip"
_TAG_KEYS = (
    "posseg.re_han_internal",
    "posseg.re_skip_internal",
    "posseg.re_han_detail",
    "posseg.re_skip_detail",
)


def _mode(
    cutter_type: Any, load_model: Callable[[str | None], Any] | None, keys: Keys = _CUT_KEYS
) -> Mode[Any]:
    def resolve() -> tuple[Callable[[bool, bool, Lexicon], Any], list[Any]]:
        patterns = CurrentPatterns()
        is_full = cutter_type is FullCutter
        scanning = patterns.scanning(keys, keep_all_parts if is_full else keep_matches)

        def make(HMM: bool, whitespace: bool, lexicon: Lexicon) -> Any:
            model = load_model(lexicon.cache_folder) if load_model and HMM else None
            if whitespace or (scanning.is_stock and not is_full):
                return cutter_type(lexicon, scanning, model, whitespace)
            from hmmfast.text.cutting._filters import TokenFilter  # few jobs need it

            return TokenFilter(cutter_type(lexicon, scanning, model, True))

        return make, patterns.watched

    return Mode(resolve)


WORDS: Mode[AccurateCutter] = _mode(AccurateCutter, unknown_word_model)
SEARCH: Mode[SearchCutter] = _mode(SearchCutter, unknown_word_model)
FULL: Mode[FullCutter] = _mode(FullCutter, None)
TAGS: Mode[PossegCutter] = _mode(PossegCutter, tag_model, _TAG_KEYS)
UNKNOWN_WORDS: Mode[UnknownWordCutter] = _mode(UnknownWordCutter, unknown_word_model)
BY_NAME: dict[str, Mode[Cutter]] = {"words": WORDS, "search": SEARCH, "full": FULL}
