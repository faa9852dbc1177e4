"""What each kind of saved object is asked: once by release 0.1.0, and again by the tests.

Only documented names are used, so that this file runs on both. Answers are plain JSON values.
"""

import dataclasses
import tempfile
from collections.abc import Mapping, Set
from pathlib import Path

import numpy as np

import hmmfast

TEXTS = [
    "小明是中国人，他在北京大学学习。",
    "我们的产品和服务很好,价格也不贵.",
    "他住在San Jose附近，这家café在Москва。",
    "今年增长7.5%，总额1,250,000元，编号３０５８的ＧＰＵ",
    "见https://example.org/a?b=1。写信给li@example.org吧",
    "全家👨‍👩‍👧点赞👍🏽🇨🇳好开心[嘻嘻]！！",
    "会C++和C#，气温-8度，时速80km/h，水是H₂O，然后...就走了",
    "在2031-04-09发布，12:30开会，COVID-19 don't 二点三五万",
    "臺灣的颱風來了，作者瑪麗·雪萊說：「謝謝@lily_07」",
    "白云鲸鱼买IPHONE PRO和iPhone Pro，新的department成立",
    "\u200b用\t这个⽅案&nbsp;提⾼效率\u3000안녕하세요 こんにちは 𩽾𩾌鱼丄杭研",
    "",
]
SENTENCES = [
    ["小明", "在", "北京", "学习"],
    ["李华", "喜欢", "上海", "的", "GPU", "3058", "。"],
    ["The", "dogs", "can", "open", "a", "Zorbly", "can", "quickly", "."],
    [],
]
ROWS = np.array([[0, 3], [1, 2], [5, 0], [4, 1], [6, 2], [0, 4], [1, 3], [5, 1]] * 3)


def plain(value):
    """The value as JSON would give it back."""
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, Set):
        return sorted(value)
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    return value if isinstance(value, str | int | float | None) else repr(value)


def attributes(thing, names):
    return {name: getattr(thing, name) for name in names.split()}


def ask_hmm(hmm):
    sequence = [*hmm.symbols[:3], None, *hmm.symbols[:3][::-1]]
    return attributes(hmm, "states symbols start transition emission end unknown training") | {
        "decode": hmm.decode(sequence),
        "posteriors": hmm.posteriors(sequence),
    }


def ask_chain(chain):
    return attributes(chain, "states start transition") | {"after": chain.after(3)}


def ask_segmenter(segmenter):
    return attributes(segmenter, "kind rules user_words vocabulary") | {
        "cut": [segmenter.cut(text) for text in TEXTS],
        "confidence": [segmenter.confidence(text) for text in TEXTS[:4]],
        "best_probabilities": [cut.probability for cut in segmenter.nbest(TEXTS[0], 3)],
        "transition": segmenter.hmm.transition,
    }


def ask_segmenter_counts(counts):
    model = hmmfast.Segmenter.from_counts(counts * 2 + hmmfast.Segmenter.count([["新", "词语"]]))
    return [model.vocabulary, model.hmm.transition, model.cut(TEXTS[0])]


def ask_tagger(tagger):
    answers = {
        "tags": tagger.tags,
        "knows": [tagger.knows(word) for words in SENTENCES for word in words],
        "tag": tagger.tag_batch(SENTENCES),
        "posteriors": [tagger.posteriors(words) for words in SENTENCES],
        "best_log_probabilities": [best.log_probability for best in tagger.nbest(SENTENCES[1], 3)],
    }
    if "O" in tagger.tags:
        answers["entities"] = [tagger.entities(words) for words in SENTENCES]
    return answers


def ask_tag_counts(counts):
    tagger = hmmfast.Tagger.from_counts(counts + hmmfast.Tagger.count([[("新", "a")]]))
    return [counts.n_words, counts.n_sentences, tagger.tags, tagger.tag(SENTENCES[0])]


def ask_job(job):
    from hmmfast import corpus

    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in"), Path(folder, "out")
        rows = [f'{{"body": "{text}"}}' if job.format == "jsonl" else text for text in TEXTS[:4]]
        source.write_bytes("".join(f"{row}\n" for row in rows).encode(job.encoding))
        corpus.convert_files(source, output, job)
        return [output.read_text("utf-8"), corpus.count_words(source, job)[0]]


def ask_function(cut):
    return [cut(text) for text in TEXTS]


def ask_result(result):
    fields = getattr(result, "_fields", None) or [f.name for f in dataclasses.fields(result)]
    return attributes(result, " ".join(fields))


def ask_scores(scores):
    if hasattr(scores, "f1"):
        return attributes(scores, "precision recall f1 oov_rate oov_recall n_sentences")
    return attributes(scores, "accuracy unknown_accuracy confusions") | {
        "entities": {kind: matches.f1 for kind, matches in scores.entities.items()}
    }


def ask_decodings(decodings):
    return [list(decodings), decodings.path, decodings.score]


def ask_explanation(explanation):
    return [repr(explanation), attributes(explanation, "scores back_pointers path score")]


def ask_error(error):
    return [type(error).__name__, str(error)]


def ask_jieba(tokenizer):
    cuts = [list(map(str, tokenizer.lcut(text))) for text in TEXTS]
    return [cuts, tokenizer.total, [tokenizer.FREQ.get(word) for word in ("云鲸", "北京")]]


def ask_jieba_pair(pair):
    return [pair.word, pair.flag]


def hmmlearn_samples(model):
    name = type(model).__name__
    if "Multinomial" in name:
        return np.column_stack([ROWS[:, 0], 6 - ROWS[:, 0]])
    return ROWS[:, :1] if "Categorical" in name else ROWS


def ask_hmmlearn(model):
    X = hmmlearn_samples(model)
    return [model.decode(X), model.score(X, [10, 14]), model.predict_proba(X), model.monitor_.iter]


def ask_nltk(tagger):
    words = ["小明", "在", "北京", "学习"]
    return [tagger.tag(words), tagger.log_probability([(word, None) for word in words])]


def ask_nltk_trainer(trainer):
    return trainer.train_supervised([[("好", "a"), ("书", "n")]]).tag(["好", "书"])


def answers(name, thing):
    """`name` is the kind of the thing, then a hyphen and anything."""
    return plain(globals()[f"ask_{name.partition('-')[0]}"](thing))
