"""The same keywords and weights as jieba's `analyse`."""

import random

import pytest

from hmmfast.errors import InputError

CLAUSES = [
    *(
        "北京的研究人员发展了线程调度技术",
        "研究生命的起源",
        "他来到了网易杭研大厦",
        "技术发展 The GPU",
    ),
    *("公司增资4.3亿元", "发展研究需要公司支持", "上海公司的研究", "of ALL\r\n"),
]
TEXTS = ["", "的", *("，".join(random.Random(n).choices(CLAUSES, k=n)) for n in (1, 3, 8, 30))]


@pytest.fixture
def both(ours):
    import jieba.analyse

    import hmmfast.compat.jieba.analyse

    assert ours.analyse is hmmfast.compat.jieba.analyse
    return ours.analyse, jieba.analyse


@pytest.mark.parametrize("name", ["extract_tags", "textrank"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"topK": 3, "withFlag": True},
        {"topK": None, "withWeight": True},
        {"topK": 0, "withWeight": True, "allowPOS": ["n", "vn", "v", "eng"], "withFlag": True},
        {"withWeight": True, "allowPOS": ()},
    ],
)
def test_keywords(both, name, options):
    for text in TEXTS:
        found, expected = (repr(getattr(module, name)(text, **options)) for module in both)
        assert found == expected


def test_own_stop_words_and_idf(both, tmp_path):
    (stop := tmp_path / "stop.txt").write_text("研究\ngpu\n", "utf-8")
    (idf := tmp_path / "idf.txt").write_text("公司 9.5\n技术 2\n发展 1", "utf-8")
    results = []
    for module in both:
        for extractor in module.TFIDF(str(idf)), module.TextRank():
            extractor.set_stop_words(str(stop))
            results.append(extractor.extract_tags(TEXTS[-1], withWeight=True))
    assert results[:2] == results[2:]
    assert "研究" not in dict(results[0])

    idf.write_bytes("\ufeff公司\t9.5\r\n\r\n".encode())
    assert both[0].TFIDF(idf).idf_freq == {"公司": 9.5}
    idf.write_text("公司 9.5\n技术\n", "utf-8")
    with pytest.raises(InputError, match="line 2"):
        both[0].TFIDF(idf)
