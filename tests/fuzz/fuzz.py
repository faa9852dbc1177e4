"""Fuzz one parser with atheris (the `fuzz` extra), best on the checked build:

    .ci/checked python tests/fuzz/fuzz.py TARGET SECONDS
    python tests/fuzz/fuzz.py TARGET CRASH_FILE

The targets are in targets/. A failing input is saved as hmmfast-crash-* in the temporary folder.
Coverage guides the Python code only; the sanitizers watch the compiled code.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["hmmfast"], enable_loader_override=False):
    import targets

    import hmmfast.compat.jieba.posseg  # noqa: F401  The targets would import it too late.


def main(name, seconds_or_file):
    target, unraisable = targets.TARGETS[name], []
    sys.unraisablehook = unraisable.append  # A failed bounds check in a noexcept function.
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as corpus:

        def run(data):
            target.run(data, folder)
            assert not unraisable, unraisable[0].exc_value

        if not seconds_or_file.isdecimal():
            return run(Path(seconds_or_file).read_bytes())
        for index, seed in enumerate(target.seeds):
            Path(corpus, str(index)).write_bytes(seed)
        options = [
            f"-max_total_time={seconds_or_file}",
            f"-max_len={512 if target.is_text else 49}",
            f"-artifact_prefix={tempfile.gettempdir()}/hmmfast-",
            "-len_control=0",
            "-detect_leaks=0",
            "-verbosity=0",
            "-print_final_stats=1",
        ]
        atheris.Setup([sys.argv[0], corpus, *options], run)
        atheris.Fuzz()


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in targets.TARGETS:
        sys.exit(f"{__doc__}\nTargets: {' '.join(targets.TARGETS)}")
    main(*sys.argv[1:])
