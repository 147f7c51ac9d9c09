"""The errors that reach a user as a message instead of a traceback."""


class HealthcheckError(Exception):
    """Something that the operator can put right. The message names the cause."""


class InputError(HealthcheckError):
    """A file, a row or a value cannot be read."""


class TooLargeError(InputError):
    """Past a stated limit."""

    outcome = "too large"


class ReplyError(InputError):
    """The reply ended badly. `outcome` is what the poll is recorded as."""

    def __init__(self, outcome: str, detail: str) -> None:
        super().__init__(detail)
        self.outcome = outcome
