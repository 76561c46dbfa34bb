"""Files that a model hears of by name only."""

import re
import unicodedata
from collections.abc import Callable

from jolli_server.errors import BadInput
from jolli_server.settings import Settings

_GENERATED = re.compile(
    r"(^|/)(go\.sum|npm-shrinkwrap\.json|Package\.resolved|[^/]*([.-]lock\.(json|ya?ml|hcl)|\.lock(b|file)?"
    r"|\.min\.(js|css)|\.(js|css)\.map))$"
)
_SECRET = re.compile(
    r"(^|/)(\.env(rc|[._-][^/]*)?|[^/]*\.(env|pem|key|p12|pfx|tfvars)|id_(rsa|ed25519|ecdsa)|\.(netrc|npmrc|pypirc))$",
    re.IGNORECASE,
)


def is_generated(path: str) -> bool:
    return bool(_GENERATED.search(path))


def reasons(settings: Settings) -> Callable[[str], str]:
    """A function from a path to why its content is held back, or "" if it is not."""
    excluded: Callable[[str], object] = lambda _: False  # noqa: E731
    if settings.exclude_patterns:
        import pathspec

        try:
            spec = pathspec.GitIgnoreSpec.from_lines(map(_as_meant, settings.exclude_patterns))
        except ValueError as error:
            raise BadInput(f"`excludePatterns`: {error}.", "Correct it with `jolli configure --set`.") from None
        excluded = lambda path: spec.match_file(_folded(path))  # noqa: E731

    def reason(path: str) -> str:
        if _SECRET.search(path):
            return "may hold secrets"
        return "excluded" if excluded(path) else "generated" if is_generated(path) else ""

    return reason


def _as_meant(pattern: str) -> str:
    """A pattern that git would never match, such as `./secrets` or `secrets\\prod`, must not let its files out."""
    return re.sub(r"^(!?)\./", r"\1/", re.sub(r"\\(?=[\w.*]|$)", "/", _folded(pattern.strip())))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()
