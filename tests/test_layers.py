"""Imports and cimports point down only, and never in a circle."""

import graphlib
import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "hmmfast"
# From the bottom up. "" is the package itself, whose names come from the layers below it.
LAYERS = [
    *("errors", "_native", "_support", "_kernels", "arrays", "reference", "models", "text"),
    *("", "compat", "corpus", "cli", "__main__"),
]
SOURCES = sorted(
    p for p in PACKAGE.rglob("*") if p.suffix in {".py", ".pyi", ".pyx", ".pxd", ".pxi"}
)
STATEMENT = re.compile(
    r"^[ \t]*(?:from +(?P<base>[\w.]+) +)?c?import +(?P<names>\([^)]*\)|[\w., *]+)"
    r"|import_module\(f?[\"'](?P<dynamic>[\w.]*\w)",
    re.MULTILINE,
)


def imported(source, package):
    """The dotted names that `source` imports from hmmfast, each as a list without that prefix."""
    for match in STATEMENT.finditer(source):
        listed = re.sub(r"#.*", "", match["names"] or match["dynamic"]).strip("()")
        base = match["base"] or ""
        if dots := len(base) - len(base.lstrip(".")):
            base = ".".join([*package[: len(package) - dots + 1], base[dots:]])
        for name in filter(str.strip, listed.split(",")):
            parts = [*filter(None, base.split(".")), *name.split()[0].split(".")]
            if parts[0] == "hmmfast":
                yield parts[1:]


def layer(parts):
    return parts[0] if parts and parts[0] in LAYERS else ""


def every_import():
    for path in SOURCES:
        module = path.relative_to(PACKAGE).with_suffix("").parts
        for parts in imported(path.read_text(encoding="utf-8"), ["hmmfast", *module[:-1]]):
            yield module, parts


def breaches(is_breach):
    return [f"{'/'.join(m)} imports {'.'.join(i)}" for m, i in every_import() if is_breach(m, i)]


def test_every_module_is_in_a_layer():
    tops = {path.relative_to(PACKAGE).with_suffix("").parts[0] for path in SOURCES}
    assert tops <= {*LAYERS, "__init__"}


def test_imports_point_down():
    assert not breaches(
        lambda module, parts: (
            parts != ["__version__"] and LAYERS.index(layer(parts)) > LAYERS.index(layer(module))
        )
    )


def test_no_imports_form_a_circle():
    """Even one inside a function or for the type checker: a reader has to follow those too."""

    def name(parts):
        return ".".join(["hmmfast", *parts]).removesuffix(".__init__")

    needs = {name(path.relative_to(PACKAGE).with_suffix("").parts): set() for path in SOURCES}
    for module, parts in every_import():
        while name(parts) not in needs:
            parts = parts[:-1]
        # The package itself imports nothing until one of its names is used.
        needs[name(module)] |= {name(parts)} - {name(module), "hmmfast"}
    graphlib.TopologicalSorter(needs).prepare()  # Its error lists the circle.


def test_only_the_native_layer_knows_the_compiler_and_the_system():
    specific = re.compile(
        r"__builtin_|__attribute__|__asm__|\bsys\.platform|\bos\.name\b|\bst_ctime|\bSIGPIPE"
        r"|sched_getaffinity|\bc?import (fcntl|msvcrt|resource|posix\b)|from posix[. ]"
    )
    outside = [path for path in SOURCES if path.parent.name != "_native"]
    assert not [path for path in outside if specific.search(path.read_text(encoding="utf-8"))]


def test_drop_ins_know_nothing_of_each_other():
    def peer(parts):
        match = re.match(r"compat\._?(jieba|hmmlearn|nltk|librosa)", ".".join(parts))
        return match and match[1]

    assert not breaches(
        lambda module, parts: module[0] == "compat" and peer(parts) not in (None, peer(module))
    )


def test_the_corpus_layer_leaves_the_recursions_alone():
    assert not breaches(lambda module, parts: module[0] == "corpus" and layer(parts) == "_kernels")


def test_the_command_line_uses_public_names_only():
    assert not breaches(
        lambda module, parts: (
            module[0] == "cli"
            and parts[:2] != ["_native", "system"]
            and any(re.match(r"_[^_]", part) for part in parts)
        )
    )


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import os, hmmfast.cli as cli", [["cli"]]),
        ("    from hmmfast import cli, text", [["cli"], ["text"]]),
        ("from hmmfast.text cimport (\n  a,  # why\n  b,\n)", [["text", "a"], ["text", "b"]]),
        ("cimport hmmfast.text.cutting._trie", [["text", "cutting", "_trie"]]),
        ("from ..cli import main\nfrom . import hmm", [["cli", "main"], ["models", "hmm"]]),
        ('import_module("hmmfast.corpus")', [["corpus"]]),
        (">>> import hmmfast", []),
    ],
)
def test_every_form_of_import_is_seen(source, expected):
    assert list(imported(source, ["hmmfast", "models"])) == expected
