"""The examples in the READMEs and docs/ run, and their links lead somewhere.

A page's ```python blocks run top to bottom in one new process, in an empty folder; those with
`>>>` run as doctests. `<!-- full -->` on the line before a block keeps it out of the default run.
"""

import doctest
import os
import re
import subprocess
import sys
import types
from pathlib import Path
from urllib.parse import unquote

import pytest

import hmmfast

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/**/*.md")])
BLOCK = re.compile(
    r"^(?P<full> *<!-- full -->\n)?(?P<indent> *)```(?:python|pycon)\n(?P<code>.*?)^(?P=indent)```",
    re.MULTILINE | re.DOTALL,
)


def blocks(page):
    """The line, the code and the `full` mark of each example."""
    text = page.read_text(encoding="utf-8")
    for match in BLOCK.finditer(text):
        code = re.sub(f"(?m)^{match['indent']}", "", match["code"])
        yield text.count("\n", 0, match.start("code")), code, bool(match["full"])


def run_examples(page, with_full):
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    # A main module of their own, so that the examples' functions can be pickled.
    sys.modules["__main__"] = main = types.ModuleType("__main__")
    names = vars(main)
    for line, code, is_full in blocks(page):
        if is_full and not with_full:
            continue
        if re.search(r"(?m)^>>> ", code):
            examples = doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), line)
            examples.globs = names
            runner.run(examples, clear_globs=False)
        else:
            exec(compile("\n" * line + code, str(page), "exec"), names)
    return runner.failures


def run_in_new_process(page, folder, with_full=False):
    """Examples patch peers and add words, which must not reach other tests."""
    package_home = Path(hmmfast.__file__).parents[1]
    return subprocess.run(
        [sys.executable, "-X", "utf8", __file__, page, *["full"] * with_full],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": str(package_home)},
        capture_output=True,
        encoding="utf-8",
    )


def pages_with_examples():
    for page in PAGES:
        marks = {is_full for _, _, is_full in blocks(page)}
        if False in marks:
            yield pytest.param(page, False, id=page.name)
        if True in marks:
            yield pytest.param(page, True, id=f"{page.name}-full", marks=pytest.mark.full)


@pytest.mark.parametrize(("page", "with_full"), list(pages_with_examples()))
def test_examples_run(page, with_full, tmp_path):
    done = run_in_new_process(page, tmp_path, with_full)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("```python\nx = 1\n```\n- item\n  ```python\n  >>> x\n  1\n  ```\n", True),
        ("```python\n>>> 1 + 1\n3\n```\n", False),
        ("```python\n1 / 0\n```\n", False),
        ("<!-- full -->\n```python\n1 / 0\n```\n", True),
    ],
)
def test_a_wrong_example_is_noticed(text, passes, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(text, encoding="utf-8")
    assert (run_in_new_process(page, tmp_path).returncode == 0) == passes


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / unquote(target)).exists()] == []


if __name__ == "__main__":
    sys.path[0] = ""  # As at Python's prompt: the current folder, and not that of the tests.
    sys.exit(run_examples(Path(sys.argv[1]), with_full="full" in sys.argv[2:]) > 0)
