"""The real book: built once at small parameters, then opened in a browser."""

import ast
import doctest
import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from itertools import product
from urllib.parse import unquote, urlsplit

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect, sync_playwright

import nearkin
import nearkin.book
from nearkin.book.catalog import read_chapters
from nearkin.book.report.verdict_tables import VERDICTS
from nearkin.study.bundle import ROOT

CHAPTERS = read_chapters(ROOT)
PUBLIC = {name: getattr(top, name) for top in (nearkin, nearkin.book) for name in top.__all__}
PAPERS = sorted(
    {method.chapter for method in nearkin.METHODS.values() if method.role == "proposed"}
)
FLAWS = """async () => {
    await window.MathJax?.startup?.promise;
    const all = (selector) => [...document.querySelectorAll(selector)];
    return [
        ...all("[data-mjx-error]").map((node) => `TeX: ${node.dataset.mjxError}`),
        ...all(".math:not(:has(svg))").map((node) => `not typeset: ${node.textContent}`),
        ...all("img").filter((image) => !image.naturalWidth).map((image) => `image: ${image.alt}`),
        ...all(".output.stderr").map((node) => `warning: ${node.textContent}`),
        ...(document.documentElement.scrollWidth > innerWidth ? ["wider than a phone"] : []),
    ];
}"""
# The rows behind the marks that one layer of an explorer has drawn.
MARKS = """(layer) => [...document.querySelectorAll(`.nk-explorer .${layer}_layer_marks > *`)]
    .map((mark) => mark.__data__.datum)"""


