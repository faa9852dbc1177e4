"""The bundled taggers. hmmfast/data/CREDITS-taggers.md describes their sources."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import lac_models
from recut import Sentence, recut
from web_tokens import with_web_tokens
from word_list import Lexicon

from hmmfast import Segmenter, Tagger
from hmmfast.text.labelled import read_tagged
from hmmfast.text.tagger.counts import TagCounts
from hmmfast.text.tagger.training import Recipe, estimate
from hmmfast.text.variants import simplified_forms

# Smaller tables than the default, and no word pairs, cost under 0.3 points of accuracy on the
# dev split and make `hmmfast tag` much faster.
RECIPE = Recipe(candidate_shares=(0.03, 0.08), max_pairs=0, max_features=12_000)
LEXICON_WORDS = 76_000
# A tag with fewer words than this is a slip of the annotators, or can't be learnt.
MIN_TAG_COUNT = 5
SENTENCES_PER_PARAGRAPH = 4
# Film subtitles, debates and essays, which have the particles and pronouns that Wikipedia lacks.
CONVERSATIONAL = ("zh-ud-small/hk.conllu.gz", "zh-ud-small/cfl.conllu.gz")


def build(data: Path, out: Path) -> None:
    Tagger.train(read_tagged(data / "en-ewt/train.conllu.gz")).save(out / "tagger-en.hmm")
    segmenter, folding = Segmenter.load(out / "segmenter-zh.hmm"), character_folding()
    lists = Lexicon(data)
    classes = lac_models.word_classes(lists, segmenter)
    labelled = lac_models.read_labelled(data, segmenter)
    gold = list(lac_models.gold_entities(data / "zh-gsd/ner-train.iob2.gz", segmenter))
    added = [*gold, *lac_models.made_up_entities(labelled, lists, segmenter)]
    known = lexicon(labelled, lists, classes, folding)
    treebank_tagger(data, segmenter, known, folding).save(out / "tagger-zh.hmm")
    lac_models.pos_tagger(labelled, lists.tags, classes, folding).save(out / "tagger-zh-pos.hmm")
    lac_models.entity_tagger(labelled, added, classes, folding).save(out / "tagger-zh-entities.hmm")


def treebank_tagger(
    data: Path, segmenter: Segmenter, known: dict[str, str], folding: dict[int, int]
) -> Tagger:
    """Learns each sentence half as the treebank cuts it, and half as `segmenter` does."""
    pud = data / "zh-ud-small/pud.conllu.gz"
    sentences = [*read_tagged(data / "zh-gsd/train.tsv.gz"), *read_tagged(pud, column="xpos")]
    sentences = without_rare_tags(sentences)
    teacher = Tagger(*estimate(count_folded(sentences, folding), Recipe(folding=folding)))
    for name in CONVERSATIONAL:
        sentences += with_xpos(data / name, teacher, pud)
    # A line of raw text often holds several sentences.
    paragraphs = in_paragraphs(with_web_tokens(recut(sentences, segmenter), "zh"))
    counts = count_folded(sentences + paragraphs, folding)
    counts = replace(counts, counts=counts.counts / 2)
    return Tagger(*estimate(counts, replace(RECIPE, lexicon=known, folding=folding)))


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


def lexicon(
    labelled: lac_models.Labelled, lists: Lexicon, classes: dict[str, str], folding: dict[int, int]
) -> dict[str, str]:
    """jieba's tags for the words that are commonest in its list and in the open texts together."""
    weights = Counter({word: lists.counts[word] for word in classes})
    for word, count in Counter(word for _, words in labelled for word, _, _ in words).items():
        weights[word.translate(folding)] += 20 * count  # the list counts a far larger corpus
    return {word: lists.tags.get(word, "") for word, _ in weights.most_common(LEXICON_WORDS)}
