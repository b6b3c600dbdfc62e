"""Where the data, the chapters and the book's configuration are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]

# A wheel carries them inside the package; a checkout has them at its top.
ROOT = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parents[1]
