"""What the commands make: the whole book, or one chapter's page, notebook and tables.

The slow imports are inside the functions, so that a kernel can start before them.
"""

import shutil
from collections.abc import Mapping
from contextlib import closing
from importlib import import_module
from pathlib import Path

from nearkin.book.catalog import Chapter
from nearkin.book.rerun import NEXT_OUT, next_folder
from nearkin.book.runner.cache import Cache
from nearkin.book.runner.folder import OutputFolder
from nearkin.book.runner.inputs import chapter_key, check_inputs
from nearkin.book.runner.kernel import Kernel
from nearkin.book.site import BOOK_LINKS, RESULTS

Variables = dict[str, str]  # Environment variables that a chapter's page depends on.


def build_book(chapters: list[Chapter], root: Path, path: Path) -> Path:
    """Execute the chapters and publish the book; return its front page."""
    from nearkin.book.runner.schedule import say
    from nearkin.book.site.render import render_book

    out = OutputFolder(path, "book")
    cache = Cache(out.private / "cache", root)
    for chapter in chapters:
        check_inputs(chapter)
    with out.locked(["html/index.html", "claims.csv"]):
        variables = {c: {"NEARKIN_LINKS": BOOK_LINKS.format(c.name)} for c in chapters}
        executed = _execute(variables, out, cache, ready=[])
        say("rendering the book")
        source, staged = _stage(root, out, executed)
        render_book(source).rename(staged / "html")
        shutil.copyfile(staged / "html" / "claims.csv", staged / "claims.csv")
        out.publish(staged)
    return path / "html" / "index.html"


def run_chapter(chapter: Chapter, root: Path, path: Path) -> Path:
    """Execute one chapter and publish its files, each under its name; return its page."""
    name = chapter.name
    out = OutputFolder(path, f"run-{name}")
    cache = Cache(out.private / "cache", root)
    variables = {"NEARKIN_LINKS": f"{name}-", NEXT_OUT: next_folder(path)}
    with Kernel() as kernel:  # It imports the library while this process does the same.
        check_inputs(chapter)
        with out.locked([f"{name}.ipynb", f"{name}.html"]):
            executed = _execute({chapter: variables}, out, cache, ready=[kernel])
            kernel.kill()  # Unused, if the chapter was in the cache.
            _publish_chapter(name, root, out, executed[name])
    return path / f"{name}.html"


def _publish_chapter(name: str, root: Path, out: OutputFolder, folder: Path) -> None:
    from nearkin.book.site.render import render_page

    source, staged = _stage(root, out, {name: folder})
    (staged / f"{name}.html").write_text(render_page(source, name), encoding="utf-8")
    shutil.copyfile(folder / f"{name}.ipynb", staged / f"{name}.ipynb")
    for result in (folder / "results").iterdir():
        shutil.copyfile(result, staged / f"{name}-{result.name}")
    out.publish(staged)


def _execute(
    chapters: Mapping[Chapter, Variables], out: OutputFolder, cache: Cache, ready: list[Kernel]
) -> dict[str, Path]:
    """Give each chapter's folder of notebook and results, executing those not in the cache."""
    from joblib import cpu_count

    from nearkin.book.runner.execution import Execution
    from nearkin.book.runner.schedule import execute_all, say

    cache.drop_outdated()
    keys = {chapter: chapter_key(chapter, variables) for chapter, variables in chapters.items()}
    executions = []
    for chapter, variables in chapters.items():
        folder = out.scratch / chapter.name
        (folder / "results").mkdir(parents=True)
        if cache.fetch(chapter.name, keys[chapter], folder):
            say(f"{chapter.name}: unchanged, taken from the cache")
        else:
            shared = {"NEARKIN_CACHE": str(cache.folder)}
            executions.append(Execution(chapter, folder, variables | shared))

    with closing(execute_all(executions, cpu_count(), ready, _import_renderer)) as finished:
        for execution in finished:
            chapter = execution.chapter
            if cache.is_current() and chapter_key(chapter, chapters[chapter]) == keys[chapter]:
                cache.store(chapter.name, keys[chapter], execution.folder)
            else:
                say(f"{chapter.name}: an input changed while it ran, so it is not cached")
                cache.drop_outdated()
    return {chapter.name: out.scratch / chapter.name for chapter in chapters}


def _import_renderer() -> None:
    for module in ("nearkin.book.site.render", "nearkin.book.site.extension", "myst_nb.sphinx_ext"):
        import_module(module)


def _stage(root: Path, out: OutputFolder, executed: dict[str, Path]) -> tuple[Path, Path]:
    """Give a copy of the book with the executed notebooks, and a folder for what to publish."""
    source, staged = out.scratch / ".source", out.scratch / ".staged"
    staged.mkdir()
    files = [root / "_config.yml", root / "_toc.yml", root / "index.md"]
    for pattern in ("*.*", "reference/**/*.*", "_static/*.*"):
        files += [path for path in (root / "chapters").glob(pattern) if path.is_file()]
    for file in files:
        copy = source / file.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)  # Not the permissions: the install may be read-only.
    for name, folder in executed.items():
        shutil.copyfile(folder / f"{name}.ipynb", source / "chapters" / f"{name}.ipynb")
        shutil.copytree(folder / "results", source / RESULTS / name)
    return source, staged
