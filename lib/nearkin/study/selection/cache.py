"""Finished work, such as parts of comparisons, kept in a folder that may be deleted at any moment.

Only the calling process reads and writes it, as a cluster's workers may not share its disk.
"""

from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import pandas as pd

from nearkin.study.selection.sources import fingerprint


def file_for(folder: str | Path | None, description: Any) -> Path | None:
    """Where a result belongs; None without a folder, or if its code cannot be watched."""
    if not folder or (key := fingerprint(description)) is None:
        return None
    return Path(folder) / "comparisons" / f"{key}.pkl"


def load(file: Path | None) -> Any:
    """The stored result, or None."""
    with suppress(OSError):
        return file and pd.read_pickle(file)
    return None


def store(result: Any, file: Path | None) -> None:
    if file:
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            with NamedTemporaryFile(dir=file.parent, delete=False) as draft:
                pd.to_pickle(result, draft)
            Path(draft.name).replace(file)  # An interruption must not leave half an entry.
