"""What the commands make: the whole book, or one chapter's page, notebook and tables."""

import shutil
from pathlib import Path

from nearkin.book.catalog import Chapter
from nearkin.book.runner.cache import execute
from nearkin.book.runner.folder import OutputFolder
from nearkin.book.runner.inputs import check_inputs
from nearkin.book.runner.schedule import say
from nearkin.book.site import BOOK_LINKS, RESULTS
from nearkin.book.site.render import render_book, render_page


def build_book(chapters: list[Chapter], root: Path, path: Path) -> Path:
    """Execute the chapters and publish the book; return its front page."""
    for chapter in chapters:
        check_inputs(chapter)
    out = OutputFolder(path, "book")
    with out.locked(["html/index.html", "claims.csv"]):
        executed = execute(chapters, root, out, BOOK_LINKS)
        say("rendering the book")
        source, staged = _stage(root, out, executed)
        render_book(source).rename(staged / "html")
        shutil.copyfile(staged / "html" / "claims.csv", staged / "claims.csv")
        out.publish(staged)
    return path / "html" / "index.html"


def run_chapter(chapter: Chapter, root: Path, path: Path) -> Path:
    """Execute one chapter and publish its files, each under its name; return its page."""
    check_inputs(chapter)
    name = chapter.name
    out = OutputFolder(path, f"run-{name}")
    with out.locked([f"{name}.ipynb", f"{name}.html"]):
        executed = execute([chapter], root, out, links="{}-")
        source, staged = _stage(root, out, executed)
        (staged / f"{name}.html").write_text(render_page(source, name), encoding="utf-8")
        shutil.copyfile(executed[name] / f"{name}.ipynb", staged / f"{name}.ipynb")
        for result in (executed[name] / "results").iterdir():
            shutil.copyfile(result, staged / f"{name}-{result.name}")
        out.publish(staged)
    return path / f"{name}.html"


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
