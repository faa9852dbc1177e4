from math import exp
from xml.etree import ElementTree

import numpy as np
import pytest
from pytest import approx
from wcwidth import wcswidth

from hmmfast import HMM, InputError

AWKWARD = ["中", "<script>", "$x^$", "\x1b[2J", "\n", " ", "\u202eab", "\ud800"]


def explain(symbols, states=("甲", "<b>&")):
    emission = [[1 / len(symbols)] * len(symbols)] * 2
    return HMM([0.9, 0.1], [[0.1, 0.9], [0.9, 0.1]], emission, states, symbols).explain(symbols)


def test_the_cells_of_the_three_boxes(boxes):
    explanation = boxes.explain(iter(["red", "white", "red"]))
    assert np.exp(explanation.scores[1]) == approx([0.035, 0.042, 0.028])
    assert explanation.back_pointers[:2].tolist() == [[-1, -1, -1], [2, 2, 2]]
    assert (explanation.path, exp(explanation.score)) == ([3, 1, 3], approx(0.01225))
    assert str(explanation).splitlines()[2] == "1  white  *-3.35 <-3   -3.17 <-3   -3.58 <-3"


def test_the_table_lines_up_and_holds_no_control_codes():
    table = str(explain(AWKWARD)).splitlines()[1 : 1 + len(AWKWARD)]
    assert all(line.isprintable() and line.count("*") == 1 for line in table)
    assert len({wcswidth(line[: line.rindex(".")]) for line in table}) == 1


def test_text_stays_text_in_html():
    page = ElementTree.fromstring(explain(AWKWARD)._repr_html_().replace("<br>", ""))
    assert {element.tag for element in page.iter()} == {"div", "table", "tr", "th", "td", "p"}
    assert {"<script>", "<b>&"} <= set(page.itertext())
    assert len(page.findall(".//td[@style]")) == len(AWKWARD)


def test_text_stays_text_in_a_picture(tmp_path):
    pytest.importorskip("matplotlib")
    explain(AWKWARD[1:], states="ab").plot(tmp_path / "trellis.SVG")
    assert {"<script>", "$x^$"} <= set(
        ElementTree.parse(tmp_path / "trellis.SVG").getroot().itertext()
    )


def test_a_character_without_a_font_is_reported(tmp_path):
    pytest.importorskip("matplotlib")
    with pytest.raises(InputError, match="no installed font has"):
        explain(["\U000dfff0"], states="ab").plot(tmp_path / "trellis.png")
    assert not list(tmp_path.iterdir())
    explain(["\U000dfff0"], states="ab").plot(tmp_path / "trellis.svg")
    assert "\U000dfff0" in (tmp_path / "trellis.svg").read_text(encoding="utf-8")


def test_limits_and_the_empty_sequence(boxes, tmp_path):
    assert "log score 0.00" in str(boxes.explain([]))
    with pytest.raises(InputError, match="over the limit"):
        boxes.explain(["red"] * 400_000)
    with pytest.raises(InputError, match="1 to 100 steps"):
        boxes.explain(["red"] * 101).plot(tmp_path / "trellis.png")
    with pytest.raises(InputError, match="must end in"):
        boxes.explain(["red"]).plot(tmp_path / "trellis.txt")
