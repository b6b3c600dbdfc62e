"""Executed chapters, kept under a hash of everything they depend on."""

import shutil
from pathlib import Path

import joblib

from nearkin.book.catalog import Chapter
from nearkin.book.runner.folder import OutputFolder
from nearkin.book.runner.inputs import chapter_key, environment_key
from nearkin.book.runner.kernel import Execution
from nearkin.book.runner.schedule import execute_all, say

_RUNS_KEPT = 3  # For each chapter, so that a quick build does not evict the full one.


def execute(chapters: list[Chapter], root: Path, out: OutputFolder, links: str) -> dict[str, Path]:
    """Give each chapter's folder of notebook and results, executing those not in the cache.

    ``links`` is what precedes a result's name in a link; ``{}`` is the chapter's name.
    """
    environment = environment_key(root)
    cache = out.private / "cache" / environment
    cache.mkdir(parents=True, exist_ok=True)
    _keep_newest(cache.parent, 1, cache)

    keys = {chapter.name: chapter_key(chapter, links) for chapter in chapters}
    folders = {name: cache / name / key for name, key in keys.items()}
    executions = []
    for chapter in chapters:
        if folders[chapter.name].is_dir():
            say(f"{chapter.name}: unchanged, taken from the cache")
            continue
        variables = {
            "NEARKIN_LINKS": links.format(chapter.name),
            "NEARKIN_CACHE": str(cache.absolute() / ".unfinished"),
        }
        executions.append(Execution(chapter, out.scratch / chapter.name, variables))

    for execution in execute_all(executions, joblib.cpu_count()):
        name = execution.chapter.name
        if (environment_key(root), chapter_key(execution.chapter, links)) != (
            environment,
            keys[name],
        ):
            say(f"{name}: an input changed while it ran, so it is not cached")
            shutil.rmtree(cache / ".unfinished", ignore_errors=True)
            folders[name] = execution.folder
            continue
        folders[name].parent.mkdir(exist_ok=True)
        execution.folder.rename(folders[name])
        _keep_newest(folders[name].parent, _RUNS_KEPT, folders[name])
    return folders


def _keep_newest(parent: Path, count: int, in_use: Path) -> None:
    others = [path for path in parent.iterdir() if path.is_dir() and path != in_use]
    others.sort(key=lambda path: -path.stat().st_mtime)
    for path in others[count - 1 :]:
        shutil.rmtree(path)
