"""Errors written for users to read."""


class BeckmannError(Exception):
    """Something failed for a reason that the user can act on. Commands exit with 1."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause
        self.remedy = remedy


class UsageError(BeckmannError):
    """The request itself is wrong: a bad setting, name or argument. Commands exit with 2."""
