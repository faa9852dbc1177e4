"""Users' word lists."""

from contextlib import suppress

from hmmfast import HmmfastError
from hmmfast.text.cutting.word_lists import checked_words, read_word_list

from ._tools import bundled, text_target, written


@text_target(
    "\ufeff小明是\t中国人\r\n见https://example.org/a?b=1。👨‍👩‍👧\n",
    "云鲸 900 n\nSan Jose\t3\n中国,5\n",
    'word,count\n"云鲸",9\n      3 小米\n[San Jose] nsf\n蓝莓酥 lan mei su 0\n- 好：1e3 # 注\n',
    "# Rime\n---\nname: a\n...\n好\thao\t3\n",
)
def dictionary(data, folder):
    with suppress(HmmfastError):
        listed = read_word_list(written(data, folder))
        assert len(listed.words) + len(listed.left_out) == len(listed.entries)
        assert all(word and word == word.strip() for word, _, _ in listed.entries)
        assert all(tag.split() == [tag] for tag in listed.tags.values())
        bundled().with_words(checked_words(listed.words)).cut("".join(listed.words))
