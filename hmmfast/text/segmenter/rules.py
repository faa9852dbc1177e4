"""The rules of a model that is trained with `rules=True`, such as the bundled one.

They settle some cuts before the model is asked. Each character of `ALONE` is a token by itself,
unless a rule holds it. Rules are tried from left to right; the longest match wins, and of equal
ones the rule that is listed first. Nothing is cut inside a match.

Patterns are regular expressions, less anchors and back-references. They read full-width forms as
ASCII and a grapheme cluster as its first character, and never match whitespace. A model stores
its rules, so a change here reaches only the models that are trained afterwards.
"""

from enum import IntEnum
from typing import NamedTuple


class Edges(IntEnum):
    """What happens at the two ends of a match."""

    CUT = 1  # it is a token
    FREE = 2  # the model may attach it to its neighbours, as in 2024年
    ALIKE = 3  # the model attaches it to both neighbours or to neither


class Rule(NamedTuple):
    name: str
    pattern: str
    edges: Edges = Edges.CUT
    only_after: str = ""
    unless_after: str = ""
    unless_before: str = ""


# Punctuation, symbols, emoji, circled and Roman numerals, and invisible or private characters.
ALONE = r"[[\p{P}\p{S}\p{No}\p{Nl}\p{Cc}\p{Cf}\p{Co}\p{Extended_Pictographic}]--[〇·]]"

LETTER = r"[\p{LC}[\p{L}&&\p{Latin}]]"
DIGIT = r"\p{Nd}"
ALPHANUMERIC = f"[{LETTER}{DIGIT}]"
RAISED_OR_LOWERED = "[¹²³⁰⁴-⁹⁺⁻₀-₉]"
NUMBER = f"{DIGIT}+([.:∶·]{DIGIT}+|,{DIGIT}{{3}})*"
UNIT = "(h|s|min|d|[mdμ]?[lL]|[km]?g|[ckm]?m|mol|[kM]?W|Hz|°?C)"
HOST = r"([A-Za-z0-9][-A-Za-z0-9]*\.)+"
# A link ends before the sentence's own punctuation, and holds brackets only in pairs.
IN_LINK = r'[[!-~]--[<>"()\[\]{}]]'
BRACKETED = rf"[(\[{{]({IN_LINK}|[(\[{{]{IN_LINK}*[)\]}}])*[)\]}}]"
LINK_TAIL = f"({IN_LINK}|{BRACKETED})*([{IN_LINK}--[.,;:!?']]|{BRACKETED})"

FIGURE = "[〇○零一二三四五六七八九]"
NUMERAL = "[〇○零一二三四五六七八九两兩十百千万萬]"
MEASURE = "[万萬亿億倍米元个個公度秒吨噸级級岁歲克升亩畝平立毫厘英美千兆寸斤版]"

RULES = [
    Rule("link", rf"([A-Za-z][-+A-Za-z0-9]*://|(www|WWW)\.){LINK_TAIL}"),
    Rule("link without a scheme", f"{HOST}(com|cn|org|net|io)/{LINK_TAIL}"),
    Rule("e-mail address", f"[A-Za-z0-9][-+._A-Za-z0-9]*@{HOST}[A-Za-z]+"),
    Rule("mention", f"@_*{ALPHANUMERIC}([-_]*{ALPHANUMERIC})*_*", unless_after=ALPHANUMERIC),
    Rule("HTML entity", "&([A-Za-z][A-Za-z0-9]+|#[0-9]+|#[xX][0-9A-Fa-f]+);"),
    Rule(
        "date",
        f"{DIGIT}{{4}}-{DIGIT}{{1,2}}-{DIGIT}{{1,2}}(T{NUMBER}Z?)?"
        f"|{DIGIT}{{1,2}}-{DIGIT}{{1,2}}-{DIGIT}{{4}}|[12]{DIGIT}{{3}}-(0[1-9]|1[012])",
        unless_before=DIGIT,
    ),
    Rule("telephone number", f"0{DIGIT}{{2,3}}-{DIGIT}{{7}}{DIGIT}*"),
    Rule("fraction, or date with slashes", f"{DIGIT}+(/{DIGIT}+)+"),
    Rule("percentage", f"{NUMBER}[%‰]"),
    Rule("number", NUMBER, Edges.FREE, unless_before=DIGIT),
    Rule(
        "negative number",
        f"[-−]{NUMBER}([%‰]|{LETTER}*)",
        # Not in a range such as 3-8岁 or 3岁-8岁, nor in a name such as 歼-20.
        unless_after=rf"[{ALPHANUMERIC}\-%‰°℃)）\]歼殲轰轟素]"
        f"|{DIGIT}[年月日号號时時点點分秒岁歲天周元块万萬亿億千个次米克斤度倍人小钟公里]{{1,2}}",
        unless_before=DIGIT,
    ),
    Rule(
        "word in an alphabet",  # a lone letter is left to the model: T恤, 维生素C
        f"{LETTER}([-_.'’]?({LETTER}|{NUMBER})|&[A-Z]|{RAISED_OR_LOWERED})+"
        f"|{NUMBER}[-_]?{LETTER}([-_.'’]?{LETTER}|{NUMBER}|{RAISED_OR_LOWERED})*",
        unless_before=DIGIT,
    ),
    Rule("programming language", rf"{LETTER}+\+\+|[CFJcf]#|\.NET{LETTER}*"),
    Rule(
        "rate",
        f"({NUMBER})?{LETTER}{{1,4}}[23²³]?(/{UNIT}[23²³]?)+",
        unless_before=ALPHANUMERIC,
    ),
    Rule("run of kana, Hangul or another script without case", r"[[\p{Lo}\p{Lm}]--\p{scx=Han}]+"),
    Rule("ellipsis or dash", r"\.\.+|··+|…+|⋯+|—+|─+|--+"),
    Rule("middle dot, as in a foreign name", "·", Edges.ALIKE),
    Rule("year in characters", f"[一二]{FIGURE}{{3}}年", Edges.FREE),
    Rule(
        "long number in characters",
        f"第?{FIGURE}[千百]{NUMERAL}+[一二三四五六七八九十百万萬]",
        Edges.FREE,
    ),
    Rule("number with a round zero", f"{FIGURE}+○{FIGURE}*", Edges.FREE),
    Rule(
        "decimal in characters",
        f"{NUMERAL}+[点點]{FIGURE}{{2}}{FIGURE}*([万萬亿億]+)?|{NUMERAL}+[点點]{FIGURE}[万萬亿億]+",
        Edges.FREE,
        unless_before="[十分点點]",
    ),
    Rule(
        "decimal in characters, with one place",  # 放一点五花肉 and 一点一点 hold none
        f"{NUMERAL}+[点點]{FIGURE}",
        Edges.FREE,
        unless_before=rf"[\p{{sc=Han}}--{MEASURE}]",
    ),
    Rule(
        "minutes after the hour",
        "([二三四五]?十[一二三四五六七八九]?|零[一二三四五六七八九])分",
        only_after=f"{NUMERAL}[点點]",
        unless_before="[钟鐘]",
    ),
]
