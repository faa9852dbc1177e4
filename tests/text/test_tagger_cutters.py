"""Tagging raw text: models of characters, the user's tags, and entities as spans."""

import pytest

from hmmfast import InputError, Segmenter, Tagger
from hmmfast.text.cutting._cutter import WhitespaceCutter


def train(*lines):
    return Tagger.train([token.split("/") for token in line.split()] for line in lines)


def tagged(tagger, text, *arguments, words_from=None, **options):
    cutter = tagger.cutter(words_from or WhitespaceCutter(), *arguments, **options)
    return " ".join(f"{text[start:end]}/{tag}" for start, end, tag in cutter.tagged_spans(text))


CHARACTERS = "王/B-PER 明/I-PER 在/O 北/B-LOC 京/I-LOC 住/O"
WORDS = "王明/B-PER 在/O 北京/B-ORG 大学/I-ORG 读书/O"


def test_a_model_of_characters_is_fed_characters():
    tagger, words_from = train(CHARACTERS), Segmenter.load("zh").cutter()
    assert tagged(tagger, "王明在北京住", words_from=words_from) == CHARACTERS
    assert tagged(tagger, "王明 在北京", entities=True) == "王明/PER 北京/LOC"
    assert tagged(train("a/B b/I"), "ab ab") == "a/B b/I a/B b/I"


def test_latin_words_stay_whole_if_the_corpus_of_characters_has_them_so():
    tagger = train(CHARACTERS + " NBA/B-ORG 2008/O 年/O")
    assert tagged(tagger, "北京NBA 2008年") == "北/B-LOC 京/I-LOC NBA/B-ORG 2008/O 年/O"


def test_a_model_of_words_is_fed_words():
    assert tagged(train(WORDS), "王明 在 北京 大学 读书") == WORDS


def test_a_listed_word_gets_its_tag_whether_or_not_the_model_has_it():
    tagger = train("我/r 吃/v 苹果/n")
    assert tagged(tagger, "我 吃 苹果 蓝莓酥", {"苹果": "v", "蓝莓酥": "food"}) == (
        "我/r 吃/v 苹果/v 蓝莓酥/food"
    )
    assert tagged(train(CHARACTERS), "蓝莓", {"蓝莓": "food"}) == "蓝莓/food"


@pytest.mark.parametrize("tag", ["ORG", "org", "nt", "B-ORG"])
def test_a_listed_type_makes_an_entity(tag):
    word_tags = {"读书": tag, "王明": "n", "北京": tag}
    found = tagged(train(WORDS), "王明 在 北京 大学 读书", word_tags, entities=True)
    assert found == "王明/PER 北京 大学/ORG 读书/ORG"


def test_parts_of_speech_that_name_things_are_entities():
    tagger = train("江/nr 泽民/nr 到/v 北京/ns 上海/ns")
    assert tagged(tagger, "江 泽民 到 北京 上海", entities=True) == "江 泽民/PER 北京/LOC 上海/LOC"
    with pytest.raises(InputError, match="span tags"):
        tagged(train("我/r 吃/v"), "我", entities=True)


def test_too_many_tags_of_the_user_are_refused():
    with pytest.raises(InputError, match="limit"):
        tagged(train(WORDS), "", {str(i): str(i) for i in range(40_000)})
