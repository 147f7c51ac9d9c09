"""The one kind of error that reaches a user as a message instead of a traceback."""


class HealthcheckError(Exception):
    """Something that the operator can put right. The message names the cause."""


class InputError(HealthcheckError):
    """A file, a row or a value cannot be read."""