def command(*arguments, folder):
    script = "import sys; from nearkin.book.cli import main; sys.exit(main())"
    call = [sys.executable, "-c", script, *arguments]
    finished = subprocess.run(call, cwd=folder, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    return folder / finished.stdout.strip()


@pytest.fixture(scope="module")
def html(tmp_path_factory):
    return command("build", "--quick", folder=tmp_path_factory.mktemp("book")).parent


@pytest.fixture(scope="module")
def browse():
    """Opens a page with the network cut off, and keeps what goes wrong in `page.faults`."""
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program and not os.environ.get("CI"):
        pytest.skip("needs chromium or google-chrome")

    @contextmanager
    def open_page(path, width=390, **options):
        with browser.new_page(viewport={"width": width, "height": 850}, **options) as page:
            page.faults = []
            page.route("http*://**", lambda route: route.abort())
            page.on("requestfailed", lambda request: page.faults.append(f"missing: {request.url}"))
            page.on("pageerror", lambda error: page.faults.append(f"script: {error}"))
            page.on(
                "console",
                lambda line: line.type in ("error", "warning") and page.faults.append(line.text),
            )
            page.goto(path.as_uri())
            yield page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield open_page


@pytest.fixture(scope="module")
def flaws(browse):
    def look(path):
        with browse(path) as page:
            return page.evaluate(FLAWS) + page.faults

    return look


@pytest.fixture(scope="module")
def claims(html):
    return pd.read_csv(html.parent / "claims.csv")


def soup(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


def pages(html):
    return [html / "index.html", html / "genindex.html", *sorted(html.glob("chapters/**/*.html"))]


@pytest.mark.parametrize("chapter", CHAPTERS.values(), ids=CHAPTERS)
def test_a_chapter_is_stored_without_outputs_and_declares_valid_parameters(chapter):
    cells = nbformat.read(chapter.path, as_version=4).cells
    assert not any(cell.get("outputs") for cell in cells)
    assert chapter.with_values(chapter.values).overrides == {}
    for name, parameter in chapter.parameters.items():
        assert parameter.help, name
        numeric = "int" in parameter.annotation or "float" in parameter.annotation
        assert parameter.valid or not numeric, f"{name} has no range"


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_an_example_that_runs_by_itself(name):
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_each_paper_has_one_headline_for_each_question_and_the_front_page_shows_both(html, claims):
    assert set(claims["verdict"]) <= set(VERDICTS)
    headlines = claims.query("tier == 'headline'")
    cards = soup(html / "index.html").select(".nk-paper")
    assert len(cards) == len(PAPERS) == len(headlines) / 2
    for card in cards:
        name = card.a["href"].removeprefix("chapters/").removesuffix(".html")
        own = headlines["verdict"][headlines[["chapter", "section"]].eq(name).any(axis=1)].tolist()
        assert [badge.text for badge in card.select(".nk-verdict")] == own
        finding = soup(html / card.a["href"]).select(".nk-finding .nk-verdict")
        assert [badge.text for badge in finding] == own


def test_the_claims_page_lists_every_claim_with_its_link(html, claims):
    badges = soup(html / "chapters" / "reference" / "claims.html").select("td .nk-verdict")
    listed = [[badge.text, badge["href"].removeprefix("../../")] for badge in badges]
    assert sorted(listed) == sorted(claims[["verdict", "link"]].to_numpy().tolist())


def test_a_judged_claim_leads_to_a_figure_or_a_table_in_view(html, claims, browse):
    for address, links in claims["link"].str.split("#", expand=True).groupby(0)[1]:
        with browse(html / address) as page:
            for anchor in links.unique():
                page.goto(f"{(html / address).as_uri()}#{anchor}")
                page.wait_for_selector(f"#{anchor}:target", timeout=5000)
    judged = claims.query("verdict != 'not testable'")
    assert not judged["link"].str.contains("#nk-claims").any()


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_opens_with_its_finding_and_offers_its_notebook_and_its_data(html, name):
    page = soup(html / "chapters" / f"{name}.html")
    assert page.select(".cell")[0].select(".nk-finding")
    assert page.select(f"a[href$='{name}.ipynb']")
    assert page.select(".nk-figure-body img")
    for files in page.select(".nk-files"):
        assert files.a["href"].endswith(".csv"), files.parent.text


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_notebook_imports_only_public_names_and_its_own_module(name):
    cells = nbformat.read(CHAPTERS[name].path, as_version=4).cells
    tree = ast.parse("\n".join(cell.source for cell in cells if cell.cell_type == "code"))
    modules = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    own = f"nearkin.book.chapters.{name.replace('-', '_')}"
    allowed = {"nearkin", "nearkin.book", "nearkin.book.chapters", own}
    assert {module for module in modules if module.startswith("nearkin")} <= allowed


def test_the_api_page_has_the_inherited_methods_and_links_the_names_in_docstrings(html):
    page = soup(html / "chapters" / "reference" / "api.html")
    for name in ["NeighborClassifier.fit", "KNNClassifier.kneighbors", "Table"]:
        assert page.find(id=f"nearkin.{name}")
    entry = page.find(id="nearkin.GranularKNNClassifier").parent
    assert entry.select("a[href='#nearkin.KNNClassifier']")


def test_every_link_within_the_book_leads_to_a_file_and_an_anchor(html):
    parsed = {path: soup(path) for path in pages(html)}
    anchors = {path: {tag["id"] for tag in page.select("[id]")} for path, page in parsed.items()}
    for path, page in parsed.items():
        for link in page.select("article a[href]"):
            address = urlsplit(link["href"])
            if not address.scheme:
                target = (path.parent / unquote(address.path or path.name)).resolve()
                assert target.is_file(), (path, link)
                assert not address.fragment or address.fragment in anchors[target], (path, link)


@pytest.mark.parametrize("name", PAPERS)
def test_an_explorer_moved_by_keyboard_draws_the_values_of_its_csv(html, browse, name):
    curves = pd.read_csv(html / "results" / name / "explorer.csv")
    with browse(html / "chapters" / f"{name}.html") as page:
        page.wait_for_selector(".nk-explorer svg")
        plan = json.loads(page.text_content(".nk-explorer script"))
        controls, seen = page.locator(".nk-explorer :is(input, select)").all(), []
        for control, key in product(controls, ["Home", "End"]):
            if control.is_disabled():
                continue
            control.press(key)
            expected = curves
            for one in controls:
                column = one.get_attribute("name")
                if column in curves:
                    value = plan["choices"][column][int(one.input_value())]
                    expected = expected[expected[column].isna() | (expected[column] == value)]
            drawn = [mark[plan["y"]] for mark in page.evaluate(MARKS, "now")]
            assert drawn == pytest.approx(expected[plan["y"]].dropna().tolist())
            seen.append((str(drawn), page.inner_html(".nk-charts > div:last-child")))
        for view in zip(*seen, strict=True):
            assert len(set(view)) > 1
        assert page.faults == []


def test_without_scripts_an_explorer_gives_way_to_the_static_figures(html, browse):
    with browse(html / "chapters" / "granular-knn.html", java_script_enabled=False) as page:
        assert not page.is_visible(".nk-explorer")
        assert page.is_visible("#nk-delta_sweep img")


def test_a_search_puts_the_glossary_and_chapters_before_the_api_and_lands_on_the_word(html, browse):
    with browse(html / "search.html", width=1300) as page:
        page.goto(f"{page.url}?q=granule")
        page.wait_for_selector("text=Search finished")
        links = page.eval_on_selector_all(".search a", "all => all.map((a) => a.pathname)")
        in_api = [link.endswith("api.html") for link in links]
        assert in_api == sorted(in_api)
        assert any(in_api)
        assert links[0].endswith("glossary.html")
        page.goto(f"{(html / 'search.html').as_uri()}?q=modulus")
        page.click(".search a[href$='granular-knn.html']")
        expect(page.locator("article .highlighted:visible").first).to_be_in_viewport(timeout=20000)


def test_the_front_page_answers_in_one_screen(html, browse):
    with browse(html / "index.html", width=1366) as page:
        box = page.locator(".nk-answers").bounding_box()
        assert box["y"] + box["height"] < 850


def test_a_chapter_prints_light_from_dark_mode_and_then_turns_dark_again(html, browse):
    with browse(html / "chapters" / "granular-knn.html", color_scheme="dark") as page:
        for event, is_inverted in [("beforeprint", False), ("afterprint", True)]:
            page.evaluate(f"dispatchEvent(new Event('{event}'))")
            style = page.eval_on_selector(
                "#nk-delta_sweep img", "(i) => getComputedStyle(i).filter"
            )
            assert ("invert" in style) == is_inverted


def test_the_download_button_gives_the_notebook(html, browse):
    with browse(html / "chapters" / "neighbors.html", width=1366) as page:
        page.click(".dropdown-download-buttons > button")
        with page.expect_download() as download:
            page.click(".btn-download-source-button")
        assert download.value.suggested_filename == "neighbors.ipynb"
        saved = nbformat.read(download.value.path(), as_version=4).cells
    stored = nbformat.read(CHAPTERS["neighbors"].path, as_version=4).cells
    assert {cell.source for cell in stored} <= {cell.source for cell in saved}
    assert not any(cell.get("outputs") for cell in saved)


def test_math_is_typeset_figures_load_and_no_request_leaves_the_book(html, flaws):
    assert {page.name: found for page in pages(html) if (found := flaws(page))} == {}


def test_a_chapters_page_needs_no_other_file(tmp_path, flaws):
    page = command("run", "neighbors", "--quick", "--out", "out", folder=tmp_path)
    alone = page.rename(tmp_path / "alone.html")
    assert BeautifulSoup(alone.read_bytes(), "html.parser").select(".math")
    assert alone.stat().st_size < 3_000_000
    assert flaws(alone) == []
    assert "glossary" not in soup(alone).article.text


def test_a_chapters_own_page_has_a_working_explorer_and_a_dark_mode(tmp_path, browse):
    path = command("run", "granular-knn", "--quick", "--out", "out", folder=tmp_path)
    with browse(path, color_scheme="dark") as page:
        page.wait_for_selector(".nk-explorer svg")
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 20, 20)"
        assert page.faults == []


def test_the_browser_check_sees_broken_tex_and_a_missing_figure(html, flaws):
    text = (html / "chapters" / "reference" / "rules.html").read_text(encoding="utf-8")
    broken = html / "chapters" / "reference" / "broken.htm"
    text = text.replace(r"\ge", r"\nosuch").replace("</h1>", '</h1><img alt="lost" src="no.png">')
    broken.write_text(text, encoding="utf-8")
    assert {r"TeX: Undefined control sequence \nosuch", "image: lost"} <= set(flaws(broken))
