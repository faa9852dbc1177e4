"""Whatever happens to the cache changes nothing but the start-up time."""

import os
import subprocess
import sys
from array import array

import pytest

from hmmfast._support import model_file
from hmmfast.compat.jieba import Tokenizer, _cache


@pytest.fixture
def dictionary(tmp_path):
    path = tmp_path / "dictionary.txt"
    path.write_text(f"他来 50\n到了 40\n{tmp_path.name} 1\n", "utf-8")
    return path


def cut(dictionary, folder):
    tokenizer = Tokenizer(dictionary)
    tokenizer.tmp_dir = str(folder)
    return "/".join(tokenizer.cut("他来到了", HMM=False))


def out_of_range(data, name):
    stored = model_file.unpack(data, name)
    arrays = {"nodes": "I", "codes": "I", "counts": "q", "tags": "i"}
    arrays = {key: stored.array(key, element) for key, element in arrays.items()}
    short = {"counts": array("q", [0]), "tags": array("i", [-1])}
    return model_file.pack(name, stored.settings, arrays | short)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data, name: b"",
        lambda data, name: data[:-9],
        lambda data, name: data[:-500] + bytes([data[-500] ^ 1]) + data[-499:],
        lambda data, name: model_file.pack("jieba-dictionary-of-another", {}, {}),
        out_of_range,
    ],
)
def test_a_damaged_file_is_replaced(damage, dictionary, tmp_path):
    cut(dictionary, tmp_path / "cache")
    (path,) = (tmp_path / "cache").iterdir()
    intact = path.read_bytes()
    path.write_bytes(damage(intact, path.stem))
    assert cut(dictionary, tmp_path / "cache") == "他来/到了"
    assert path.read_bytes() == intact


def test_a_folder_that_cannot_be_made(dictionary):
    assert cut(dictionary, dictionary / "cache") == "他来/到了"


def test_a_user_without_a_home(dictionary, monkeypatch):
    def no_home(_):
        raise RuntimeError("could not determine the home directory")

    monkeypatch.setattr(_cache, "user_cache_path", no_home)
    assert cut(dictionary, "") == "他来/到了"


def test_the_key_is_the_content_and_old_files_go(dictionary, tmp_path, monkeypatch):
    monkeypatch.setattr(_cache, "MAX_CACHE_BYTES", 1)
    assert cut(dictionary, tmp_path) == "他来/到了"
    dictionary.write_text("来到 90\n", "utf-8")
    os.utime(dictionary, (0, 0))
    assert cut(dictionary, tmp_path) == "他/来到/了"
    assert len(list(tmp_path.glob("*.hmm"))) == 1


def test_processes_that_start_together(dictionary, tmp_path):
    command = [sys.executable, "-m", "hmmfast.compat.jieba", "-n", "-D", dictionary, dictionary]
    env = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    processes = [subprocess.Popen(command, env=env, stdout=subprocess.PIPE) for _ in range(4)]
    (output,) = {process.communicate()[0] for process in processes}
    assert output.decode().startswith("他来 /   / 50")


def test_a_warm_start_imports_neither_numpy_nor_jieba(run_python):
    script = """
        import sys
        from hmmfast.compat import jieba
        jieba.lcut("杭研")
        print("numpy" in sys.modules, "jieba" in sys.modules)
    """
    run_python(script)
    assert run_python(script) == "False False\n"


def test_without_jieba_the_error_names_the_extra(run_python):
    script = """
        import sys
        sys.modules["jieba"] = None
        from hmmfast.compat import jieba
        try:
            jieba.lcut("杭研")
        except ImportError as error:
            print(error)
    """
    assert "[jieba]" in run_python(script)
