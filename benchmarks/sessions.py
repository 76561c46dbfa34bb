"""Reading a long transcript, then its tail, and finding a commit's turns among many sessions."""

import json
import multiprocessing
import re
import resource
import sys
import time
from datetime import datetime
from pathlib import Path

from timing import report, scratch, timed

from jolli_server.capture import attribute, catalog
from jolli_server.capture.edits import Scene
from jolli_server.context import Context
from jolli_server.features import pending
from jolli_server.git import diff
from jolli_server.records import timestamp
from jolli_server.store.workspace import Workspace

SAMPLES = Path(__file__).parents[1] / "tests" / "samples"
LONG, SIZE, SESSIONS, OURS = 100_000_000, 4_000_000, 500, 25
AMONG = f"among {SESSIONS} sessions of {SIZE // 10**6} MB, {OURS} of this project"
AGENTS = ("claude", "codex", "gemini")
UUID = re.compile(r"[0-9a-f]{8}(?=-[0-9a-f]{4}-[0-9a-f]{4}-)|(?<=toolu_)\w{8}|(?<=msg_)\w{8}")


class Recording:
    """A recorded session of three turns, repeated under new ids and with other file names."""

    def __init__(self, agent):
        expected = json.loads((SAMPLES / agent / "expected.json").read_text("utf-8"))
        self.agent, self.id, self.cwd = agent, expected["session_id"], expected["cwd"]
        logs = (SAMPLES / agent).rglob("*.jsonl")
        self.text = max(logs, key=lambda path: path.stat().st_size).read_text("utf-8")

    def write(self, home, cwd, number, size, first=0):
        name, slug = f"{number:08x}{self.id[8:]}", re.sub("[^A-Za-z0-9]", "-", str(cwd))
        path = home / {
            "claude": f".claude/projects/{slug}/{name}.jsonl",
            "codex": f".codex/sessions/2027/01/02/rollout-{name}.jsonl",
            "gemini": f".gemini/tmp/{slug}/chats/session-{name[:8]}.jsonl",
        }[self.agent]  # fmt: skip
        path.parent.mkdir(parents=True, exist_ok=True)
        if self.agent == "gemini":
            (path.parents[1] / ".project_root").write_text(str(cwd))
        text = self.text.replace(self.id, "<session>").replace(self.cwd, str(cwd))
        text = re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+Z", "<time>", UUID.sub(r"\g<0><copy>", text))
        text = re.sub(r'(_at_ms":)\d+', r"\1<ms>", text)
        lines = text.replace("<session>", name).splitlines(keepends=True)
        repeated = "".join(line for line in lines[1:] if not line.startswith(('{"$set":{"messages', '{"sessionId')))
        with path.open("a", encoding="utf-8") as file:
            for copy in range(first, first + max(1, size // len(repeated))):
                when = timestamp(time.time() - 3600 * (not first))
                ms = str(int(datetime.fromisoformat(when).timestamp() * 1000))
                part = (lines[0] * (not file.tell()) + repeated).replace("<copy>", f"{number}x{copy}")
                file.write(part.replace("<time>", when).replace("<ms>", ms).replace(".py", f"_{number}_{copy}.py"))
        return path


def main():
    for agent in AGENTS:
        with scratch() as sandbox:
            long_transcript(sandbox, Recording(agent))
    with scratch() as sandbox:
        many_sessions(sandbox)


def long_transcript(sandbox, recording):
    repo = sandbox.repo()
    recording.write(sandbox.home, repo.root, 1, LONG)
    with multiprocessing.get_context("spawn").Pool(1) as fresh:
        turns, wall, cpu, peak = fresh.apply(load, (repo.root, sandbox.env))
        recording.write(sandbox.home, repo.root, 1, 0, first=LONG)
        more, tail, *_ = fresh.apply(load, (repo.root, sandbox.env))
    assert turns > 1000 and 3 <= more - turns <= 5, (turns, more)
    print(
        f"{recording.agent}, {LONG // 10**6} MB, {turns} turns: {wall:,.0f} ms (CPU {cpu:,.0f}; target 2,000), "
        f"{peak:.0f} MB at peak (target 200 MB); then its tail in {tail:.0f} ms"
    )


def load(root, env):
    wall, cpu, found = timed(lambda: catalog.load(Workspace(Context(root, env)), [str(root)], time.time()))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return len(found.logs[0].traces), wall, cpu, peak


def many_sessions(sandbox):
    """All were active within the window, and all but `OURS` ran in other projects."""
    repo, recordings = sandbox.repo(), [Recording(agent) for agent in AGENTS]
    for number in range(SESSIONS):
        cwd = repo.root if number < OURS else sandbox.folder / f"other-{number % 40}"
        recordings[number % len(AGENTS)].write(sandbox.home, cwd, number, SIZE)
    (session,) = (log for log in find(repo, None) if log.session.id.startswith("00000000"))
    edit = next(e.call.edits[0] for at in range(3) for e in catalog.entries(session, at) if e.call and e.call.edits)
    repo.write({edit.path: edit.added})
    runs = [timed(lambda: pending.show(repo.workspace())) for _ in range(5)]
    assert [each.session for each in runs[0].result.conversations] == [session.session.id]
    report(f"jolli/pending, {AMONG}", runs)
    commit = repo.commit("Retry")
    runs = [timed(lambda: find(repo, commit)) for _ in range(9)]
    assert {pick.log.session.id for pick in runs[0].result} == {session.session.id}
    report(f"a commit's turns, {AMONG} (target 200 ms)", runs)


def find(repo, commit):
    ws, now = repo.workspace(), time.time()
    logs = catalog.load(ws, [str(repo.root)], now).logs
    assert len(logs) == OURS
    if not commit:
        return logs
    scene = Scene(ws.repo, diff.of_commit(ws.repo, commit), f"{commit}^", [str(repo.root)], now)
    return attribute.attribute(ws, scene, logs, attribute.Made(commit, "Retry", []))


if __name__ == "__main__":
    main()
