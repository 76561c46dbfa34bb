"""The one way to say no. A page, the API and MCP each show it in their own form."""

from http import HTTPStatus


class Refusal(Exception):
    def __init__(self, status: int, message: str, code: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.code = code or HTTPStatus(status).name.lower()


def not_found() -> Refusal:
    """What is hidden must look exactly like what does not exist."""
    return Refusal(404, "There is nothing here, or you do not have access to it.")


def line(text: str, what: str, most: int = 80) -> str:
    """A required name, on one line."""
    text = " ".join(text.replace("\0", "").split())
    if not 0 < len(text) <= most:
        raise Refusal(400, f"{what} must have from 1 to {most} characters.")
    return text
