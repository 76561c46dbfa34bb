"""A memory as a TOML file for a person to edit, and that file as the params of `jolli/edit`."""

import textwrap
import tomllib

import msgspec

from jolli_server.errors import BadInput
from jolli_server.features.edit import Editable, TopicEdit
from jolli_server.methods.edit import EditParams

_FIELDS = {
    "title": "title",
    "category": "category",
    "importance": "importance",
    "why": "trigger",
    "decisions": "decisions",
    "implementation": "response",
    "follow-ups": "todo",
}
_ONE_LINE = "title", "category", "importance"
_HELP = """\
Save and close to keep your changes. Delete a [[topic]] to remove it, or add one without a number. The passages of
conversation are private, unless you list their numbers in `quote`: those are shared with the memory."""


class _Topic(msgspec.Struct, rename={field: key for key, field in _FIELDS.items()}, forbid_unknown_fields=True):
    number: int | None = None
    title: str = ""
    category: str = ""
    importance: str = ""
    trigger: str = ""
    decisions: str = ""
    response: str = ""
    todo: str = ""
    quote: list[int] = []


class _Form(msgspec.Struct, forbid_unknown_fields=True):
    recap: str
    topic: list[_Topic] = []


def write(memory: Editable) -> str:
    lines = [_comment(f"{memory.commit_hash[:8]} {memory.subject}"), _comment(_HELP), "", _pair("recap", memory.recap)]
    for topic in memory.topics:
        lines += ["", "[[topic]]", f"number = {topic.number}"]
        lines += [_pair(key, getattr(topic, field)) for key, field in _FIELDS.items()]
        lines += [_comment(f"Passage {p.number}: {p.text or '(not on this machine)'}") for p in topic.passages]
        lines += [f"quote = {[p.number for p in topic.passages if p.quoted]}"] * bool(topic.passages)
    return "\n".join(lines) + "\n"


def read(text: str, seen: Editable) -> EditParams:
    try:
        form = msgspec.convert(tomllib.loads(text.removeprefix("\ufeff")), _Form)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"The edited file is not valid: {error}.") from None
    quoted = {topic.number: {p.number for p in topic.passages if p.quoted} for topic in seen.topics}
    kept = [topic.number for topic in form.topic if topic.number is not None]
    if len(kept) != len(set(kept)):
        raise BadInput("Two topics have the same number.", "Leave the number out of a new topic.")
    edits = [TopicEdit(number, remove=True) for number in quoted if number not in kept]
    for topic in form.topic:
        unquote = sorted(quoted.get(topic.number or 0, set()) - set(topic.quote))
        edits.append(TopicEdit(**msgspec.structs.asdict(topic), unquote=unquote))
    return EditParams(commit=seen.commit_hash, revision=seen.revision, recap=form.recap, topics=edits)


def _pair(key: str, value: str) -> str:
    if key in _ONE_LINE or "'''" in value or not value.replace("\n", "").isprintable():
        return f"{key} = {msgspec.json.encode(value).decode()}".replace("\x7f", "\\u007f")  # JSON's strings are TOML's.
    return f"{key} = '''\n{value}\n'''" if value else f"{key} = '''\n'''"


def _comment(text: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return textwrap.fill(printable, 100, initial_indent="# ", subsequent_indent="# ")
