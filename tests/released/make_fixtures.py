"""Write fixtures.zip: one of everything that release 0.1.0 could save or pickle, and its answers.

Run it only on that release (commit 282219e), with tests/ on PYTHONPATH. The text is made up for
this script, and its labels are model-labelled.
"""

import json
import pickle
import tempfile
import zipfile
from http import HTTPStatus
from pathlib import Path

import numpy as np
from released_answers import SENTENCES, TEXTS, answers, hmmlearn_samples

import hmmfast
from hmmfast import HMM, Segmenter, Tagger, corpus
from hmmfast.compat import jieba, nltk
from hmmfast.compat.hmmlearn import hmm, vhmm
from hmmfast.compat.jieba import posseg
from hmmfast.text.metrics import score_segmenter, score_tagger

CORPUS = """\
小明/nr 是/v 中国人/n 。/w
他/r 在/p 北京/ns 大学/n 学习/v 历史/n 。/w
我们/r 的/u 产品/n 和/c 服务/n 都/d 很/d 好/a ，/w 价格/n 也/d 不/d 贵/a 。/w
李华/nr 住/v 在/p 上海/ns 附近/f ，/w 喜欢/v 这/r 家/q 咖啡馆/n 。/w
今年/t 产量/n 增长/v 7.5%/m ，/w 总额/n 达到/v 1,200/m 元/q 。/w
小红/nr 在/p 2030年/t 3月/t 买/v 了/u 两/m 块/q GPU/x ！/w
全家/n 都/d 很/d 开心/a ，/w 然后/c 就/d 走/v 了/u 。/w
台湾/ns 的/u 台风/n 来/v 了/u ，/w 气温/n 下降/v 8/m 度/q 。/w
作者/n 说/v ：/w “/w 谢谢/v 大家/r 的/u 支持/n 。/w ”/w
这个/r 方案/n 能/v 提高/v 工作/n 效率/n 吗/u ？/w
新/a 的/u 研究所/n 在/p 北京/ns 成立/v ，/w 明天/t 开会/v 。/w
白云/n 下面/f 有/v 一/m 条/q 鲸鱼/n 。/w
小明/nr 写信/v 给/p 中华人民共和国/ns 的/u 学生/n 。/w
他/r 的/u 学习/n 很/d 好/a ，/w 会/v 用/v Python/x 工作/v 。/w
The/DET dog/NOUN can/AUX open/VERB the/DET can/NOUN slowly/ADV ./PUNCT
Anna/PROPN walked/VERB two/NUM dogs/NOUN and/CCONJ a/DET cat/NOUN happily/ADV ./PUNCT
"""
TAGGED = [[tuple(token.split("/")) for token in line.split()] for line in CORPUS.splitlines()]
WORDS = [[word for word, _ in sentence] for sentence in TAGGED]
SPAN_TAGS = {"nr": "B-PER", "ns": "B-LOC", "PROPN": "B-PER"}
SPANS = [[(word, SPAN_TAGS.get(tag, "O")) for word, tag in sentence] for sentence in TAGGED]
USER_WORDS = ["San Jose", "云鲸", "和服", "iPhone Pro", "art", "[嘻嘻]", "瑪麗·雪萊", "𩽾𩾌鱼", "G"]
TABLES = [0.6, 0.4], [[0.7, 0.3], [0.2, 0.8]], [[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]]


def models():
    """Everything that has a model file as well as a pickle."""
    yield "hmm-plain", HMM(*TABLES)
    labels = [("a", 1), 2.5], [b"x", "\n", 1 << 70]
    yield "hmm-odd-labels", HMM(*TABLES, *labels, end=[1, 0.5], unknown=[0.1, 0.2])
    yield "hmm-labelled", HMM.from_labelled(SPANS, end=True)
    yield "hmm-learned", HMM.from_unlabelled(["abcabcaab", "ccbacb"], 2, max_iterations=3)
    for kind in "bigram", "classic":
        for rules in False, True:
            segmenter = Segmenter.train(WORDS, kind, rules=rules)
            yield f"segmenter-{kind}{'-rules' * rules}", segmenter
            yield f"segmenter-{kind}{'-rules' * rules}-words", segmenter.with_words(USER_WORDS)
    yield "tagger-words", Tagger.train(TAGGED)
    yield "tagger-spans", Tagger.train(SPANS)
    yield "tagger-integers", Tagger.train([[(w, len(w) - 1) for w in words] for words in WORDS])


