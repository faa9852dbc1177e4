"""One function per parser, from arbitrary bytes. Each may refuse them, but only with our errors."""

import json
import struct
from contextlib import ExitStack, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

import numpy as np
import orjson
import safetensors.numpy

from hmmfast import HMM, HmmfastError, InputError, Segmenter, Tagger
from hmmfast._support import model_file
from hmmfast.corpus import Job, convert_files
from hmmfast.models.sequence_files import read_sequences
from hmmfast.text.labelled import FORMATS, read_tagged, read_words

TEXT = "小明是中国人，住在San Jose的杭研丄3.5%👍🏽\0\ud800"
TAGGED = [
    [("小明", "B-PER"), ("是", "O"), ("中国", "B-LOC"), ("人", "I-LOC")],
    [("他", "O"), ("住在", "O"), ("San", "B-LOC"), ("Jose", "I-LOC"), ("3.5", "O")],
] * 3
# Starting points for the parsers of text.
SEEDS = [
    text.encode()
    for text in [
        "\ufeff小明是 中国人\r\n见https://example.org/a?b=1。👨‍👩‍👧\n",
        "云鲸 900 n\nSan Jose\t3\n中国,5\n",
        "小明/nr 是/v [中国/ns 人/n]nt\n",
        "# text\n1\t小明\t_\tPROPN\tNR\t_\t0\troot\t_\t_\n1-2\t_\t_\t_\t_\t_\t_\t_\t_\t_\n\n",
        "小\tB-PER\n明\tI-PER\n\n是\tO\n",
        '{"text": "小明\\n\\ud83d\\ude00", "id": 1}\n{"text": null}\n',
        'id,text\n1,"小明,""是""\n人"\n',
    ]
]


@cache
def bundled():
    return Segmenter.load("zh")


@cache
def small_tagger():
    return Tagger.train(TAGGED)


def written(data, folder, name="input.txt"):
    path = Path(folder, name)
    path.write_bytes(data)
    return path


def utf8(data, folder):
    """The file path accepts exactly what Python's decoder does, and loses no character."""
    data = b"a" + data  # Not the mark of a compressed file, nor a BOM.
    output = Path(folder, "output.txt")
    try:
        text = data.decode()
    except UnicodeDecodeError:
        text = None
    try:
        convert_files(written(data, folder), output, Job(bundled(), format="text"), threads=1)
    except InputError:
        assert text is None or "\0" in text  # NULs may be taken for UTF-16.
    else:
        kept, given = (t.replace("\ufeff", "").split() for t in (output.read_text("utf-8"), text))
        assert "".join(kept) == "".join(given)
        assert "".join(bundled().cut(text)) == "".join(text.split())


def records(data, folder):
    job = Job(bundled(), small_tagger(), offsets=True)
    for suffix in ("jsonl", "csv", "tsv"):
        source, output = written(data, folder, f"input.{suffix}"), Path(folder, f"output.{suffix}")
        with suppress(HmmfastError):
            convert_files(source, output, job, threads=1)
            if suffix == "jsonl":
                for line in filter(bytes.strip, output.read_bytes().split(b"\n")):
                    # Unlike orjson, json takes the NaNs and lone surrogates that other fields keep.
                    assert "tokens" in json.loads(line.decode())


def dictionary(data, folder):
    path = written(data, folder)
    with suppress(HmmfastError):
        segmenter = bundled().with_dictionary(path)
        for word in segmenter.user_words:
            assert segmenter.cut(word) == [word]


def jieba_dictionary(data, folder):
    from hmmfast.compat.jieba import Tokenizer, posseg

    path, text = written(data, folder), data.decode(errors="replace") + TEXT
    small = written("中国 5 ns\n".encode(), folder, "small.txt")
    for main, user in ((path, []), (small, path)):
        tokenizer = Tokenizer(str(main))
        tokenizer.tmp_dir = str(written(b"", folder, "no folder"))  # So that nothing is cached.
        # A dictionary whose counts are all zero has no logarithm, as in jieba.
        with suppress(HmmfastError, ZeroDivisionError):
            tokenizer.load_userdict(user)
            assert "".join(tokenizer.lcut(text, HMM=False)) == text
            tokenizer.lcut(text, cut_all=True)
            posseg.POSTokenizer(tokenizer).lcut(text, HMM=False)


def labelled(data, folder):
    path = written(data, folder)
    for format in (None, *FORMATS):
        with suppress(HmmfastError):
            assert all(word for words in read_words(path, format=format) for word in words)
        with suppress(HmmfastError):
            assert all(all(pair) for pairs in read_tagged(path, format=format) for pair in pairs)
    for delimiter in (None, "", ","):
        with suppress(HmmfastError):
            assert all(read_sequences(path, delimiter=delimiter))


ODD_SETTINGS = [None, True, -1, 2**63, 1e308, "", "classic", "bigram", [], ["a"], [[]], {}, [0, 0]]
ODD_FLOATS = [np.nan, np.inf, -np.inf, 0, -1, 1, 3e38, -3e38]


