"""The bundled `en` and `zh` taggers. hmmfast/data/CREDITS-taggers.md describes their sources."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from recut import Sentence, recut
from segmenter_model import read_word_list
from web_tokens import with_web_tokens

from hmmfast import Segmenter, Tagger
from hmmfast._support.text_files import read_lines
from hmmfast.text.labelled import read_tagged
from hmmfast.text.tagger.counts import TagCounts
from hmmfast.text.tagger.training import Recipe, estimate
from hmmfast.text.variants import simplified_forms

# Fewer candidates than the default, and no word pairs, cost under 0.3 points of accuracy on the
# dev split and make `hmmfast tag` much faster.
CANDIDATE_SHARES = (0.03, 0.08)
MAX_PAIRS = 0
LEXICON_WORDS = 78_000
# A tag with fewer words than this is a slip of the annotators, or can't be learnt.
MIN_TAG_COUNT = 5
SENTENCES_PER_PARAGRAPH = 4
# Film subtitles, debates and essays, which have the particles and pronouns that Wikipedia lacks.
CONVERSATIONAL = ("zh-ud-small/hk.conllu.gz", "zh-ud-small/cfl.conllu.gz")


def build(data: Path, out: Path) -> None:
    Tagger.train(read_tagged(data / "en-ewt/train.conllu.gz")).save(out / "tagger-en.hmm")
    chinese_tagger(data, Segmenter.load(out / "segmenter-zh.hmm")).save(out / "tagger-zh.hmm")


def chinese_tagger(data: Path, segmenter: Segmenter) -> Tagger:
    """Learns each sentence half as the treebank cuts it, and half as `segmenter` does."""
    folding = character_folding()
    pud = data / "zh-ud-small/pud.conllu.gz"
    sentences = [*read_tagged(data / "zh-gsd/train.tsv.gz"), *read_tagged(pud, column="xpos")]
    sentences = without_rare_tags(sentences)
    teacher = Tagger(*estimate(count_folded(sentences, folding), Recipe(folding=folding)))
    for name in CONVERSATIONAL:
        sentences += with_xpos(data / name, teacher, pud)
    # A line of raw text often holds several sentences.
    paragraphs = in_paragraphs(with_web_tokens(recut(sentences, segmenter)))
    counts = count_folded(sentences + paragraphs, folding)
    counts = replace(counts, counts=counts.counts / 2)
    recipe = Recipe(
        lexicon=lexicon(data, segmenter, folding),
        folding=folding,
        candidate_shares=CANDIDATE_SHARES,
        max_pairs=MAX_PAIRS,
    )
    return Tagger(*estimate(counts, recipe))


def count_folded(sentences: list[Sentence], folding: dict[int, int]) -> TagCounts:
    return Tagger.count([(word.translate(folding), tag) for word, tag in s] for s in sentences)


def with_xpos(path: Path, teacher: Tagger, reference: Path) -> Iterator[Sentence]:
    """Model-label a treebank that has only UPOS, with XPOS that agree with it in `reference`."""
    pairs = Counter(zip(column(reference, "upos"), column(reference, "xpos"), strict=True))
    compatible = defaultdict(list)
    for (upos, xpos), count in pairs.most_common():
        if count >= MIN_TAG_COUNT and xpos in teacher.tags:
            compatible[upos].append(xpos)
    relations = column(path, "deprel")
    for sentence in read_tagged(path):
        words = [word for word, _ in sentence]
        tags = []
        for (_, upos), shares in zip(sentence, teacher.posteriors(words), strict=True):
            is_discourse = next(relations).startswith("discourse")
            is_interjection = upos == "INTJ" or (upos == "PART" and is_discourse)
            choices = ["UH"] if is_interjection else compatible[upos] or list(shares)
            tags.append(max(choices, key=defaultdict(float, shares).__getitem__))
        yield list(zip(words, tags, strict=True))


def column(path: Path, name: str) -> Iterator[str]:
    return (value for sentence in read_tagged(path, column=name) for _, value in sentence)


def character_folding() -> dict[int, int]:
    """Traditional to simplified, full-width to ASCII, every digit to 0, and quotation marks and
    brackets to one kind each.
    """
    steps = {
        **simplified_forms(),
        **str.maketrans("「」『』‘’【】〔〕[]{}", "“”“”“”()()()()"),
        **{code + 0xFEE0: code for code in range(0x21, 0x7F)},
        **dict.fromkeys(b"123456789", ord("0")),
    }
    folding = {}
    for source, target in steps.items():
        while target in steps and target != source:
            target = steps[target]
        if max(source, target) <= 0xFFFF:
            folding[source] = target
    return folding


def without_rare_tags(sentences: list[Sentence]) -> list[Sentence]:
    counts = Counter(tag for sentence in sentences for _, tag in sentence)
    return [s for s in sentences if all(counts[tag] >= MIN_TAG_COUNT for _, tag in s)]


def in_paragraphs(sentences: list[Sentence]) -> list[Sentence]:
    return [
        [token for sentence in sentences[at : at + SENTENCES_PER_PARAGRAPH] for token in sentence]
        for at in range(0, len(sentences), SENTENCES_PER_PARAGRAPH)
    ]


def lexicon(data: Path, segmenter: Segmenter, folding: dict[int, int]) -> dict[str, str]:
    """jieba's tags for the words that are commonest in its list and in Wikipedia together."""
    frequencies, tags = read_word_list()
    weights: Counter[str] = Counter()
    classes = {}
    for word, frequency in frequencies.items():
        if len(segmenter.cut(word)) == 1 or len(word) == 2:
            weights[word.translate(folding)] += frequency
            classes[word.translate(folding)] = tags[word]
    for name in ("simplified", "traditional"):
        for _, line in read_lines(data / f"zh-wiki/{name}.txt.gz"):
            for word in segmenter.cut(line):
                weights[word.translate(folding)] += 20  # the list counts a far larger corpus
    return {word: classes.get(word, "") for word, _ in weights.most_common(LEXICON_WORDS)}
