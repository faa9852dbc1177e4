"""Other forms of ordinary characters: full-width ASCII, and the radicals that PDFs give."""

from functools import cache
from unicodedata import normalize

WIDE_OFFSET = ord("Ａ") - ord("A")
CHINESE_PUNCTUATION = "，：；！？（）"  # full-width, but punctuation in their own right

# Kangxi radicals and compatibility ideographs, which Unicode's normalisation maps.
_TWINS = [*range(0x2F00, 0x2FD6), *range(0xF900, 0xFADA), *range(0x2F800, 0x2FA1E)]
# It has no mapping for the CJK Radicals Supplement. These are the ones that look like a character.
_RADICALS = (
    "⺁厂 ⺎兀 ⺏尣 ⺐尢 ⺒巳 ⺓幺 ⺟母 ⺠民 ⻁虎 ⻄西 ⻅见 ⻆角 ⻉贝 ⻋车 ⻑長 ⻓长 ⻔门 ⻘青 "
    "⻙韦 ⻚页 ⻛风 ⻜飞 ⻝食 ⻡首 ⻢马 ⻣骨 ⻤鬼 ⻥鱼 ⻦鸟 ⻧卤 ⻨麦 ⻩黄 ⻪黾 ⻫斉 ⻬齐 ⻭歯 "
    "⻮齿 ⻯竜 ⻰龙 ⻱龜 ⻲亀 ⻳龟"
)
# Normalisation gives the old forms of these, which Chinese text doesn't use.
_MODERN = {"戶": "户", "靑": "青", "黃": "黄"}
_MIDDLE_DOTS = "・･‧•"


@cache
def ordinary_forms() -> dict[int, int]:
    """What each such code point is read as, in the form that `str.translate` takes."""
    forms = {chr(code): normalize("NFKC", chr(code)) for code in _TWINS}
    forms = {twin: _MODERN.get(char, char) for twin, char in forms.items()}
    forms |= {pair[0]: pair[1] for pair in _RADICALS.split()}
    forms |= dict.fromkeys(_MIDDLE_DOTS, "·")
    for wide in map(chr, range(ord("！"), ord("～") + 1)):
        if wide not in CHINESE_PUNCTUATION:
            forms[wide] = chr(ord(wide) - WIDE_OFFSET)
    return {ord(form): ord(char) for form, char in forms.items() if form != char}


@cache
def caseless_forms() -> dict[int, int]:
    """The same with every width and letter case folded, as user words are matched."""
    forms = {ord(wide): ord(wide) - WIDE_OFFSET for wide in CHINESE_PUNCTUATION}
    forms |= {0xA0: 0x20, 0x3000: 0x20, **ordinary_forms()}
    # Latin, Greek, Cyrillic and Armenian, and Roman numerals.
    for code in [*range(0x590), *range(0x1E00, 0x2000), *range(0x2160, 0x2170), *forms]:
        lower = chr(forms.get(code, code)).lower()
        if len(lower) == 1 and ord(lower) != code:
            forms[code] = ord(lower)
    return forms
