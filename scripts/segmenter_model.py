"""The bundled `zh` segmenter: its text and its word list, given to `Segmenter.train`.

The choices were made on People's Daily, the dev splits of GSD and the Weibo Treebank, the medical
training split, and the small treebanks while they were held out.
"""

from collections.abc import Iterator
from pathlib import Path
from random import Random

from corrected_labels import Corrector
from made_up_sentences import made_up_sentences
from mended_labels import Mender
from word_list import Lexicon, simplified

from hmmfast import Segmenter
from hmmfast.text.labelled import read_words

TREEBANKS = [
    "zh-gsd/ner-train.iob2.gz",
    "zh-ud-small/pud.conllu.gz",
    "zh-ud-small/hk.conllu.gz",
    "zh-ud-small/cfl.conllu.gz",
]


def build(data: Path, out: Path) -> None:
    lexicon = Lexicon(data)
    segmenter = Segmenter.train(corpus(data, lexicon), "crf", words=lexicon.listed(), rules=True)
    segmenter.save(out / "segmenter-zh.hmm")


def corpus(data: Path, lexicon: Lexicon) -> list[list[str]]:
    corrector = Corrector(data, lexicon)
    corrected = list(corrector.sentences())
    made_up = list(made_up_sentences(corrector, corrected))
    Random(0).shuffle(made_up)
    labelled = map(Mender(corrector).mended, corrected)
    return [*labelled, *treebank_sentences(data, corrector), *made_up]


def treebank_sentences(data: Path, corrector: Corrector) -> Iterator[list[str]]:
    """They cut finer than the rest, so what is one word there is joined here too."""
    for name in TREEBANKS:
        for sentence in read_words(data / name):
            yield corrector.as_usual(simplified(" ".join(sentence)).split())
