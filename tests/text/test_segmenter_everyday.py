"""The bundled model on everyday text: its rules, and words that a reader expects whole."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmmfast import Segmenter

ZH = Segmenter.load("zh")


@pytest.mark.parametrize(
    "expected",
    [
        "房间 很 脏 , 服务 很 差 .",
        "晕 ！ 太 慢 了",
        "好 开心 [ 嘻嘻 ]",
        "\u200b 用 支付宝 付款",
        "\ufeff 区块链 技术",
        "太 给力 了",
        "买 个 充电器",
        "选择 躺平",
        "任正非 说",
        "每 个 人 都 有 个人 信息",
        "性价比 较 高",
        "治安 管理 处罚法",
        "毕业 于 清华",
        "用 .NET 和 .NETCore 开发",
        "共 一千二百三十四 人",
        "会 C++ 和 C#",
        "# NBA # 开赛",
        "气温 -8 度",
        "下降 -2.5% 。",
        "3 - 8 岁",
        "3 岁 - 8 岁",
        "10% - 20%",
        "10mg - 20mg",
        "歼 - 20 战斗机",
        "时速 80km/h",
        "血糖 6.1mmol/L",
        "TCP / IP 协议",
        "水 是 H₂O",
        "面积 30m²",
        "然后 ... 就",
        "然后 …… 就 —— 走 了",
        "在 2031-04-09 发布",
        "在 2031/4/9 发布",
        "在 ２０３１－０４－０９ 发布",
        "加 1/2 勺",
        "电话 010-12345678",
        "总额 二点三五万亿 元",
        "身高 一点八 米",
        "三点 五十分",
        "放 一点 五花肉",
        "二○○一年 发布",
        "第一千零六十 条",
        "作者 瑪麗·雪萊",
        "导演 詹姆斯·卡梅隆 说",
        "作者 马克・吐温",
        "· 第一 章",
        "谢谢 @lily_07",
        "你好 &nbsp; 世界",
        "hello &amp; world",
        "收购 AT&T",
        "① 准备 ② 开始",
        "这个 ⽅案 能 提⾼ ⼯作 效率",
        "⼈⺠ 的 ⻓城",
        "\uf9e4论 研究",
    ],
)
def test_everyday_text(expected):
    assert ZH.cut(expected.replace(" ", "")) == expected.split()


@given(
    st.lists(st.sampled_from([*"我们在北京的手机很好用", *",.!?;[]()，。！“”、~*/\u200b\xad★①"]))
)
def test_punctuation_never_joins_a_word(chars):
    for word in ZH.cut("".join(chars)):
        assert len({unicodedata.category(char) == "Lo" for char in word}) == 1


@given(st.text("玛丽雪莱北京·, a", max_size=8))
def test_a_middle_dot_joins_both_neighbours_or_neither(text):
    for segmenter in ZH, ZH.with_words(["玛丽", "雪莱"]):
        for words in segmenter.cut(text), *(cut.words for cut in segmenter.nbest(text, 20)):
            assert all(word.strip("·") in ("", word) for word in words)
