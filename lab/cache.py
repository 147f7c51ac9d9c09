"""Keeps what is slow to build in the user's cache."""

import hashlib
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "storage-healthcheck-lab"


def cached(name: str, recipe: str, build: Callable[[Path], None]) -> Path:
    """The folder that `build` fills, made again only when the recipe changes."""
    folder = CACHE / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"
    if not folder.exists():
        print(f"Building {folder}. This takes some minutes, once.", file=sys.stderr)
        unfinished = folder.with_suffix(".unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        build(unfinished)
        unfinished.rename(folder)
    return folder
