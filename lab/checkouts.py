"""The two versions that the guest is given: the working tree, and the release before it."""

import io
import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path

from lab.guide import GUIDE, Guide

CHECKOUT = Path(__file__).resolve().parents[1]
RELEASE, RELEASE_COMMIT = "1.0.0", "ecab981"


@dataclass(frozen=True, slots=True)
class Checkout:
    """`archive` is a tar file of the whole tree."""

    archive: bytes

    def guide(self) -> Guide:
        with tarfile.open(fileobj=io.BytesIO(self.archive)) as tar:
            page = tar.extractfile(GUIDE)
            assert page is not None
            return Guide.parse(page.read().decode())


def working_tree() -> Checkout:
    """With changes that are not yet committed, and without what git ignores."""
    names = _git("ls-files", "-z", "--cached", "--others", "--exclude-standard").decode()
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name in filter(None, names.split("\0")):
            if (CHECKOUT / name).exists():
                tar.add(CHECKOUT / name, name)
    return Checkout(archive.getvalue())


def release() -> Checkout | None:
    """None if this clone lacks the commit, as a shallow one does."""
    try:
        return Checkout(_git("archive", RELEASE_COMMIT))
    except subprocess.CalledProcessError:
        return None


def _git(*words: str) -> bytes:
    return subprocess.check_output(["git", "-C", CHECKOUT, *words], stderr=subprocess.PIPE)
