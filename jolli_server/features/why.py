"""From lines of code to the topics that explain them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from jolli_server import render
from jolli_server.capture.inherit import REPLACED
from jolli_server.errors import BadInput, NotFound
from jolli_server.features.recall import branches
from jolli_server.features.search import words
from jolli_server.git import blame, diff
from jolli_server.git.repo import Repo
from jolli_server.records import Memory, Record, Shape, Status, Topic
from jolli_server.store.index import Stored
from jolli_server.store.workspace import Workspace

MAX_FILE_BYTES = 2_000_000
_MAX_SOURCES = 50
_PARAGRAPH = 12
_MEANINGFUL = re.compile(r"\w")


class Reason(Record):
    lines: list[tuple[int, int]]
    """The first and last line of each run that it explains, counted from 1."""
    commit_hash: str
    commit_message: str
    """The subject."""
    commit_author: str
    commit_date: str
    status: Status
    topic: Topic
    """Without `response`: the code itself is at hand."""
    written_in: str = ""
    """The commit that first had these lines, if this one squashed it."""


class Why(Shape):
    file: str
    """From the top of the work tree."""
    reasons: list[Reason]
    """In the order of the file."""
    omitted: int = 0
    """How many more there are than `limit`."""
    message: str = ""
    """What stands in the way, when there is no reason."""


def explain(ws: Workspace, typed: str, first: int | None, last: int | None, text: str | None, limit: int) -> Why:
    """With no lines, the whole file. `text` is its content, if that is not what is on disk."""
    path = _located(ws, typed)
    name = path.relative_to(ws.repo.root).as_posix()
    text = _read(path) if text is None else text
    if len(text) > MAX_FILE_BYTES or "\0" in text:
        raise BadInput(f"{name} is binary, or larger than {MAX_FILE_BYTES:,} bytes.", "Try `jolli search --file`.")
    lines = text.removesuffix("\n").split("\n")
    wanted = _wanted(name, lines, first, last)
    head = branches.checked_out(ws)[1]
    origins = blame.origins(ws.repo, head, name, text) if head else None
    if origins is None:
        return Why(name, [], message=f"{name} has not been committed.")
    by_origin: dict[blame.Origin, list[int]] = defaultdict(list)
    for at in wanted:
        if origin := origins[at]:
            by_origin[origin].append(at)
    found = ws.index.many(origin.commit for origin in by_origin)
    places: dict[tuple[str, int, str], list[int]] = defaultdict(list)
    for (commit, old_name), numbers in by_origin.items():
        if commit in found:
            chooser = _Chooser(ws, found[commit].memory, old_name)
            for at in numbers:
                places[commit, *chooser.choose(lines, at)].append(at)
    # Those that explain the most lines are the last to be left out.
    kept = sorted(sorted(places, key=lambda key: -len(places[key]))[:limit], key=lambda key: min(places[key]))
    reasons = [_reason(ws, found[key[0]], key[1], key[2], _runs(lines, places[key])) for key in kept]
    return Why(name, reasons, len(places) - len(kept), "" if places else _nothing(wanted, by_origin))


def markdown(why: Why) -> str:
    more = [f"*{render.count(why.omitted, 'more reason')}: raise the limit, or name some lines.*"] * bool(why.omitted)
    return "\n\n".join([*(described(reason, _span(reason)) for reason in why.reasons), *more]) or why.message


def described(reason: Reason, span: str = "") -> str:
    facts = [span, render.code(reason.commit_hash[:8]), render.plain(reason.commit_author), reason.commit_date[:10]]
    facts += [render.plain(reason.commit_message) * (reason.commit_message != reason.topic.title)]
    facts += [reason.written_in and f"first written in {render.code(reason.written_in[:8])}"]
    facts += ["**this commit was reverted**" * (reason.status == "reverted")]
    body = render.topic(replace(reason.topic, files_affected=[]))
    return "\n\n".join(filter(None, [f"### {render.plain(reason.topic.title)}", " · ".join(filter(None, facts)), body]))


class _Chooser:
    """Picks among a commit's topics: by file, then by the squashed commit that added the line, then by shared words."""

    def __init__(self, ws: Workspace, memory: Memory, path: str) -> None:
        self.topics = dict(enumerate(memory.topics))
        self.topics = {at: t for at, t in self.topics.items() if path in t.files_affected} or self.topics
        self.topics = {at: t for at, t in self.topics.items() if not t.decisions.startswith(REPLACED)} or self.topics
        self.added = _added_by_sources(ws, memory, path) if len(self.topics) > 1 else {}
        self.telling: dict[int, set[str]] = {}
        if len(self.topics) > 1:
            texts = {at: f"{t.title} {t.trigger} {t.response} {t.decisions}" for at, t in self.topics.items()}
            terms = {at: _terms(text) for at, text in texts.items()}
            seen = Counter(term for each in terms.values() for term in each)
            self.telling = {at: {term for term in each if seen[term] < len(terms)} for at, each in terms.items()}
            self.named = {at: _terms(*text.split("`")[1::2]) & self.telling[at] for at, text in texts.items()}

    def choose(self, lines: list[str], at: int) -> tuple[int, str]:
        """The topic's place in the memory, and the source that added the line if that is known."""
        if not self.telling:
            return next(iter(self.topics), -1), ""
        source = self.added.get(blame.squeezed(lines[at]))
        titles = [topic.title for topic in source.topics] if source else []
        inherited, here, paragraph = _terms(*titles), _terms(lines[at]), _terms(*_paragraph(lines, at))
        around = {place: len(telling & paragraph) for place, telling in self.telling.items()}
        most = max(1, *around.values())

        def fit(place: int) -> tuple[bool, float, bool]:
            """One stray word on the line loses to its paragraph. Two win, and so does a name quoted as code."""
            topic, telling = self.topics[place], self.telling[place]
            score = len(telling & here) + len(self.named[place] & here) + 1.5 * (around[place] == most)
            # A model may have reworded the source's titles, and then their words must do.
            score += 0 if topic.title in titles else 3 * len(telling & inherited)
            return topic.title in titles, score, topic.importance != "minor"

        return max(self.topics, key=fit), source.commit_hash if source else ""