def hostile(model_bytes, data):
    """The model file after the edits that `data` spells, with a right checksum."""
    arrays = {name: a.copy() for name, a in safetensors.numpy.load(model_bytes).items()}
    header = orjson.loads(arrays.pop("header").tobytes())
    del arrays["checksum"]
    settings = header["settings"]
    names = sorted(arrays) + sorted(settings)
    for which, edit, place, value in struct.iter_unpack("<BBHh", data[: len(data) // 6 * 6][:48]):
        name = names[which % len(names)]
        if name not in arrays:
            old, odd = settings[name], ODD_SETTINGS[value % len(ODD_SETTINGS)]
            if isinstance(old, list) and edit % 2:
                odd = [*old[: place % (len(old) + 1)], *[odd] * (edit % 3)]
            settings[name] = odd
        elif (array := arrays[name]).size:
            place = (place * 257 if edit & 128 else place) % array.size
            arrays[name] = edited(array, edit % 8, place, value)
    return model_file.pack(header["kind"], settings, arrays)


def edited(array, edit, place, value):
    if edit == 0:
        return array[: place % len(array)]
    if edit == 1:
        return np.concatenate([array, array[: 1 + place % 4]])
    if array.dtype.kind == "f":
        new = ODD_FLOATS[value % len(ODD_FLOATS)]
    else:
        limits, old = np.iinfo(array.dtype), int(array.flat[place])
        new = [value, limits.max - value % 2, limits.min, old + value % 3 - 1, array.size, value][
            edit - 2
        ]
        new = min(max(new, limits.min), limits.max)
    array.reshape(-1)[place : None if edit == 7 else place + 1] = new
    return array


@cache
def model_bytes(kind):
    if kind == "hmm":
        return HMM.from_unlabelled(["abca", "cab"], end=True, max_iterations=2).to_bytes()
    if kind == "tagger":
        return small_tagger().to_bytes()
    sentences = [[word for word, _ in pairs] for pairs in TAGGED]
    return Segmenter.train(sentences, kind, rules=True).with_words(["San Jose"]).to_bytes()


def hmm_file(data, folder):
    with suppress(HmmfastError):
        hmm = HMM.from_bytes(hostile(model_bytes("hmm"), data))
        assert hmm.log_likelihood("abz") < 0.01
        str(hmm.explain("abz")), hmm.sample(5), hmm.refine(["abc"], max_iterations=1).to_bytes()


def segmenter_file(data, folder):
    for kind in ("bigram", "classic"):
        with suppress(HmmfastError):
            segmenter = Segmenter.from_bytes(hostile(model_bytes(kind), data))
            assert set("".join(segmenter.cut(TEXT))) <= set(TEXT)
            segmenter.nbest(TEXT), segmenter.vocabulary, segmenter.hmm


def tagger_file(data, folder):
    with suppress(HmmfastError):
        tagger = Tagger.from_bytes(hostile(model_bytes("tagger"), data))
        words = [*bundled().cut(TEXT), *(word for word, _ in TAGGED[1])]
        assert len(tagger.tag(words)) == len(words)
        tagger.cutter(bundled().cutter).words(TEXT), tagger.nbest(words), tagger.posteriors(words)


JIEBA_CACHE = {}


def jieba_cache(data, folder):
    """The real cache would rebuild a refused file, slowly, so here a refusal ends the run."""
    from hmmfast.compat.jieba import Tokenizer, _tables, posseg

    victim = ("dictionary", "finalseg", "posseg")[sum(data[:1]) % 3]

    def load_compiled(kind, sources, compile_tables, check, folder):
        if kind not in JIEBA_CACHE:
            JIEBA_CACHE[kind] = model_file.pack(kind, *compile_tables(*sources))
        file = hostile(JIEBA_CACHE[kind], data[1:]) if kind == victim else JIEBA_CACHE[kind]
        return check(model_file.unpack(file, kind))

    path = written("中国 5 ns\n中国人 2 n\n小明 1\n是 9 v\n".encode(), folder)
    with (
        mock.patch.object(_tables, "load_compiled", load_compiled),
        suppress(HmmfastError),
        ExitStack() as afterwards,
    ):
        afterwards.callback(_tables.unknown_word_model.cache_clear)
        afterwards.callback(_tables.tag_model.cache_clear)
        tokenizer = Tokenizer(str(path))
        tokenizer.tmp_dir = str(folder)
        assert "".join(tokenizer.lcut(TEXT)) == TEXT
        tokenizer.lcut_for_search(TEXT), tokenizer.lcut(TEXT, cut_all=True)
        posseg.POSTokenizer(tokenizer).lcut(TEXT), dict(tokenizer.FREQ)


TEXT_TARGETS = [utf8, records, dictionary, labelled]
FILE_TARGETS = [hmm_file, segmenter_file, tagger_file]
if find_spec("jieba"):
    TEXT_TARGETS.append(jieba_dictionary)
    FILE_TARGETS.append(jieba_cache)
TARGETS = {target.__name__: target for target in TEXT_TARGETS + FILE_TARGETS}
