"""One line of `healthcheck doctor`."""

from typing import Literal

# A note is worth knowing, and does not change the exit status.
Diagnosis = tuple[Literal["ok", "note", "FAIL"], str]
