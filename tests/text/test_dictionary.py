import gzip

import pytest

from hmmfast import InputError, Segmenter
from hmmfast.text.cutting.word_lists import read_dictionary

WORDS = ["云鲸", "San Jose", "iPhone 15", "1,250"]


@pytest.mark.parametrize(
    "text",
    [
        "云鲸\nSan Jose\niPhone 15\n1,250\n",
        "\ufeff云鲸\r\n\r\n  San Jose  \r\niPhone 15\r\n \r\n1,250",
        "云鲸\rSan Jose\riPhone 15\r1,250\r",
        "云鲸\t900\tFOOD\nSan Jose\t3\niPhone 15\t\n1,250\tm\n",
        "云鲸 900 FOOD\nSan Jose 3 ns\niPhone 15 20\n1,250 m\n没有 0\n",
        "云鲸 nz\nSan Jose ns\niPhone 15 1 nz\n1,250\n",
        "云鲸\u3000900\nSan\xa0Jose\xa03\niPhone 15 7\n1,250 2\n",
        "云鲸,900,nz\nSan Jose;3\niPhone 15\t\n1,250\n",
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, text):
    path = tmp_path / "words.txt"
    path.write_bytes(text.encode())
    assert read_dictionary(path) == WORDS


def test_a_dictionary_may_be_compressed_and_in_another_encoding(tmp_path):
    path = tmp_path / "words.txt.gz"
    path.write_bytes(gzip.compress("abc\n云鲸 9\n".encode("gbk")))
    assert Segmenter.load("zh").with_dictionary(path, "gbk").user_words == ("abc", "云鲸")
    with pytest.raises(InputError, match=r"words\.txt\.gz, line 2: .*--encoding"):
        read_dictionary(path)


@pytest.mark.parametrize(
    ("text", "message"), [("iPhone 15\n", "put a tab"), ("好\n" + "长" * 2000, "line 2 is over")]
)
def test_an_unclear_list_is_refused(tmp_path, text, message):
    path = tmp_path / "words.txt"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_dictionary(path)
