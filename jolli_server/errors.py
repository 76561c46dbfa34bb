"""Expected failures. Each names its cause and the next step, and has one JSON-RPC code."""


class JolliError(Exception):
    """The request could not be carried out."""

    code = 1000

    def __init__(self, message: str, next_step: str = "") -> None:
        super().__init__(f"{message} {next_step}".strip())
        self.message = message
        self.next_step = next_step


class NotARepository(JolliError):
    """The folder is not inside a git repository."""

    code = 1001


class NotFound(JolliError):
    """There is no such commit, memory or item."""

    code = 1002


class BadInput(JolliError):
    """A value, or a file that a person edits, is not valid."""

    code = 1003


class GitError(JolliError):
    """Git is missing, or a git command failed."""

    code = 1004


class ModelError(JolliError):
    """The model gave no usable answer."""

    code = 1005

    def __init__(self, message: str, next_step: str = "", *, retry: bool = True, wait: float = 0) -> None:
        """`retry` is false when only a person can mend it; `wait` is the pause that the provider asked for."""
        super().__init__(message, next_step)
        self.retry = retry
        self.wait = wait


class NotSignedIn(JolliError):
    """There is no key for a Space server, or the server refused it."""

    code = 1010


class SpaceError(JolliError):
    """A Space server could not be reached, or refused the request."""

    code = 1011


class Cancelled(JolliError):
    """The client cancelled the request."""

    code = -32800
