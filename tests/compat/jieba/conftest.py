import subprocess
import sys
import textwrap

import pytest


@pytest.fixture(scope="package", autouse=True)
def private_cache(tmp_path_factory):
    pytest.importorskip("jieba").setLogLevel("ERROR")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def ours():
    """The drop-in, whose default tokenizer is put back afterwards."""
    from hmmfast.compat import jieba

    yield jieba
    jieba.disable_parallel()
    lexicon = jieba.dt._lexicon
    lexicon.tags.clear()
    lexicon.splits.clear()
    lexicon.switch(None)


@pytest.fixture
def peer(monkeypatch):
    """jieba itself, with the set that `del_word` leaks into put back afterwards."""
    import jieba.posseg

    monkeypatch.setattr(jieba.finalseg, "Force_Split_Words", set())
    return jieba


@pytest.fixture
def their_tagger(peer):
    """A POSTokenizer on a new Tokenizer, both copied because loading takes seconds."""
    peer.initialize()
    tagger = peer.posseg.POSTokenizer.__new__(peer.posseg.POSTokenizer)
    tagger.tokenizer = peer.Tokenizer()
    tagger.word_tag_tab = dict(peer.posseg.dt.word_tag_tab)
    vars(tagger.tokenizer).update(FREQ=dict(peer.dt.FREQ), total=peer.dt.total, initialized=True)
    return tagger


@pytest.fixture
def our_tagger(ours):
    return ours.posseg.POSTokenizer()


@pytest.fixture
def run_python():
    """Run a script in a new process, and return what it prints."""

    def run(script, *arguments):
        command = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
