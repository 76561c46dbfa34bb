"""Proposing a commit message: from the model when there is one, and otherwise from what git knows."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable

from jolli_server import render
from jolli_server.capture import budget, model
from jolli_server.errors import BadInput, ModelError
from jolli_server.git import commits
from jolli_server.git.diff import FileDiff
from jolli_server.llm import ship_prompts
from jolli_server.llm.base import Reply
from jolli_server.records import Memory
from jolli_server.redact import redact
from jolli_server.store.workspace import Workspace

SUBJECT_LIMIT = 72
NOISE = re.compile(r"(fixup|squash|amend)! |(wip|tmp|temp|typo|oops)\W*$", re.IGNORECASE)
"""A message that says nothing about the finished work."""
_INPUT_LIMIT = 60_000
_CONVENTIONAL = re.compile(r"^[a-z]+(\(.+?\))?!?: ")
_TRAILER = re.compile(r"\n([\w-]+-by|Change-Id): .+", re.IGNORECASE)
_VERBS = {"added": "Add", "deleted": "Remove", "renamed": "Move"}
_KINDS = {
    "docs": re.compile(r"(^|/)docs?/|\.(md|rst|adoc)$"),
    "test": re.compile(r"(^|/)(tests?/|__tests__/|test_)|[._](test|spec)\."),
    "ci": re.compile(r"^\.(github/workflows|ci|circleci)/|^\.gitlab-ci"),
}


def ask(ws: Workspace, system: str, material: Callable[[int], str], shape: type[Reply]) -> tuple[Reply | None, str]:
    """The model's reply to `material(room)`. With none, the second value says why if the person should know."""
    try:
        if not (provider := model.provider(ws)):
            return None, ""
        ws.ctx.progress("Asking the model")
        return model.ask(ws, provider, system, material(min(_INPUT_LIMIT, provider.budget - len(system))), shape)[0], ""
    except ModelError as error:
        return None, f"This was written without the model. {error}"


def write(ws: Workspace, system: str, material: Callable[[int], str], recent: list[str]) -> tuple[str, str]:
    """A message from the model in the style of `recent`, or "" and the reason."""

    def with_style(room: int) -> str:
        examples = f"<recent-messages>\n{fitted(recent, room // 10)}\n</recent-messages>\n\n"
        return examples + material(room - len(examples))

    reply, problem = ask(ws, system, with_style, ship_prompts.Message)
    if not reply or not reply.subject.strip():
        return "", problem
    return f"{' '.join(reply.subject.split())}\n\n{reply.body.strip()}".strip(), ""


def recent(ws: Workspace, tip: str) -> list[str]:
    return [commit.message for commit in commits.log(ws.repo, [tip] if tip else [], "--no-merges", "-15")]


def fitted(texts: list[str], room: int) -> str:
    """The texts together in `room` characters. Short ones stay whole, and the long ones share the rest."""
    texts = [redact(text) for text in texts]  # A secret that is cut in two can no longer be recognised.
    limit = budget.fair_share([len(text) + 2 for text in texts], room)
    return "\n\n".join(text[: max(0, limit - 2)] for text in texts)


def told(message: str, memory: Memory | None) -> str:
    """A commit and its reasoning for a model to read, with nothing from the private conversation."""
    parts = [f"Commit: {message}"]
    if memory:
        parts += [memory.recap, *(text for t in memory.topics for text in (t.title, t.trigger, t.decisions))]
    return "\n".join(dict.fromkeys(filter(None, parts)))


def from_files(files: list[FileDiff], recent: list[str]) -> str:
    """A subject that names the files, with the prefix and capitals that most recent messages have."""
    verbs = {_VERBS.get(file.status, "Update") for file in files}
    verb = verbs.pop() if len(verbs) == 1 else "Update"
    names = list(dict.fromkeys(posixpath.basename(file.path) for file in files))
    folder = posixpath.commonpath([posixpath.dirname(file.path) for file in files])
    what = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    if len(files) == 1 and files[0].old_path:
        what = f"{files[0].old_path} to {files[0].path}"
    elif len(files) > 1 and (len(what) > SUBJECT_LIMIT - 16 or len(names) < len(files)):
        what = render.count(len(files), "file") + f" in {folder}" * bool(folder)
    bare = [_CONVENTIONAL.sub("", message, count=1) for message in recent]
    if sum(message[:1].islower() for message in bare) * 2 > len(recent):
        verb = verb.lower()
    if sum(bool(_CONVENTIONAL.match(message)) for message in recent) * 2 <= len(recent):
        return f"{verb} {what}"
    kinds = Counter(next((k for k, paths in _KINDS.items() if paths.search(file.path)), "") for file in files)
    kind = next(iter(kinds)) if len(kinds) == 1 else ""
    return f"{kind or ('feat' if verb.lower() == 'add' else 'chore')}: {verb} {what}"


def bullet(text: str) -> str:
    return "- " + re.sub(r"\n(?=.)", "\n  ", text)


def split_trailers(message: str) -> tuple[str, list[str]]:
    """A message without its sign-offs and credits, and those lines."""
    return _TRAILER.sub("", message).strip(), [match[0].strip() for match in _TRAILER.finditer(message)]


def with_trailers(message: str, replaced: list[str]) -> str:
    """The message, ending with the sign-offs and credits of those that it replaces."""
    trailers = dict.fromkeys(line for old in replaced for line in split_trailers(old)[1])
    return "\n".join([split_trailers(message)[0], "", *trailers]).strip()


def checked(message: str) -> str:
    """A person's message, with the line ends that git expects."""
    if "\0" in message:
        raise BadInput("The commit message holds a NUL character.", "Remove it.")
    if not (message := message.removeprefix("\ufeff").replace("\r\n", "\n").strip()):
        raise BadInput("The commit message is empty.", "Write one, or let jolli propose it.")
    return message + "\n"
