"""HTML to PDF, in this process or in one that loads its libraries while the report is made."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from collectors.errors import HealthcheckError

# With a smaller database, the report is ready before a second process would be.
_WORTHWHILE_BYTES = 50 << 20
# Given HTML, begins its PDF and returns the call that waits for it.
Press = Callable[[str], Callable[[], bytes]]


def to_pdf(html: str) -> bytes:
    """Rendering reads no file and no URL: all that it may fetch is a data: address."""
    try:
        from weasyprint import HTML, URLFetcher
    except OSError as error:
        raise HealthcheckError(
            "the PDF needs Pango and a font; on Debian or Ubuntu run: sudo apt-get install "
            "libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 fonts-inter"
        ) from error
    pdf: bytes = HTML(string=html, url_fetcher=URLFetcher(allowed_protocols={"data"})).write_pdf()
    return pdf


@contextmanager
def second_press(database: Path) -> Iterator[Press | None]:
    """A press for one report of this database, on another core. None where that gains nothing."""
    if not database.exists() or database.stat().st_size < _WORTHWHILE_BYTES:
        yield None
        return
    command = [sys.executable, "-P", "-m", __name__]
    with (
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as child,
        ThreadPoolExecutor(1) as courier,
    ):

        def begin(html: str) -> Callable[[], bytes]:
            reply = courier.submit(child.communicate, html.encode())

            def finish() -> bytes:
                pdf = reply.result()[0]
                # Doing it again here raises whatever stopped the child.
                return to_pdf(html) if child.returncode else pdf

            return finish

        try:
            yield begin
        finally:
            child.kill()


if __name__ == "__main__":
    import gc
    import os

    gc.disable()
    to_pdf("<p>Fonts are loaded on first use.</p>")
    sys.stdout.buffer.write(to_pdf(sys.stdin.buffer.read().decode()))
    sys.stdout.buffer.flush()
    # Whoever waits for the PDF would also wait for every box of its layout to be freed.
    os._exit(0)
