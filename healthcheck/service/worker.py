"""What a child process runs. Each line of its input asks for a job, or for a report."""

import os
import signal
import sys
import threading
import traceback
from pathlib import Path
from queue import SimpleQueue

import orjson

from collectors.errors import HealthcheckError
from healthcheck.home import Home
from healthcheck.process import prepare_process
from healthcheck.service.children import DONE, FAILED

_NICENESS = 10
_LONGEST_ANSWER = 2000


def _answer(home: Home, name: str, argument: str) -> tuple[str, str]:
    try:
        if name == "report":
            from healthcheck.service.requested import write_requested

            return DONE, write_requested(home, argument)
        from healthcheck.service.jobs import JOBS

        [job] = (job for job in JOBS if job.name == name)
        return DONE, job.work(home, argument)
    except (HealthcheckError, OSError) as error:
        return FAILED, str(error)
    except Exception as error:
        traceback.print_exc()
        return FAILED, f"{type(error).__name__}: {error}"


def _listen(requests: SimpleQueue[bytes]) -> None:
    """In a thread of its own, so that the parent's end also stops work that is under way."""
    for line in sys.stdin.buffer:
        requests.put(line)
    os._exit(0)


def main(home: Home) -> None:
    os.nice(_NICENESS)
    prepare_process()
    requests = SimpleQueue[bytes]()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    while True:
        ending, text = _answer(home, *orjson.loads(requests.get()))
        line = ending + " ".join(text.split())[:_LONGEST_ANSWER]
        sys.stdout.buffer.write(line.encode(errors="replace") + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    try:
        main(Home(Path(sys.argv[1])))
    except (SystemExit, KeyboardInterrupt):
        # A poll has closed its logins. An ordinary exit would trip over the thread that listens.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)
