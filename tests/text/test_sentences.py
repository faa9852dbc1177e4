import random

import pytest

from hmmfast import InputTypeError
from hmmfast.text.sentences import sentences

# A bar marks each end of a sentence.
EXAMPLES = [
    "今天很好。|明天呢？|太好了！！|真的?!|嗯",
    "第一行|\r\n第二行。|\n\n  第三行|\u2028完",
    "他说：“走吧。”|然后走了。|她问：「去哪？」|“他说‘好。’”|完",
    '他说："走吧。"|她没动。|"为什么？"|没人知道。',
    "“加油！”的口号很响。|“你好！”，他说。|“真的？”|的确如此。",
    "《谁动了我的奶酪？》很好看。|这本书（太好了！）值得一读。|（完。）|再见",
    "他走了（此后再无消息。）|第二天下雨。|一个（没关的括号。|下一句。",
    "增长3.5%，版本v1.2.3，得分３．５。|房间3。5分。|共100。|2、位置好",
    "见https://example.org/a.b?c=1&d=!e。|写信给li.na@example.org吧。|打开文件.txt看看",
    "服务很差.|下次不来了.|价格是300.|很OK.|好!|2天就到",
    "1. 打开电源。|2.按下开关。|优点：1.便宜2.干净。|一.总则。|3。房间小",
    "然后...就没了……真的。|算了。。。|“我……”|他停住了……|  走吧……！|好",
    "太好了！😄👍🏽|下次再来！~|据记载。[12]|此后不详。 ”|完",
    "谁的责任？——浅谈R.施特劳斯。|He went . . . and left.",
    "？？什么意思",
    "Dr. Li met Mr. J. K. Smith in the U.S. Army at 3 p.m. on Jan. 5.| Did he?| No.| Yes.",
    'See Fig. 2, e.g. No. 5 by Wang et al. (2020).| "Go!" he said.| "Why?"| I don\'t.| OK',
    "Apple Inc.发布了iPhone 15.| It costs $799.99.| 见example.org.|然后呢",
]


@pytest.mark.parametrize("example", EXAMPLES)
def test_examples(example):
    assert sentences(example.replace("|", "")) == [part.strip() for part in example.split("|")]


def test_text_without_sentences():
    assert sentences("") == sentences(" \n\u3000") == []
    with pytest.raises(InputTypeError, match="NoneType"):
        sentences(None)


def test_nothing_but_whitespace_is_lost_and_lines_are_independent():
    rng = random.Random(0)
    pieces = [*"好的一1aB。！?.…“”\"'（）《》[]，： \n😄\0\ud800", "Mr", "no"]
    for _ in range(5000):
        text = "".join(rng.choices(pieces, k=rng.randrange(16)))
        found = sentences(text)
        assert "".join("".join(found).split()) == "".join(text.split())
        assert all(sentence and sentence == sentence.strip() for sentence in found)
        assert found == [sentence for line in text.split("\n") for sentence in sentences(line)]


@pytest.mark.parametrize("piece", ["。", "（", "a.", "1.", ". ", " ", ".[1", "。 "])
def test_long_runs_take_linear_time(piece):
    assert "".join(sentences(f"好{piece * 300_000}好")).count("好") == 2
