"""Tagging.

Each tagger is trained on a training split, and timed and scored on the test split, on one thread.
CRFsuite's time includes making its features in Python. `hmmfast tag` is under Corpora.
"""

import random
import tempfile
from functools import cache
from itertools import accumulate, islice
from pathlib import Path

import pytest
from harness import Call, optional

import hmmfast
from hmmfast import Tagger
from hmmfast.text.entities import find_entities
from hmmfast.text.labelled import read_tagged
from hmmfast.text.metrics import score_tagger

nltk_tag, pycrfsuite, posseg = map(optional, ["nltk.tag", "pycrfsuite", "jieba.posseg"])

# The training and the test split, each with its column of tags.
EWT, UNER = "EWT UPOS", "UNER characters"
TREEBANKS = {
    EWT: [("en-ewt/train.conllu.gz", "upos"), ("en-ewt/test.conllu.gz", "upos")],
    UNER: [("zh-gsd/ner-train.iob2.gz", None), ("zh-gsd/ner-test.iob2.gz", None)],
    "EWT XPOS": [("en-ewt/train.conllu.gz", "xpos"), ("en-ewt/test.conllu.gz", "xpos")],
    "GSD XPOS": [("zh-gsd/train.tsv.gz", 2), ("zh-gsd/test.conllu.gz", "xpos")],
}


def by_character(sentence):
    return [
        (character, tag.replace("B-", "I-") if at else tag)
        for word, tag in sentence
        for at, character in enumerate(word)
    ]


@cache
def splits(corpora, name):
    read = (read_tagged(corpora / file, column=column) for file, column in TREEBANKS[name])
    return [list(map(by_character, split) if name == UNER else split) for split in read]


def train_hmm(sentences):
    return Tagger.train(sentences)


def train_crf(sentences):
    return Tagger.train(sentences, kind="crf")


def train_tnt(sentences):
    tagger = nltk_tag.TnT()
    tagger.train(sentences)
    return lambda words: [tag for _, tag in tagger.tag(words)]


def train_perceptron(sentences):
    random.seed(0)  # it shuffles with the global generator
    tagger = nltk_tag.PerceptronTagger(load=False)
    tagger.train(sentences)
    return lambda words: [tag for _, tag in tagger.tag(words)]


def crfsuite_features(words):
    """The usual window of five words, their pairs, and the spelling of the middle one."""
    lower = ["<", "<", *(word.lower() for word in words), ">", ">"]
    rows = []
    for at, word in enumerate(words):
        a, b, c, d, e = lower[at : at + 5]
        row = ["bias", f"a={a}", f"b={b}", f"c={c}", f"d={d}", f"e={e}"]
        row += [f"ab={a} {b}", f"bc={b} {c}", f"cd={c} {d}", f"de={d} {e}"]
        if word.isascii():
            row += [f"s1={c[-1:]}", f"s2={c[-2:]}", f"s3={c[-3:]}", f"s4={c[-4:]}"]
            row += [f"p1={c[:1]}", f"p2={c[:2]}", f"p3={c[:3]}"]
            row.append(f"shape={word.istitle()}{word.isupper()}{word.isdigit()}{at == 0}")
        rows.append(row)
    return rows


def train_crfsuite(sentences, method="pa", **settings):
    """Ten passive-aggressive rounds are its quickest good setting, and its best on EWT's dev."""
    trainer = pycrfsuite.Trainer(method, {"max_iterations": 10, **settings}, verbose=False)
    for sentence in sentences:
        words, tags = zip(*sentence, strict=True)
        trainer.append(crfsuite_features(words), tags)
    tagger = pycrfsuite.Tagger()
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(str(Path(folder, "model")))
        tagger.open(str(Path(folder, "model")))
    return lambda words: tagger.tag(crfsuite_features(words))


def train_crfsuite_for_entities(sentences):
    """Its most accurate setting on UNER's dev split, which trains four times as long."""
    return train_crfsuite(sentences, "lbfgs", max_iterations=100, c1=0.1, c2=0.01)


@cache
def trained(train, corpora, name):
    return train(splits(corpora, name)[0])


def race_tagging(race, corpora, name, title, train, peers, *, in_batch=True, **options):
    gold = splits(corpora, name)[1]
    sentences = [[word for word, _ in sentence] for sentence in gold]
    tagger = trained(train, corpora, name)

    def figures(output):
        rows = iter(output)
        scores = score_tagger(lambda batch: islice(rows, len(batch)), gold, bool)
        return {"F1": scores.all_entities.f1} if name == UNER else {"accuracy": scores.accuracy}

    def peer(train):
        def prepare():
            tag = trained(train, corpora, name)
            return lambda: list(map(tag, sentences))

        return Call(prepare=prepare, figures=figures)

    def ours():
        if in_batch:
            return tagger.tag_batch(sentences, threads=1)
        return list(map(tagger.tag, sentences))

    race(
        f"{title}, {name}",
        Call(ours, figures=figures),
        {label: peer(train) for label, train in peers.items()},
        work=sum(map(len, sentences)),
        unit="words",
        agree=None,
        **options,
    )


