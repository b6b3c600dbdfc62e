"""The Sphinx extension that gives every route the same pages, plain ``jupyter-book`` included."""

import os
import re
import shutil
from base64 import b64encode
from importlib.metadata import version
from pathlib import Path
from typing import Any

import nbformat
import vl_convert
from docutils import nodes
from platformdirs import user_cache_path
from sphinx.application import Sphinx
from sphinx.config import Config

from nearkin.book.catalog import RUNNING
from nearkin.book.report.tables import write_csv
from nearkin.book.runner.folder import OutputFolder, files_under
from nearkin.book.runner.inputs import environment_key
from nearkin.book.site import (
    BOOK_LINKS,
    EXPLORER_SCRIPTS,
    MATHJAX,
    RESULTS,
    chapter_pages,
    front,
    reference,
)
from nearkin.study.selection import cache

# A line "% generated: NAME" in a Markdown page is replaced by that function's text.
_GENERATED = {
    "answers": front.answers,
    "changed_parameters": front.changed_parameters,
    "findings": front.findings,
    "claims": front.claims,
    "api": reference.api,
    "commands": reference.commands,
    "parameters": reference.parameters,
    "data": reference.data,
    "runs": reference.runs,
    "versions": reference.versions,
}


def setup(app: Sphinx) -> None:
    """Connect to the events of a build."""
    app.connect("config-inited", _use_local_scripts)
    app.connect("env-get-outdated", _outdated_pages)
    app.connect("env-before-read-docs", _read_chapters_first)
    app.connect("source-read", _prepare_source)
    app.connect("autodoc-process-docstring", reference.link_names, priority=400)  # Before numpydoc.
    app.connect("doctree-read", chapter_pages.show_finding_first)
    app.connect("doctree-read", chapter_pages.fold_parameters)
    # Before the page's contents are collected.
    app.connect("doctree-read", chapter_pages.drop_omitted_sections, priority=400)
    app.connect("doctree-resolved", chapter_pages.add_holds_up)
    app.connect("html-page-context", _add_explorer_scripts)
    app.connect("html-page-context", _embed_notebook)
    # `nearkin build` may have replaced the pages since, so all are written again.
    app.connect("env-updated", lambda app, env: env.found_docs)
    app.connect("build-finished", _publish_results)
    app.connect("builder-inited", _track_files)


def _use_local_scripts(app: Sphinx, config: Config) -> None:
    config.html_static_path = [*config.html_static_path, str(MATHJAX)]
    config.mathjax_path = MATHJAX.name
    config.html_search_scorer = str(app.srcdir / "chapters" / "_static" / "search_scorer.js")


def _executes(app: Sphinx) -> bool:
    """Whether Sphinx executes the notebooks itself, as under plain ``jupyter-book build``."""
    return bool(app.env.mystnb_config.execution_mode != "off")  # type: ignore[attr-defined]


def _is_chapter(app: Sphinx, page: str) -> bool:
    return (app.srcdir / f"{page}.ipynb").exists()


def _outdated_pages(app: Sphinx, env: Any, *_: set[str]) -> list[str]:
    """Sphinx watches only a page's own file, but results also depend on the library."""
    if not _executes(app):
        return []
    last_key, env.nearkin_key = getattr(env, "nearkin_key", None), environment_key(app.srcdir)
    # A chapter writes its finding last. Other pages have none, so they are always read again.
    finished = {f"chapters/{f.parent.name}" for f in (app.srcdir / RESULTS).glob("*/finding.txt")}
    return list(env.found_docs - finished if last_key == env.nearkin_key else env.found_docs)


def _read_chapters_first(app: Sphinx, env: Any, pages: list[str]) -> None:
    pages.sort(key=lambda page: not _is_chapter(app, page))


def _prepare_source(app: Sphinx, page: str, source: list[str]) -> None:
    if not _is_chapter(app, page):
        marker = re.compile(r"^% generated: (\w+)$", re.MULTILINE)
        source[0] = marker.sub(lambda match: _GENERATED[match[1]](app), source[0])
    elif _executes(app):
        results = app.srcdir / RESULTS / Path(page).name
        shutil.rmtree(results, ignore_errors=True)
        results.mkdir(parents=True)
        os.environ[RUNNING] = str(app.srcdir / f"{page}.ipynb")
        os.environ["NEARKIN_RESULTS"] = str(results)
        os.environ["NEARKIN_LINKS"] = BOOK_LINKS.format(results.name)


def _add_explorer_scripts(
    app: Sphinx, name: str, template: str, context: Any, page: nodes.document | None
) -> None:
    """Vega-Lite is large, so only a page with an explorer loads it."""
    if page and chapter_pages.outputs_with(page, 'class="nk-explorer"'):
        vega = app.outdir / "_static" / EXPLORER_SCRIPTS[0]
        if not vega.exists():
            vega.parent.mkdir(parents=True, exist_ok=True)
            # In a function, as the bundle's own short names would clash with the theme's.
            vega.write_text(f"(() => {{{_vega_bundle()}\n}})();", encoding="utf-8")
        for script in EXPLORER_SCRIPTS:
            app.add_js_file(script, loading_method="defer")


def _vega_bundle() -> str:
    """Bundling takes a second, so it is kept in the user's cache folder."""
    file = user_cache_path("nearkin") / f"vega-{version('vl-convert-python')}.pkl"
    if (bundle := cache.load(file)) is None:
        bundle = vl_convert.javascript_bundle()  # type: ignore[call-arg]
        cache.store(bundle, file)
    return bundle


def _embed_notebook(app: Sphinx, name: str, template: str, context: Any, page: Any) -> None:
    """Give book.js the notebook without outputs. From a disk, a link would only show its JSON."""
    if _is_chapter(app, name):
        notebook = nbformat.read(app.srcdir / f"{name}.ipynb", as_version=4)
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell.update(outputs=[], execution_count=None)
        content = b64encode(nbformat.writes(notebook).encode()).decode()
        address = f"data:application/x-ipynb+json;base64,{content}"
        context["metatags"] += f'<meta name="nk-notebook" content="{address}">'


def _publish_results(app: Sphinx, error: Exception | None) -> None:
    if not error and (app.srcdir / RESULTS).is_dir():
        shutil.copytree(app.srcdir / RESULTS, app.outdir / "results", dirs_exist_ok=True)
        write_csv(front.gather_claims(app.srcdir, app.srcdir / RESULTS), app.outdir / "claims.csv")


def _track_files(app: Sphinx) -> None:
    """Record the pages of a plain build, so that ``nearkin build`` may later replace them."""
    if not _executes(app):
        return
    out = OutputFolder(Path(app.outdir).parent, "book")

    def present() -> set[str]:
        return {f"{app.outdir.name}/{name}" for name in files_under(app.outdir)}

    foreign = out.foreign(present())
    app.connect("build-finished", lambda *_: out.adopt(present() - foreign), priority=900)
