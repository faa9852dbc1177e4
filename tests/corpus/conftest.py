import pytest

import hmmfast
from hmmfast.corpus.io import blocks


@pytest.fixture(scope="session")
def segmenter():
    return hmmfast.Segmenter.load("zh")


@pytest.fixture(scope="session")
def tagger():
    return hmmfast.Tagger.load("zh")


@pytest.fixture
def small_blocks(monkeypatch):
    """Blocks that end inside characters and lines, so that short files need many."""
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 101)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
