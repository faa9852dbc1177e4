"""Telling a corpus's format from its name and its first lines."""

import re
from itertools import islice, zip_longest
from pathlib import Path

from hmmfast.errors import InputError
from hmmfast.text.labelled.formats import CONLLU_ID, column_rows

FirstLines = list[tuple[int, str]]

HAN = "[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"

_COLUMN_SUFFIXES = {".tsv", ".csv", ".conll", ".iob", ".iob2", ".bio", ".bioes", ".bmes"}
_LABEL = re.compile(r"[A-Za-z][!-~]*|[0-9]")
_JSON = re.compile(r"""\s*(?:[\[{]\s*)+["'][^\s/]|\s*\[\s*\]""")
_FOREIGN_FORMATS = {
    "XML or HTML": re.compile(r"\s*<[?!]|\s*<\w+[^<>]*>\s*<\w|\s*<(\w+)[^<>]*>[^\s<]+</\1>"),
    "a treebank's brackets": re.compile(r"\s*\(\s*\(?[A-Z-]+\s+\([A-Z]"),
    "each tag before its word": re.compile(r"(?:[A-Za-z][!-~]*[ \t]+[^\0-\x7f]{1,8}\n+){3}"),
    "a table of texts": re.compile(r"(?=(?:.*[,;\t])?\"?text\b)(?:.*[,;\t])?\"?tokens\b"),
}


def detect_format(path: Path, sample: FirstLines) -> str:
    start = "\n".join(line[:200] for _, line in sample[:20])
    if _JSON.match(start) or re.search(r'(?m)^\{"\w+":', start):
        return "jsonl"
    if name := _foreign_format(start, sample):
        raise InputError(
            f"{path} looks like {name}, which can't be read as a corpus; write one sentence a"
            " line, as words or word/TAG between spaces, or give --format"
        )
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    rows = _rows(sample)
    if ".conllu" in suffixes or (rows and len(rows[0]) == 10 and _is_conllu(sample)):
        return "conllu"
    if csv_separator(sample):
        return "columns"
    if suffixes & _COLUMN_SUFFIXES and _commonest_width_share(rows) > 0.6:
        return "columns"
    if _tagged_share(sample, tag_separator(sample)) > 0.6:
        return "word/tag"
    # Sentences can be of one length too, but have no column of labels.
    is_laid_out = any("\t" in line or not line.strip() for _, line in sample)
    return "columns" if _has_labels(rows, is_laid_out) else "words"


def _foreign_format(start: str, sample: FirstLines) -> str | None:
    lines = [line for _, line in sample if line.strip()]
    if sum(map(_has_tags_after_sentence, lines)) > len(lines) / 2:
        return "each sentence followed by its tags"
    return next((name for name, form in _FOREIGN_FORMATS.items() if form.match(start)), None)


def _has_tags_after_sentence(line: str) -> bool:
    """Whether a tab is followed by a tag for each word or character. PaddleNLP joins by U+0002."""
    sentence, _, rest = line.replace("\x02", " ").partition("\t")
    words, tags = sentence.split(), rest.split()
    if "\t" in rest.strip() or len(tags) < 2 or not all(map(_LABEL.fullmatch, tags)):
        return False
    is_chinese = re.search(HAN, sentence) is not None
    return len(tags) == len(words) or (is_chinese and len(tags) == len("".join(words)))


def likeliest_tagged_format(sample: FirstLines) -> str:
    """For a file that must have tags but seems not to: the parser to name the line at fault."""
    is_table = _commonest_width_share(_rows(sample)) > 0.6
    has_pairs = _tagged_share(sample, tag_separator(sample)) > 0.1
    return "columns" if is_table and not has_pairs else "word/tag"


def tag_separator(sample: FirstLines) -> str:
    """What stands between each word and its tag."""
    return max("/_|#\\／", key=lambda separator: _tagged_share(sample, separator))


def word_separator(sample: FirstLines) -> str:
    """What stands between words besides whitespace, as in 小明/是/中国人; "" for nothing."""
    text = "\n".join(line[:200] for _, line in sample)
    n_characters = len(re.findall(HAN, text))
    for separator in "/|_\\／":
        n_gaps = len(re.findall(f"(?<={HAN}) ?{re.escape(separator)} ?(?={HAN})", text))
        if n_gaps > n_characters / 6:
            return separator
    return ""


def csv_separator(sample: FirstLines) -> str:
    """The comma or semicolon of a column file that a spreadsheet saved; "" for any other."""
    for separator in ",;":
        rows = _rows(sample, separator)
        has_spaces = sum(len(row[0].split()) > 1 for row in rows if row) > len(rows) / 2
        if not has_spaces and _has_labels(rows, True):
            return separator
    return ""


def has_a_word_a_line(sample: FirstLines) -> bool:
    """Whether each line is one token, and blank lines end the sentences."""
    widths = "".join(str(min(len(line.split()), 2)) for _, line in sample).strip("0")
    return "2" not in widths and "0" in widths and "11" in widths


def _rows(sample: FirstLines, separator: str = "") -> list[list[str]]:
    return [fields for _, fields in column_rows(sample, separator) if fields]


def _is_conllu(sample: FirstLines) -> bool:
    first = next((line for _, line in sample if line.strip() and line[0] != "#"), "")
    return CONLLU_ID.fullmatch(first.partition("\t")[0]) is not None


def _has_labels(rows: list[list[str]], is_laid_out: bool) -> bool:
    """Whether the rows are of one width, and a column after the first holds labels."""
    if _commonest_width_share(rows) < 0.9:
        return False
    for column in islice(zip_longest(*rows, fillvalue=""), 1, 10):
        n_labels = sum(_LABEL.fullmatch(field) is not None for field in column)
        is_plain = is_laid_out or len(set(column)) < len(column) / 2
        # Few sentences go on with a span tag, such as B or I-LOC.
        has_span_tags = all(re.fullmatch("O|[BMIES]([-_].+)?", field) for field in column)
        if n_labels > 0.6 * len(column) and (is_plain or has_span_tags):
            return True
    return False


def _tagged_share(sample: FirstLines, separator: str) -> float:
    """The share of tokens that are a word, `separator` and a tag."""
    n_tokens = n_tagged = 0
    for _, line in sample:
        tokens = line[:200].split()[:20]
        n_tokens += len(tokens)
        for token in tokens if separator in line else ():
            rest = token[1:].split(separator)[1:]  # a word may be the separator itself
            # A tag may be Chinese, as in 我/代词 爱/动词, but 小明/是/中国人 is three words.
            may_be_chinese = len(rest) == 1 and len(tokens) > 1
            is_pair = rest and rest[-1]
            n_tagged += bool(is_pair and (may_be_chinese or not re.search(HAN, "".join(rest))))
    return n_tagged / max(n_tokens, 1)


def _commonest_width_share(rows: list[list[str]]) -> float:
    """The share of rows that agree on a number of fields above one."""
    widths = list(map(len, rows))
    return max(map(widths.count, set(widths) - {1}), default=0) / max(len(widths), 1)
