"""Each test changes jieba for good, so it runs in a process of its own."""


def test_code_that_was_imported_before(run_python):
    run_python("""
        import jieba, jieba.analyse, jieba.posseg
        from jieba import add_word, cut
        from hmmfast.compat import jieba as fast

        text = "李小福是创新办主任，也是云鲸计算方面的专家。他来到了网易杭研大厦研究云鲸计算。"

        def results():
            return (
                jieba.lcut(text),
                list(cut(text)),
                list(jieba.tokenize(text, "search")),
                [tuple(pair) for pair in jieba.posseg.cut(text)],
                jieba.analyse.extract_tags(text, withWeight=True),
                jieba.analyse.extract_tags(text, allowPOS=["nz", "n"], withWeight=True),
                jieba.analyse.textrank(text, withWeight=True),
                jieba.dt.total,
            )

        jieba.add_word("云鲸计算", tag="nz")
        jieba.del_word("杭研")
        results()  # moves the tag into posseg's table
        jieba.add_word("创新办", 3, "nt")
        own, viterbi = jieba.Tokenizer.cut, jieba.posseg.viterbi
        expected = results()

        for _ in range(2):
            fast.install()
            fast.install()
            jieba.posseg.viterbi = None
            assert results() == expected
            assert fast.lcut(text) == expected[0]
            assert jieba.dt.cutter() is fast.dt.cutter()
            jieba.posseg.viterbi = viterbi

            add_word("网易杭研", 50, "nt")
            fast.add_word("主任", tag="job")
            expected = results()
            assert ("网易杭研", "nt") in expected[3] and ("主任", "job") in expected[3]
            fast.uninstall()
            assert jieba.Tokenizer.cut is own and type(jieba.dt.FREQ) is dict
            assert results() == expected
    """)


def test_code_that_is_imported_after(run_python, tmp_path):
    dictionary = tmp_path / "small.txt"
    dictionary.write_text("他来 50 a\n到了 40 b\n", "utf-8")
    run_python(
        """
        import re, sys
        import jieba
        from hmmfast.compat import jieba as fast

        early = jieba.Tokenizer(sys.argv[1])
        early.tmp_dir = sys.argv[2]
        early.add_word("来到了吗", 900)
        fast.add_word("杭研大厦", tag="ns")
        fast.install()

        assert fast.analyse.extract_tags("网易杭研大厦", allowPOS=["ns"]) == ["杭研大厦"]
        assert early.lcut_batch(["来到了吗他来"], HMM=False) == [["来到了吗", "他来"]]
        late = jieba.posseg.POSTokenizer(jieba.Tokenizer(sys.argv[1]))
        late.tokenizer.tmp_dir = sys.argv[2]
        late.add_word("好吗", 9, "c")
        expected = [("他来", "a"), ("好吗", "c")]
        assert [tuple(pair) for pair in late.cut("他来好吗")] == expected
        assert isinstance(late.lcut("他")[0], jieba.posseg.pair)

        jieba.add_word("San Jose")
        jieba.re_han_default = re.compile("(.+)")
        assert jieba.lcut("在San Jose") == ["在", "San Jose"]

        fast.uninstall()
        assert [tuple(pair) for pair in late.cut("他来好吗")] == expected
        assert early.lcut("来到了吗他来", HMM=False) == ["来到了吗", "他来"]
        assert len(fast.lcut("在San Jose")) == 4
        """,
        dictionary,
        tmp_path,
    )