ALL_PEERS = {"CRFsuite": train_crfsuite, "nltk TnT": train_tnt, "nltk perceptron": train_perceptron}
CRFSUITE = {"CRFsuite": train_crfsuite}


def test_tag_batch(race, corpora):
    race_tagging(race, corpora, EWT, "`tag_batch`", train_hmm, ALL_PEERS, target=50, headline=True)


@pytest.mark.parametrize("name", [EWT, UNER])
def test_crf_tag_batch(race, corpora, name):
    peers = {"CRFsuite": train_crfsuite_for_entities} if name == UNER else CRFSUITE
    race_tagging(race, corpora, name, "CRF `tag_batch`", train_crf, peers, target=30)


@pytest.mark.parametrize("name", [EWT, UNER])
def test_crf_train(race, corpora, name):
    sentences = splits(corpora, name)[0]
    race(
        f"CRF training, {name}",
        lambda: train_crf(sentences),
        {"CRFsuite": lambda: train_crfsuite(sentences)},
        work=sum(map(len, sentences)),
        unit="words",
        target=3,
        agree=None,
    )


@pytest.mark.tiny
def test_tag(race, corpora):
    race_tagging(race, corpora, EWT, "`tag` by sentence", train_hmm, CRFSUITE, in_batch=False)


@pytest.mark.large  # The peers take minutes to train.
@pytest.mark.parametrize("name", ["EWT XPOS", "GSD XPOS"])
def test_large_tag_sets(race, corpora, name):
    race_tagging(race, corpora, name, "`tag_batch`", train_hmm, ALL_PEERS)


def test_train(race, corpora):
    sentences = splits(corpora, EWT)[0]
    race(
        f"Training by counting, {EWT}",
        lambda: Tagger.train(sentences),
        {"nltk TnT": lambda: train_tnt(sentences)},
        work=sum(map(len, sentences)),
        unit="words",
        target=1,
        agree=None,
    )


@pytest.mark.parametrize("method", ["confidence", "nbest"])
def test_methods_without_a_peer(race, corpora, method):
    sentences = [[word for word, _ in sentence] for sentence in splits(corpora, EWT)[1]]
    function = getattr(Tagger.load("en"), method)
    race(
        f"`{method}` by sentence, {EWT}",
        lambda: [function(sentence) for sentence in sentences],
        work=sum(map(len, sentences)),
        unit="words",
    )


def tags_by_span(tokens):
    ends = accumulate(len(word) for word, _ in tokens)
    return {(end - len(word), end): tag for (word, tag), end in zip(tokens, ends, strict=True)}


def test_bundled_chinese(race, corpora):
    tagger, gold = Tagger.load("zh"), splits(corpora, "GSD XPOS")[1]
    is_right = []
    for sentence in gold:
        words = hmmfast.cut("".join(word for word, _ in sentence))
        found = tags_by_span(list(zip(words, tagger.tag(words), strict=True)))
        expected = tags_by_span(sentence)
        is_right += [found[span] == expected[span] for span in found.keys() & expected.keys()]
    scores = score_tagger(tagger.tag_batch, gold, tagger.knows)
    race.note(
        "Bundled `zh` tagger, GSD test",
        {
            "accuracy on the treebank's words": scores.accuracy,
            "on those that the segmenter finds": sum(is_right) / len(is_right),
        },
    )


JIEBA_NAMES = {"nr": "PER", "nrt": "PER", "nrfg": "PER", "ns": "LOC", "nt": "ORG"}


def jieba_entities(text):
    spans = tags_by_span([tuple(pair) for pair in posseg.cut(text)])
    return [(*span, JIEBA_NAMES[tag]) for span, tag in spans.items() if tag in JIEBA_NAMES]


def test_bundled_entities(race, corpora):
    gold = splits(corpora, UNER)[1]
    texts = ["".join(character for character, _ in sentence) for sentence in gold]
    expected = {
        (row, *entity)
        for row, sentence in enumerate(gold)
        for entity in find_entities(tag for _, tag in sentence)
    }

    def figures(output):
        found = {(row, *one[-3:]) for row, some in enumerate(output) for one in some}
        found = {one for one in found if one[-1] != "TIME"}  # the corpus marks none
        return {"F1": 2 * len(found & expected) / (len(found) + len(expected))}

    race(
        "`hmmfast.entities` by sentence, UNER GSDSimp",
        Call(lambda: list(map(hmmfast.entities, texts)), figures=figures),
        {"jieba.posseg": Call(lambda: list(map(jieba_entities, texts)), figures=figures)},
        work=sum(map(len, texts)),
        unit="characters",
        agree=None,
    )
