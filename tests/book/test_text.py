import csv

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from nearkin.book.report.tables import html_table, latex_table, write_csv
from nearkin.book.report.text import latex_text, markdown_text, typeset_numbers
from nearkin.study.intervals import Interval

AWKWARD = ["<script>", "$x_1$", "{{x}}", "a|b", "=1+1", "类别", "*a* [b](c) `d` &amp;", "# 1."]


def written(frame, folder):
    write_csv(frame, folder / "table.csv")
    with (folder / "table.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("text", AWKWARD)
def test_markdown_renders_as_the_same_text(text):
    html = MarkdownIt().use(dollarmath_plugin).render(markdown_text(text))
    page = BeautifulSoup(html, "html.parser")
    assert [tag.name for tag in page.find_all()] == ["p"]
    assert page.p.text == text


@pytest.mark.parametrize("text", AWKWARD)
def test_html_header_and_cell_stay_text(text):
    page = BeautifulSoup(html_table(pd.DataFrame({text: [text]})), "html.parser")
    assert page.th.text == page.td.text == page.td["data-name"] == text


def test_spreadsheet_formulas_are_defused_and_numbers_are_not(tmp_path):
    frame = pd.DataFrame({"=a": ["=1+1", "@x", "-1", "-1+2", "a\r=b", "类别"], "n": -0.5})
    header, *rows = written(frame, tmp_path)
    assert header == ["'=a", "n"]
    assert [row[0] for row in rows] == ["'=1+1", "'@x", "-1", "'-1+2", "a\r=b", "类别"]
    assert {row[1] for row in rows} == {"-0.5"}


def test_csv_splits_an_interval_and_keeps_a_named_index(tmp_path):
    frame = pd.DataFrame({"KNN": [Interval(0.5, 0.25, 0.75)]}, pd.Index(["iris"], name="dataset"))
    assert written(frame, tmp_path) == [
        ["dataset", "KNN", "KNN_low", "KNN_high"],
        ["iris", "0.5", "0.25", "0.75"],
    ]


def test_latex_commands_stay_text():
    assert latex_text(r"\input{x} $a_1$ 5% a|b") == (
        r"\textbackslash{}input\{x\} \$a\_1\$ 5\% a\textbar{}b"
    )


def test_latex_table_rounds_and_right_aligns_numbers():
    lines = latex_table(pd.DataFrame({"a&b": ["[x]"], "n": [0.12345]}), "δ", 2).splitlines()
    expected = {r"\caption{$\delta$}", r"\begin{tabular}{lr}", r"a\&b & n \\", r"{[}x{]} & 0.12 \\"}
    assert expected <= set(lines)


def test_latex_has_commands_for_the_signs_that_pdflatex_cannot_read():
    assert latex_text("x₁ ∩ ⊕ λ") == r"x$_1$ $\cap$ $\oplus$ $\lambda$"


def test_bold_marks_the_cells_of_the_frame_whatever_its_index():
    frame = pd.DataFrame({"a": [1, 4], "b": [2, 3]}, pd.Index(["x", "y"], name="name"))
    best = frame.eq(frame.max(axis=1), axis=0)
    page = BeautifulSoup(html_table(frame, bold=best), "html.parser")
    assert [cell.text for cell in page.select("b")] == ["2", "4"]
    assert r"x & 1 & \textbf{2} \\" in latex_table(frame, "", bold=best)


def test_negative_numbers_get_a_minus_sign_but_labels_and_names_keep_their_hyphens():
    assert typeset_numbers("-0.2 [-0.9, +0.6]") == "−0.2 [−0.9,\N{NO-BREAK SPACE}+0.6]"
    for text in ["1-NN", "class “-1.0”", "run-2.5.csv", "-p ks 1, 3"]:
        assert typeset_numbers(text) == text


def test_latex_wraps_a_column_of_sentences():
    frame = pd.DataFrame({"name": ["a"], "what": ["word " * 20], "n": [-0.5]})
    latex = latex_table(frame, "caption", digits=1)
    assert r"\begin{tabular}{lp{0.62\linewidth}r}" in latex
    assert "$-$0.5" in latex


def test_a_zero_has_no_sign():
    assert typeset_numbers("+0.0 [+0.00, +0.01] and +0.05") == "0.0 [0.00,\xa0+0.01] and +0.05"


def test_a_tiny_amount_is_not_shown_as_none_and_a_column_may_have_its_own_digits():
    frame = pd.DataFrame({"p": [0.0, 3e-7], "gain": [-3e-7, 3e-7], "rank": [1.0, 2.5]})
    cells = BeautifulSoup(html_table(frame, {"rank": 1}), "html.parser").select("td")
    assert [cell.text for cell in cells] == ["0.000", "0.000", "1.0", "< 0.001", "0.000", "2.5"]
