import pickle
import subprocess
import sys
from importlib.metadata import entry_points

import pytest

import hmmfast

pytestmark = pytest.mark.full

TEXT = " 他住在San Jose  附近。\r\n云鲸扫地机\u3000很好 "


@pytest.fixture
def pipeline():
    spacy = pytest.importorskip("spacy")
    import hmmfast.compat.spacy  # noqa: F401  It registers, even where hmmfast isn't installed.

    def pipeline(**settings):
        tokenizer = {"@tokenizers": "hmmfast.Tokenizer.v1", **settings}
        return spacy.blank("zh", config={"nlp": {"tokenizer": tokenizer}})

    return pipeline


def words(doc):
    return [token.text for token in doc if not token.is_space]


@pytest.mark.parametrize("text", [TEXT, "", " ", "\n\n", "小明是中国人", "a b  c \n"])
def test_a_doc_keeps_its_text(pipeline, text):
    doc = pipeline()(text)
    assert (doc.text, words(doc)) == (text, hmmfast.cut(text))


def test_whitespace_is_as_in_spacys_own_tokenizer(pipeline):
    import spacy

    text = "  one two  three \n four "
    ours, theirs = ([t.text_with_ws for t in nlp(text)] for nlp in (pipeline(), spacy.blank("en")))
    assert ours == theirs


def test_a_saved_pipeline_needs_none_of_the_files_it_was_made_from(pipeline, tmp_path):
    import spacy

    model, listed = tmp_path / "mine.hmm", tmp_path / "words.txt"
    hmmfast.Segmenter.train([["他", "住在", "附近"]]).save(model)
    listed.write_text("云鲸扫地机 9 nz\n", encoding="utf-8")
    nlp = pipeline(model=str(model), user_dict=str(listed), user_words=["San Jose"])
    nlp.to_disk(tmp_path / "pipeline")
    model.unlink(), listed.unlink()
    expected = words(nlp(TEXT))
    assert {"云鲸扫地机", "San Jose"} <= set(expected)
    for twin in (
        spacy.load(tmp_path / "pipeline"),
        pipeline().from_bytes(nlp.to_bytes()),
        pickle.loads(pickle.dumps(nlp)),
    ):
        assert words(twin(TEXT)) == expected
    assert [words(doc) for doc in nlp.pipe([TEXT] * 4, n_process=2)] == [expected] * 4


def test_spacy_scores_the_tokens(pipeline):
    from spacy.training import Example

    nlp = pipeline()
    gold = {"words": ["他", "在", "北京"], "spaces": [False] * 3}
    example = Example.from_dict(nlp.make_doc("他在北京"), gold)
    assert nlp.evaluate([example])["token_f"] == 1


def test_spacy_finds_it_without_an_import(pipeline):
    if not entry_points(group="spacy_tokenizers", name="hmmfast.Tokenizer.v1"):
        pytest.skip("hmmfast is not installed")
    config = {"nlp": {"tokenizer": {"@tokenizers": "hmmfast.Tokenizer.v1"}}}
    script = f"import spacy; print(len(spacy.blank('zh', config={config})('\\u5317\\u4eac')))"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"1"