def own_objects(saved):
    model, tagger = saved["hmm-learned"], saved["tagger-spans"]
    segmenter = saved["segmenter-bigram-rules-words"]
    yield "hmm-enum", HMM(*TABLES, states=[HTTPStatus.OK, HTTPStatus.GONE], symbols=[int, str, set])
    yield "chain", hmmfast.MarkovChain(*TABLES[:2], states=["dry", "wet"])
    yield "segmenter_counts", Segmenter.count(WORDS)
    yield "tag_counts", Tagger.count(TAGGED)
    yield "function-cut", segmenter.cut
    yield "job-plain", corpus.Job(segmenter, format="text")
    yield (
        "job-filters",
        corpus.Job(
            segmenter, format="text", encoding="gb18030", delimiter="|", stop_words=["的", "在"]
        ),
    )
    yield (
        "job-records",
        corpus.Job(
            segmenter,
            saved["tagger-words"],
            format="jsonl",
            field="body",
            output_field="words",
            offsets=True,
            drop_punctuation=True,
        ),
    )
    yield "job-pretokenized", corpus.Job(None, tagger, format="text", output_format="conllu")
    scores = np.log(TABLES[0]), np.log(TABLES[1]), np.log(TABLES[2]).T
    for result in (
        hmmfast.viterbi(*scores),
        hmmfast.forward(*scores),
        hmmfast.posteriors(*scores),
        hmmfast.tag_constraints(["O", "B-PER", "I-PER"]),
        hmmfast.build_info(),
        model.training,
        model.sample(5, seed=0),
        segmenter.nbest(TEXTS[0])[0],
        tagger.nbest(SENTENCES[0])[0],
        tagger.entities(SENTENCES[0])[0],
        corpus.Summary(3, 1, 20, 2, 400),
    ):
        yield f"result-{type(result).__name__}", result
    yield "scores-segmenter", score_segmenter(segmenter.cut_batch, WORDS, "的在很".__contains__)
    yield "scores-tagger", score_tagger(tagger.tag_batch, SPANS, tagger.knows)
    yield "decodings", model.decode_batch(["abc", "", "cc"])
    yield "explanation", model.explain("abc")
    yield "error", hmmfast.ImpossibleSequenceError("no state can emit step 2")


def drop_ins(saved):
    with tempfile.TemporaryDirectory() as folder:
        entries = dict(token for sentence in TAGGED for token in sentence)
        path = Path(folder, "dict.txt")
        path.write_text("".join(f"{w} {9 * len(w)} {t}\n" for w, t in entries.items()), "utf-8")
        for name, tokenizer in ("stock", jieba.Tokenizer()), ("own", jieba.Tokenizer(path)):
            tokenizer.add_word("云鲸", 900, "nz")
            tokenizer.del_word("北京")
            yield f"jieba-{name}", tokenizer
            yield f"jieba-{name}-tags", posseg.POSTokenizer(tokenizer)
        yield "job-jieba", corpus.Job(tokenizer, saved["tagger-words"], format="text")
    yield "jieba_pair", posseg.pair("北京", "ns")

    for model in (
        hmm.CategoricalHMM(2),
        hmm.GaussianHMM(2, "full"),
        hmm.GMMHMM(2, n_mix=2, covars_prior=0, covars_weight=1),
        hmm.MultinomialHMM(2),
        hmm.PoissonHMM(2),
        vhmm.VariationalCategoricalHMM(2),
        vhmm.VariationalGaussianHMM(2),
    ):
        model.set_params(random_state=0, n_iter=2)
        yield f"hmmlearn-{type(model).__name__}", model.fit(hmmlearn_samples(model))

    trainer = nltk.HiddenMarkovModelTrainer()
    yield "nltk-unsmoothed", trainer.train_supervised(SPANS)
    yield "nltk-smoothed", nltk.HiddenMarkovModelTagger.train(SPANS)
    yield "nltk-refined", trainer.train(SPANS, SPANS, max_iterations=1)
    yield "nltk_trainer", trainer


def main():
    saved = dict(models())
    files = {f"{name}.hmm": model.to_bytes() for name, model in saved.items()}
    answered = {}
    for name, thing in [*saved.items(), *own_objects(saved), *drop_ins(saved)]:
        answered[name] = answers(name, thing)
        files[f"{name}.pickle"] = pickle.dumps(thing)
    files["answers.json"] = json.dumps(answered, ensure_ascii=False)
    with zipfile.ZipFile(Path(__file__).with_name("fixtures.zip"), "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, 9)


if __name__ == "__main__":
    main()
