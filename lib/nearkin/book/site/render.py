"""Jupyter Book on a tree of executed notebooks: the whole book, or one standalone page."""

import base64
import mimetypes
from pathlib import Path
from typing import Any

import nbformat
from bs4 import BeautifulSoup
from jupyter_book.sphinx import build_sphinx
from sphinx.util.console import nocolor

from nearkin.book.site import EXPLORER_SCRIPTS, MATHJAX

_REFERENCES = "## References\n\n```{bibliography}\n```"
_PAGE = """<!doctype html>
<html lang="en" data-theme="light">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
{title}
<script>
const dark = matchMedia("(prefers-color-scheme: dark)").matches;
document.documentElement.dataset.theme = dark ? "dark" : "light";
</script>
<style>{style}</style>
{article}
{scripts}
</html>
"""


def render_book(source: Path) -> Path:
    """Render every page of the table of contents, and give their folder."""
    return _render(source, {"external_toc_path": str(source.absolute() / "_toc.yml")})


def render_page(source: Path, chapter: str) -> str:
    """Render one chapter as a page that needs no other file."""
    page = f"chapters/{chapter}"
    _stand_alone(source / f"{page}.ipynb")
    settings = {
        "root_doc": page,
        "include_patterns": [f"{page}.ipynb"],
        "html_use_index": False,
        "suppress_warnings": ["myst.xref_missing", "ref"],  # The other pages are not there.
    }
    html = _render(source, settings)
    return _inline(html / f"{page}.html", html / "_static")


def _stand_alone(path: Path) -> None:
    """Drop the cells that only point to other pages, and list what the chapter cites."""
    notebook = nbformat.read(path, as_version=4)
    notebook.cells = [c for c in notebook.cells if "book-only" not in c.metadata.get("tags", [])]
    if any("{cite" in cell.source for cell in notebook.cells):
        notebook.cells.append(nbformat.v4.new_markdown_cell(_REFERENCES))
    nbformat.write(nbformat.v4.upgrade(notebook), path)


def _inline(path: Path, static: Path) -> str:
    """Keep a rendered page's article, with the styles, images and scripts that it needs."""
    page = BeautifulSoup(path.read_bytes(), "html.parser")
    (article,) = page.select("article.bd-article")
    for link in article.select("a:has(> .xref.myst)"):
        link.unwrap()
    for image in article.select("img:not([src^='data:'])"):
        file = path.parent / str(image["src"])
        content = base64.b64encode(file.read_bytes()).decode()
        image["src"] = f"data:{mimetypes.guess_type(file)[0]};base64,{content}"
    scripts, files = [], ["book.js"]
    if article.select(".math"):
        scripts = [script.text for script in page.select("script") if "MathJax" in script.text]
        files.append(MATHJAX.name)
    if article.select(".nk-explorer"):
        files += EXPLORER_SCRIPTS
    scripts += [(static / name).read_text(encoding="utf-8") for name in files]
    sheets = ("pygments.css", "page.css", "report.css", "book.css")
    return _PAGE.format(
        title=page.title,
        style="\n".join((static / sheet).read_text(encoding="utf-8") for sheet in sheets),
        article=article,
        scripts="\n".join(f"<script>{script}</script>" for script in scripts),
    )


def _render(source: Path, settings: dict[str, Any]) -> Path:
    html = source / "_build" / "html"
    nocolor()
    status = build_sphinx(
        source.absolute(),
        html.absolute(),
        path_config=source / "_config.yml",
        noconfig=True,
        use_external_toc="external_toc_path" in settings,
        confoverrides={"nb_execution_mode": "off", "latex_individualpages": False} | settings,
        warningiserror=True,
        keep_going=True,
        quiet=True,
    )
    if isinstance(status, KeyboardInterrupt):
        raise KeyboardInterrupt("while rendering")
    if status:
        raise RuntimeError("the pages could not be rendered; the cause is printed above")
    return html
