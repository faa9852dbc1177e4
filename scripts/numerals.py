"""Chinese numerals, which every standard keeps whole and no word list can hold."""

DIGITS = "零一二三四五六七八九"
UNITS = ["", "十", "百", "千"]


def spelled(number: int) -> str:
    """A number from 10 to 9999 in words, such as 一千零五十."""
    text = ""
    for place, digit in reversed(list(enumerate(map(int, reversed(str(number)))))):
        if digit:
            text += DIGITS[digit] + UNITS[place]
        elif not text.endswith("零"):
            text += "零"
    return text.removesuffix("零").removeprefix("一" if number < 20 else "")


def frequencies() -> dict[str, float]:
    """Numerals with counts on the scale of jieba's list: the smaller and rounder, the commoner."""
    counts = {}
    for number in [*range(10, 1000), *range(1000, 10_000, 100)]:  # a rule keeps the others whole
        count = 1500 / int(str(number).rstrip("0"))
        for scale, share in [("", 1), ("万", 0.2), ("亿", 0.1)]:
            counts[spelled(number) + scale] = count * share
    for year in range(1800, 2100):
        for zero in "〇○零":
            digits = "".join((zero + DIGITS[1:])[int(digit)] for digit in str(year))
            counts[f"{digits}年"] = 3
    return counts
