import random
from array import array

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmfast.errors import InputError, InputTypeError, ModelFileError
from hmmfast.text.cutting._trie import Trie

WORDS = st.text(st.sampled_from("ab 中国\0\ud800𩽾\U0010ffff"), min_size=1, max_size=5)


def prefix_table(words):
    table = {word[:end]: -1 for word in words for end in range(1, len(word))}
    return table | {word: index for index, word in enumerate(words)}


@settings(deadline=None, derandomize=True, max_examples=40)
@given(st.lists(WORDS, max_size=30), st.lists(WORDS, max_size=10))
def test_a_trie_and_its_stored_copy_hold_exactly_their_words(words, others):
    expected = prefix_table(words)
    built = Trie(words)
    for trie in built, Trie.from_arrays(*built.to_arrays(), len(words)):
        assert trie.prefixes() == expected
        for word in [*expected, *others, ""]:
            assert trie.get(word) == expected.get(word)


def test_many_words_pack_tightly():
    rng = random.Random(0)
    alphabet = [chr(0x4E00 + i) for i in range(3000)]
    chars = "".join(rng.choices(alphabet, [1 / (i + 5) for i in range(3000)], k=60_000))
    words = [chars[i : i + 1 + i % 4] for i in range(0, len(chars), 3)]
    trie, expected = Trie(words), prefix_table(words)
    assert trie.prefixes() == expected
    assert trie.to_arrays()[0].nbytes < 2 * 16 * len(expected)


def test_given_values_and_repeated_words():
    trie = Trie(["中国", "中", "中国"], [7, 0, 9])
    assert trie.prefixes() == {"中": 0, "中国": 9}


def test_bad_words_and_values_are_refused():
    with pytest.raises(InputError, match="empty"):
        Trie(["a", ""])
    with pytest.raises(InputTypeError, match="bytes"):
        Trie([b"a"])
    with pytest.raises(InputError, match="negative"):
        Trie(["a"], [-1])


def test_stored_arrays_are_checked():
    nodes, codes = Trie(["ab", "c"]).to_arrays()
    with pytest.raises(ModelFileError, match="out of range"):
        Trie.from_arrays(nodes, codes, 1)
    with pytest.raises(ModelFileError, match="sizes"):
        Trie.from_arrays(nodes[:4], codes, 2)
    assert Trie.from_arrays(nodes, codes[: ord("c")], 2).prefixes() == {"a": -1, "ab": 0}
    orphan = array("I", nodes)
    orphan[-3] = len(nodes)  # the last node's parent
    with pytest.raises(ModelFileError, match="wrong parent"):
        Trie.from_arrays(memoryview(orphan), codes, 2)
    wild = array("I", nodes)
    wild[4] = 2**31  # the root's base
    assert Trie.from_arrays(memoryview(wild), codes, 2).get("ab") is None
