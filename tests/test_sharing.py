"""One model under abuse: many threads, other processes, many calls, and input past the limits."""

import multiprocessing
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest

import hmmfast

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's memory figures")

LINES = [f"第{n}批货物昨天运到了San Jose，" * (1 + n % 200) for n in range(0, 2000, 13)]
ROLLS = list(np.random.default_rng(0).integers(0, 3, (40, 3000)))


@cache
def models():
    return (
        hmmfast.Segmenter.load("zh").with_words(["San Jose"]),
        hmmfast.Tagger.load("zh"),
        hmmfast.HMM.from_unlabelled(ROLLS[:2], n_states=5, restarts=1, max_iterations=3),
    )


def use(shared):
    segmenter, tagger, hmm = shared
    sentences = segmenter.cut_batch(LINES, threads=2)
    assert sentences == [segmenter.cut(line) for line in LINES]
    return (
        sentences,
        tagger.tag_batch(sentences, threads=2),
        [tagger.tag(words) for words in sentences[:20]],
        [path.tolist() for path in hmm.decode_batch(ROLLS, threads=2).path],
        hmm.posteriors(ROLLS[0]).probabilities.tobytes(),
    )


def use_inherited():
    return use(models())


def test_eight_threads_share_each_model():
    expected = use(models())
    with ThreadPoolExecutor(8) as pool:
        assert all(result == expected for result in pool.map(use, [models()] * 16))


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", [pytest.param("fork", marks=pytest.mark.posix), "spawn"])
def test_models_work_in_a_child_process(method, monkeypatch, request):
    # A spawned child imports this file by the name that pytest gave it.
    monkeypatch.syspath_prepend(request.config.rootpath / "tests")
    from test_sharing import models, use, use_inherited

    expected = use(models())
    with multiprocessing.get_context(method).Pool(1) as pool:
        result = pool.apply(use_inherited) if method == "fork" else pool.apply(use, [models()])
    assert result == expected


def run_python(code, folder):
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@linux_only
@pytest.mark.parametrize("n_calls", [200_000, pytest.param(10_000_000, marks=pytest.mark.full)])
@pytest.mark.parametrize(
    "call",
    [
        "segmenter.cut('他住在San Jose附近')",
        "tagger.tag(['The', 'zorb', 'ran'])",
        "hmmfast.viterbi(start, trans, emit)",
        "hmm.decode([0, 1, 1])",
    ],
)
def test_memory_is_flat_over_many_calls(call, n_calls, tmp_path):
    code = f"""
        import hmmfast, numpy as np

        segmenter, tagger = hmmfast.Segmenter.load("zh"), hmmfast.Tagger.load("en")
        start, trans, emit = np.zeros(3), np.zeros((3, 3)), np.zeros((5, 3))
        hmm = hmmfast.HMM.from_labelled([[(0, "a"), (1, "b")]])

        def pages_after(n_calls):
            for _ in range(n_calls):
                {call}
            return int(open("/proc/self/statm").read().split()[1])

        print(-pages_after(10_000) + pages_after({n_calls}))
    """
    assert int(run_python(code, tmp_path)) < 256  # a leak of 8 bytes a call would be 390 pages


@linux_only
@pytest.mark.parametrize(
    "call",
    [
        "hmmfast.cut('a' * (2**30 + 1))",
        "hmmfast.viterbi(flat(10**6), flat(10**6, 10**6), flat(1, 10**6))",
        "hmmfast.HMM.from_unlabelled([[0, 1]], n_states=10**6)",
        "hmmfast.Segmenter.load(sparse_file(5 << 30))",
        "corpus.convert_files(sparse_file(5 << 30), 'out', corpus.Job(None))",
    ],
    ids=["text length", "states", "trained states", "model size", "line length"],
)
def test_input_past_a_limit_is_refused_under_a_memory_cap(call, tmp_path):
    code = f"""
        import resource, hmmfast, numpy as np
        from hmmfast import corpus

        def flat(*shape):
            return np.broadcast_to(0.0, shape)

        def sparse_file(size):
            open("huge", "wb").truncate(size)
            return "huge"

        in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, [in_use + (3 << 29)] * 2)
        try:
            {call}
        except hmmfast.InputError as error:
            print(error)
    """
    assert "limit" in run_python(code, tmp_path)
