"""Tagging.

Every tagger is trained on a treebank's training split, and timed and scored on its test split.
The models differ, so accuracy stands beside speed in place of a check that the outputs agree.
`hmmfast tag` is timed with the other commands, under Corpora.
"""

import random
from functools import cache
from itertools import accumulate, islice

import pytest
from harness import Call, optional, sizes

import hmmfast
from hmmfast import Tagger
from hmmfast.text.labelled import read_tagged
from hmmfast.text.metrics import score_tagger

nltk_tag = optional("nltk.tag")

# The training and the test split, each with its column of tags.
TREEBANKS = {
    "EWT UPOS": [("en-ewt/train.conllu.gz", "upos"), ("en-ewt/test.conllu.gz", "upos")],
    "EWT XPOS": [("en-ewt/train.conllu.gz", "xpos"), ("en-ewt/test.conllu.gz", "xpos")],
    "GSD XPOS": [("zh-gsd/train.tsv.gz", 2), ("zh-gsd/test.conllu.gz", "xpos")],
}


@cache
def splits(corpora, name):
    return [list(read_tagged(corpora / file, column=column)) for file, column in TREEBANKS[name]]


def train_tnt(sentences):
    tagger = nltk_tag.TnT()
    tagger.train(sentences)
    return tagger


def train_perceptron(sentences):
    random.seed(0)  # it shuffles with the global generator
    tagger = nltk_tag.PerceptronTagger(load=False)
    tagger.train(sentences)
    return tagger


@cache
def trained(train, corpora, name):
    return train(splits(corpora, name)[0])


def accuracy(gold, tag_of=lambda tag: tag):
    def figures(output):
        tags = ([tag_of(item) for item in sentence] for sentence in output)
        scores = score_tagger(lambda batch: islice(tags, len(batch)), gold, bool)
        return {"accuracy": scores.accuracy}

    return figures


def race_tagging(race, corpora, name, title, ours, peers, **options):
    gold = splits(corpora, name)[1]
    sentences = [[word for word, _ in sentence] for sentence in gold]
    tagger = trained(Tagger.train, corpora, name)

    def peer(train):
        def prepare():
            theirs = trained(train, corpora, name)
            return lambda: [theirs.tag(sentence) for sentence in sentences]

        return Call(prepare=prepare, figures=accuracy(gold, lambda pair: pair[1]))

    race(
        f"{title}, {name}, {len(tagger.tags)} tags",
        Call(lambda: ours(tagger, sentences), figures=accuracy(gold)),
        {label: peer(train) for label, train in peers.items()},
        work=sum(map(len, sentences)),
        unit="words",
        agree=None,
        **options,
    )


def in_one_batch(tagger, sentences):
    return tagger.tag_batch(sentences, threads=1)


def one_by_one(tagger, sentences):
    return [tagger.tag(sentence) for sentence in sentences]


@pytest.mark.parametrize("name", TREEBANKS)
def test_tag_batch(race, corpora, name):
    peers, headline = {"nltk TnT": train_tnt}, name == "EWT UPOS"
    race_tagging(
        race, corpora, name, "`tag_batch`", in_one_batch, peers, target=100, headline=headline
    )


@pytest.mark.tiny
@pytest.mark.parametrize("name", ["EWT UPOS", "EWT XPOS"])
def test_tag(race, corpora, name):
    peers = {"nltk TnT": train_tnt}
    race_tagging(race, corpora, name, "`tag` per sentence", one_by_one, peers, target=50)


@pytest.mark.large  # The perceptron takes a minute or more to train.
@pytest.mark.parametrize("name", TREEBANKS)
def test_against_the_perceptron(race, corpora, name):
    peers = {"nltk perceptron": train_perceptron}
    race_tagging(race, corpora, name, "`tag_batch` against the perceptron", in_one_batch, peers)


@pytest.mark.parametrize("method", ["confidence", "posteriors", "nbest"])
def test_methods_without_a_peer(race, corpora, method):
    sentences = [[word for word, _ in sentence] for sentence in splits(corpora, "EWT UPOS")[1]]
    function = getattr(Tagger.load("en"), method)
    race(
        f"`{method}` per sentence, EWT UPOS",
        lambda: [function(sentence) for sentence in sentences],
        work=sum(map(len, sentences)),
        unit="words",
    )


@sizes(1, 500)
def test_peoples_daily(race, peoples_daily, size):
    """These rows need no public corpus."""
    training, gold = peoples_daily[:4000], peoples_daily[::-1][:size]
    sentences = [[word for word, _ in sentence] for sentence in gold]
    tagger, few = Tagger.train(training), sentences[:500]

    def prepare():
        theirs = train_tnt(training)
        return lambda: [theirs.tag(sentence) for sentence in few]

    figures = accuracy(gold[: len(few)], lambda pair: pair[1])
    race(
        f"`tag_batch`, People's Daily, {len(tagger.tags)} tags, a batch of {size:,}",
        Call(lambda: in_one_batch(tagger, sentences), figures=accuracy(gold)),
        {"nltk TnT": Call(prepare=prepare, work=sum(map(len, few)), figures=figures)},
        work=sum(map(len, sentences)),
        unit="words",
        agree=None,
    )


@pytest.mark.parametrize("name", ["EWT UPOS", "EWT XPOS"])
def test_train(race, corpora, name):
    sentences = splits(corpora, name)[0]
    race(
        f"`Tagger.train`, {name}",
        lambda: Tagger.train(sentences),
        {"nltk TnT": lambda: train_tnt(sentences)},
        work=sum(map(len, sentences)),
        unit="words",
        target=1,
        agree=None,
    )


def by_character(sentences):
    return [
        [
            (character, tag.replace("B-", "I-") if at else tag)
            for word, tag in sentence
            for at, character in enumerate(word)
        ]
        for sentence in sentences
    ]


def test_entities(race, corpora):
    train, test = (
        by_character(read_tagged(corpora / f"zh-gsd/ner-{split}.iob2.gz"))
        for split in ("train", "test")
    )
    tagger = Tagger.train(train)
    found = score_tagger(tagger.tag_batch, test, tagger.knows).all_entities
    figures = {"precision": found.precision, "recall": found.recall, "F1": found.f1}
    sentences = [[character for character, _ in sentence] for sentence in test]
    race(
        "`entities` by character, UNER GSDSimp",
        Call(lambda: [tagger.entities(sentence) for sentence in sentences], figures=figures),
        work=sum(map(len, sentences)),
        unit="characters",
    )


def tags_by_span(tokens):
    ends = accumulate(len(word) for word, _ in tokens)
    return {(end - len(word), end): tag for (word, tag), end in zip(tokens, ends, strict=True)}


@pytest.mark.parametrize("split", ["test", "dev", "dev-traditional"])
def test_bundled_chinese(race, corpora, split):
    tagger = Tagger.load("zh")
    gold = list(read_tagged(corpora / f"zh-gsd/{split}.conllu.gz", column="xpos"))
    is_right = []
    for sentence in gold:
        words = hmmfast.cut("".join(word for word, _ in sentence))
        found = tags_by_span(list(zip(words, tagger.tag(words), strict=True)))
        expected = tags_by_span(sentence)
        is_right += [found[span] == expected[span] for span in found.keys() & expected.keys()]
    scores = score_tagger(tagger.tag_batch, gold, tagger.knows)
    race.note(
        f"Bundled `zh` tagger, GSD {split}",
        {
            "accuracy on the treebank's words": scores.accuracy,
            "share of them that the segmenter finds": len(is_right) / scores.n_words,
            "accuracy on those, from raw text": sum(is_right) / len(is_right),
        },
    )
