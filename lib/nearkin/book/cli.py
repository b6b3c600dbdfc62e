"""The ``nearkin`` command."""

import argparse
import atexit
import gc
import io
import json
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from nearkin.book.runner.processes import interrupt_on_stop_signals
from nearkin.study.bundle import ROOT

if TYPE_CHECKING:
    from nearkin.book.catalog import Chapter

FAILED, REFUSED, INTERRUPTED = 1, 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def make_parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    """Describe the command line: the whole, and each command by name."""
    parser = _Parser(prog="nearkin", description="Build or rerun the book, or use its methods.")
    parser.add_argument("--version", action="version", version=f"nearkin {version('nearkin')}")
    subparsers = parser.add_subparsers(dest="command", required=True)
    commands: dict[str, argparse.ArgumentParser] = {
        name: subparsers.add_parser(name, help=text, description=text)
        for name, text in {
            "list": "Show the chapters, with their parameters and defaults.",
            "build": "Execute every chapter and render DIR/html/index.html.",
            "run": "Execute one chapter into a notebook, a page and a CSV file for each table.",
            "compare": "Compare every method on a table of your own.",
            "predict": "Fit a method on a table of your own, and predict the rows of another.",
        }.items()
    }
    commands["list"].set_defaults(perform=_list)
    commands["build"].set_defaults(perform=_build, chapter=None)
    commands["run"].set_defaults(perform=_run)
    commands["compare"].set_defaults(perform=_run, chapter="your-data")
    commands["predict"].set_defaults(perform=_predict)
    commands["list"].add_argument("chapter", metavar="CHAPTER", nargs="?", help="only this one")
    commands["run"].add_argument("chapter", metavar="CHAPTER", help="a name from nearkin list")
    for name, table in [("compare", "FILE"), ("predict", "TRAIN")]:
        add = commands[name].add_argument
        add("table", metavar=table, help="CSV, TSV, .data, xlsx, ARFF, KEEL, LIBSVM or .mat")
        add("--target", metavar="COLUMN", help="the label's name, or its position from 0")
        add("--groups", metavar="COLUMN", help="rows that share this value are held out together")
    _add_predict_options(commands["predict"])
    for name in ("build", "run", "compare"):
        add = commands[name].add_argument
        add("-p", nargs=2, action="append", metavar=("NAME", "VALUE"), help="set a parameter")
        add("-f", type=Path, metavar="PARAMS.yml", help="read parameters from a YAML file")
        add("--quick", action="store_true", help="start from small parameters")
        if name == "build":
            add("--out", type=Path, metavar="DIR", default="_build", help="default: _build")
        else:
            add("--out", type=Path, metavar="DIR", required=True, help="where the results go")
    return parser, commands


def _add_predict_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("new", metavar="NEW", help="the rows to predict, in any of those formats")
    add("--method", metavar="NAME", default="Auto", help="as compare names it; default: Auto")
    add(
        "--scoring",
        choices=["accuracy", "balanced_accuracy", "f1_macro", "roc_auc"],
        help="what tuning maximizes; default: accuracy, balanced if classes are far from even",
    )
    add(
        "--class-weight",
        choices=["balanced", "none"],
        help="default: balanced if classes are far from even, unless --scoring is accuracy",
    )
    add("--seed", type=int, default=0, help="seeds the folds and the randomized methods")
    add("--out", type=Path, metavar="FILE.csv", required=True, help="where the predictions go")


def main(argv: list[str] | None = None, root: Path = ROOT) -> int:
    """Run a command on the book at ``root``, and return its exit status."""
    interrupt_on_stop_signals()
    # Imports leave little garbage, so look for it less often, and not at all on the way out.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # jsonschema would spend most of a second on this optional grammar, which no notebook needs.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # As on stderr: cp1252 has no δ.
    try:
        arguments = make_parsers()[0].parse_args(argv)
        print(arguments.perform(arguments, root))
    except ValueError as error:
        return _report(str(error), REFUSED)
    except OSError as error:
        return _report(f"{error.filename}: {error.strerror}" if error.filename else error, REFUSED)
    except RuntimeError as error:
        return _report(str(error), FAILED)
    except KeyboardInterrupt as interrupt:
        return _report(f"interrupted {interrupt}", INTERRUPTED)
    return 0


# Each command imports what it needs, so that --help and a refusal need not wait for Jupyter.


def _list(arguments: argparse.Namespace, root: Path) -> str:
    return "\n\n".join(map(_describe, _select(arguments, root)[1]))


def _build(arguments: argparse.Namespace, root: Path) -> Path:
    chapters = _configured(arguments, root)
    from nearkin.book.runner.products import build_book

    return build_book(chapters, root, arguments.out)


def _run(arguments: argparse.Namespace, root: Path) -> Path:
    (chapter,) = _configured(arguments, root)
    from nearkin.book.runner.products import run_chapter

    return run_chapter(chapter, root, arguments.out)


def _predict(arguments: argparse.Namespace, root: Path) -> Path:
    from nearkin.book.runner.predictions import write_predictions

    names = ["method", "target", "groups", "scoring", "class_weight", "seed"]
    options = {name: value for name in names if (value := getattr(arguments, name))}
    train = _as_dataset(arguments.table)
    for note in write_predictions(train, arguments.new, arguments.out, **options):
        print(note, file=sys.stderr)
    return arguments.out


def _select(
    arguments: argparse.Namespace, root: Path
) -> tuple[dict[str, "Chapter"], list["Chapter"]]:
    """Give all the chapters, and those that the command is about."""
    if not find_spec("jupyter_book"):
        raise ValueError('this command needs the book extra: pip install ".[book]" in a clone')
    from nearkin.book.catalog import read_chapters
    from nearkin.book.parameters import unknown_name

    chapters, name = read_chapters(root), arguments.chapter
    if name is not None and name not in chapters:
        raise unknown_name("chapter", name, chapters)
    return chapters, [chapters[name]] if name else list(chapters.values())


def _configured(arguments: argparse.Namespace, root: Path) -> list["Chapter"]:
    chapters, selected = _select(arguments, root)
    from nearkin.book.catalog import configure

    if arguments.quick:
        selected = [chapter.with_values(chapter.quick) for chapter in selected]
    for settings in (_read_settings(arguments.f), _given_settings(arguments)):
        selected = configure(chapters, selected, settings)
    return selected


def _read_settings(file: Path | None) -> dict[str, Any]:
    from nearkin.book.parameters import load_yaml

    settings = load_yaml(file.read_bytes()) if file else None
    if not isinstance(settings, dict | None):
        raise ValueError(f"{file} must hold 'parameter: value' lines")
    return settings or {}


def _given_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    settings = dict(arguments.p or [])
    if arguments.command == "compare":
        columns = {"target": arguments.target, "groups": arguments.groups}
        settings |= {name: column for name, column in columns.items() if column is not None}
        settings["datasets"] = [_as_dataset(arguments.table)]
    return settings


def _as_dataset(name: str) -> str:
    """Keep a file called "wine" from being taken for the bundled set."""
    return f"./{name}" if name.isidentifier() and Path(name).is_file() else name


def _describe(chapter: "Chapter") -> str:
    lines = [f"{chapter.name}: {chapter.title}"]
    for parameter in chapter.parameters.values():
        lines += [
            f"  {parameter.name} = {json.dumps(parameter.default)}",
            f"      {parameter.help}",
        ]
    return "\n".join(lines)


def _report(message: object, status: int) -> int:
    print("nearkin:", " ".join(str(message).strip().splitlines()), file=sys.stderr)
    return status