def _added_by_sources(ws: Workspace, memory: Memory, path: str) -> dict[str, Memory]:
    """The lines that only one of the squashed commits added, as far as git still has those commits."""
    seen, level, leaves = {memory.commit_hash}, [memory], []
    while level and len(seen) < _MAX_SOURCES:
        wanted = [link.commit for each in level for link in each.sources if link.commit not in seen][:_MAX_SOURCES]
        seen.update(wanted)
        level = [stored.memory for stored in ws.index.many(wanted).values()]
        leaves += [source for source in level if not source.sources and path in (source.files or [path])]
    added = [(line, s) for s in leaves if len(leaves) > 1 for line in _added(ws.repo, s.commit_hash, path)]
    times = Counter(line for line, _ in added)
    return {line: source for line, source in added if times[line] == 1}


@lru_cache(maxsize=256)
def _added(repo: Repo, commit: str, path: str) -> set[str]:
    return {blame.squeezed(line) for file in diff.of_commit(repo, commit, paths=[path]) for line in file.changed("+")}


def _terms(*texts: str) -> set[str]:
    return set().union(*map(_terms_of, texts))


@lru_cache(maxsize=1024)
def _terms_of(text: str) -> set[str]:
    return set(words.terms(text[:4000]).split()) - words.FILLER


def _paragraph(lines: list[str], at: int) -> list[str]:
    start = end = at
    while start > max(0, at - _PARAGRAPH) and lines[start - 1].strip():
        start -= 1
    while end < min(len(lines), at + _PARAGRAPH) and lines[end].strip():
        end += 1
    return lines[start:end]


def _reason(ws: Workspace, stored: Stored, place: int, source: str, runs: list[tuple[int, int]]) -> Reason:
    memory = stored.memory
    topic = memory.topics[place] if memory.topics else Topic(memory.subject, memory.recap, "", "")
    topic = replace(topic, response="", evidence=ws.private.reveal(topic.evidence))
    facts = memory.commit_hash, memory.subject, memory.commit_author, memory.commit_date
    return Reason(runs, *facts, stored.status, topic, source)


def _runs(lines: list[str], places: list[int]) -> list[tuple[int, int]]:
    """Blank lines and lone brackets do not break a run."""
    runs: list[tuple[int, int]] = []
    for at in sorted(places):
        joins = runs and not any(_MEANINGFUL.search(lines[between]) for between in range(runs[-1][1], at))
        runs.append((runs.pop()[0] if joins else at + 1, at + 1))
    return runs


def _span(reason: Reason) -> str:
    runs = [str(first) if first == last else f"{first}-{last}" for first, last in reason.lines]
    return f"line{'s' * (not ','.join(runs).isdigit())} {', '.join(runs[:8])}{', …' * (len(runs) > 8)}"


def _wanted(name: str, lines: list[str], first: int | None, last: int | None) -> list[int]:
    """A surviving bracket keeps no decision alive, so only a line that is asked about alone may be one."""
    start, end = 1 if first is None else first, last if last is not None else first or len(lines)
    if not 1 <= start <= min(end, len(lines)):
        asked = str(start) if start == end else f"{start}-{end}"
        raise BadInput(f"{name} has {render.count(len(lines), 'line')}, so no line {asked}.", "Lines count from 1.")
    if start == end:
        return [start - 1] if lines[start - 1].strip() else []
    return [at for at in range(start - 1, min(end, len(lines))) if _MEANINGFUL.search(lines[at])]


def _nothing(wanted: list[int], origins: Iterable[blame.Origin]) -> str:
    hashes = list(dict.fromkeys(origin.commit[:8] for origin in origins))
    if "" in hashes:
        return "This is older than the shallow clone's history. `git fetch --unshallow` brings the rest."
    if hashes:
        return f"No memory explains this. `jolli backfill --hashes {','.join(hashes[:5])}` makes one from the commit."
    return "This has not been committed." if wanted else "There is no code here."


def _located(ws: Workspace, typed: str) -> Path:
    """From the caller's folder, or else from the top: an agent in a subfolder writes paths either way."""
    if "\0" in typed:
        raise BadInput("A file's name cannot hold a NUL character.")
    path, from_top = ws.ctx.path(typed), ws.repo.root / typed
    path = (from_top if from_top.exists() and not path.exists() else path).resolve()
    if not path.is_relative_to(ws.repo.root):
        raise BadInput(f"{typed} is outside the repository.", "Name a file inside it.")
    return path


def _read(path: Path) -> str:
    if not path.is_file():
        raise NotFound(f"{path} is not a file.", "For a folder or a deleted file, try `jolli search --file`.")
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    return content.decode("latin-1" if len(content) > MAX_FILE_BYTES else "utf-8", "replace")
