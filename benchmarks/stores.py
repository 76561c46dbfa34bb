"""Made-up repositories with their memories in the original Jolli's branch, which it reads and we import.

Commits come in branches of equal length. The last is checked out and unmerged, and the newest 500 still exist.
"""

import hashlib
import itertools
import json
import random
import subprocess
import time
from typing import NamedTuple

from jolli_server.features.importing import BRANCH
from jolli_server.records import timestamp

PER_BRANCH, LIVE_BRANCHES = 20, 500
_SYLLABLES = [a + b for a in "bcdfglmnprstv" for b in "aeiou"]
_SPELLING = random.Random(0)
WORDS = [*dict.fromkeys("".join(_SPELLING.choices(_SYLLABLES, k=_SPELLING.randint(2, 4))) for _ in range(26_000))]
"""The commonest first: the word of rank n is used 1/n as often, as in real text."""
_WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


class Store(NamedTuple):
    memories: int
    branch: str
    word: str
    """Only one memory has it."""
    commit: str
    """That memory's."""
    file: str
    """Its last line was written by a commit with a memory."""


def build(repo, memories, commits=0, *, open_every=0):
    """The newest of `commits` have memories, of about 3.5 KB each. Every `open_every`th branch stays unmerged."""
    rng, commits = random.Random(1), max(commits, memories)
    changes = _write_code(repo, rng, commits, open_every)[-memories:]
    _write_memories(repo, rng, changes)
    repo.git("switch", "-qf", changes[-1].branch)
    repo.git("pack-refs", "--all")
    return Store(memories, changes[-1].branch, rare(memories // 2), changes[memories // 2].hash, changes[-1].path)


def adopt(repo):
    """Import the memories, and delete the original's branch as a person who has moved in would."""
    repo.jolli("import")
    repo.git("update-ref", "-d", BRANCH)


def rare(number):
    """A word in no prose, and no prefix of another."""
    return "zq" + "".join("bcdfghjklm"[int(digit)] for digit in f"{number * 7919 % 10**7:07}") + "x"


def prose(rng, sentences, length=11):
    texts = (" ".join(rng.choices(WORDS, cum_weights=_WEIGHTS, k=length)) for _ in range(sentences))
    return " ".join(f"{text.capitalize()}." for text in texts)


class _Change(NamedTuple):
    hash: str
    branch: str
    path: str
    subject: str
    at: int


def _write_code(repo, rng, count, open_every):
    length = max(PER_BRANCH, count // LIVE_BRANCHES) if open_every else PER_BRANCH
    first, last = int(time.time()) - 60 * count - 3600, (count - 1) // length
    trunk, stream, changes, files, tips = repo.git("rev-parse", "HEAD"), [], [], {}, {}
    for n in range(count):
        group = n // length
        branch, path = (
            f"feature/{WORDS[100 + group]}-{group}",
            f"src/part{rng.randrange(20)}/unit{rng.randrange(25)}.py",
        )
        lines = "".join(f"value_{n}_{line} = {prose(rng, 1, 3)!r}\n" for line in range(4))
        files[path] = [*files.get(path, [])[-49:], lines]
        changes.append(change := _Change("", branch, path, prose(rng, 1, 7)[:-1], first + 60 * n))
        stream.append(_commit(n + 1, change.at, change.subject))
        stream.append(f"from {tips.get(branch, trunk)}\n{_file(path, ''.join(files[path]))}\nget-mark :{n + 1}\n")
        tips[branch] = f":{n + 1}"
        if (n + 1) % length == 0 and group < last and (not open_every or (group + 1) % open_every):
            trunk = tips[branch]
    kept = [*list(tips.items())[-LIVE_BRANCHES:], ("main", trunk)]
    stream += [f"reset refs/heads/{name}\nfrom {tip}\n\n" for name, tip in kept]
    hashes = repo.git("fast-import", "--quiet", stdin="".join(stream)).split()
    return [change._replace(hash=hash) for change, hash in zip(changes, hashes, strict=True)]


def _write_memories(repo, rng, changes):
    """Only blobs go through `fast-import`, which takes quadratic time to fill one folder."""
    command, entries, blobs = ["git", "fast-import", "--quiet", "--depth=0"], [], {}
    with subprocess.Popen(command, cwd=repo.root, env=repo.sandbox.env, stdin=subprocess.PIPE) as git:

        def put(path, value):
            content = json.dumps(value).encode()
            git.stdin.write(b"blob\ndata %d\n%s\n" % (len(content), content))
            blobs[path] = hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()

        for n, (hash, branch, path, subject, at) in enumerate(changes):
            topics = [_topic(rng, path) for _ in range(rng.randint(1, 3))]
            topics[0]["decisions"] += f" Called {rare(n)}."
            facts = {"commitHash": hash, "commitMessage": subject, "branch": branch, "commitType": "commit"}
            facts |= dict.fromkeys(("commitDate", "generatedAt"), timestamp(at))
            facts["diffStats"] = {"filesChanged": 1, "insertions": 4, "deletions": 0}
            text = {"topics": topics, "recap": prose(rng, 3), "transcripts": [hash]}
            put(f"summaries/{hash}.json", {"version": 5, "commitAuthor": "Dev"} | facts | text)
            said = [{"role": role, "content": prose(rng, 2)} for role in ("human", "assistant")]
            put(f"transcripts/{hash}.json", {"sessions": [{"sessionId": hash, "source": "claude", "entries": said}]})
            entries.append(facts | {"parentCommitHash": None, "topicCount": len(topics)})
        put("index.json", {"version": 3, "entries": entries})
        done = {"version": 1, "status": "completed", "migratedCount": 0, "skippedCount": 0, "fresh": True}
        put("schema-v5-migration.json", done | dict.fromkeys(("startedAt", "completedAt"), timestamp()))
    index = {"GIT_INDEX_FILE": str(repo.sandbox.folder / "index")}
    listing = "".join(f"100644 {blobs[path]}\t{path}\n" for path in sorted(blobs))
    repo.git("update-index", "--index-info", stdin=listing, env=index)
    repo.git("update-ref", BRANCH, repo.git("commit-tree", "-m", "Add summaries", repo.git("write-tree", env=index)))


def _topic(rng, path):
    text = {"title": prose(rng, 1, 8)[:-1], "trigger": prose(rng, 3), "response": prose(rng, 6)}
    decisions = "\n".join(f"- **{prose(rng, 1, 3)[:-1]}**: {prose(rng, 4)}" for _ in range(2))
    return text | {"decisions": decisions, "filesAffected": [path], "category": "feature", "importance": "major"}


def _commit(mark, at, message):
    who = f"committer Dev <dev@example.com> {at} +0000"
    return f"commit refs/heads/main\nmark :{mark}\n{who}\ndata {len(message)}\n{message}\n"


def _file(path, text):
    return f"M 100644 inline {path}\ndata {len(text)}\n{text}\n"
