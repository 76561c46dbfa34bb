"""Random histories against real git: each live commit must hold exactly the conversation that made it.

Every piece of work has a name (w1, w2 ...) that is in its lines and in its one turn, so a commit's own diff says
which turns belong to it. JOLLI_HISTORIES sets how many histories are played, and JOLLI_SEED which ones.
"""

import gc
import json
import os
import re
import signal
import sys
import tempfile
from collections import Counter
from itertools import count

import pytest
from hypothesis import Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from jolli_server.capture import schedule, worker
from jolli_server.capture.queue import Queue
from jolli_server.features.install import scripts
from jolli_server.store import connections
from support.chat import Chat, code
from support.model import FakeModel, instance, schema_of
from support.sandbox import Sandbox

STEPS = 25
PLAYED, FAULTS = Counter(), Counter()
BRANCHES = "main", "one", "two"
SHARED = "".join(f"# above {n}\n# slot {n}.\n# below {n}\n\n" for n in range(6 * STEPS))

some = st.integers(0, 99)
depths = st.integers(2, 4)
work = st.tuples(
    st.sampled_from(["new file", "shared file"]), st.sampled_from(["new session", "same session", "by hand"])
)
# Whether git runs its hooks, what capture does before the next operation, and at which step it is killed if it is.
afterwards = st.sampled_from(["nothing"] * 6 + ["run"] * 2 + ["outage", "kill"])
manner = st.tuples(st.sampled_from([True, False]), afterwards, st.integers(1, 90))


@pytest.mark.timeout(0 if "JOLLI_HISTORIES" in os.environ else 300)
@pytest.mark.skipif(not hasattr(os, "fork"), reason="a worker is forked to be killed")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_each_live_commit_holds_exactly_the_conversation_that_made_it():
    histories = int(os.environ.get("JOLLI_HISTORIES", 6))
    chosen = settings(max_examples=histories, stateful_step_count=STEPS, phases=[Phase.generate], derandomize=False)
    run_state_machine_as_test(seed(int(os.environ.get("JOLLI_SEED", 0)))(Histories), settings=chosen)
    print(f"\n{PLAYED.total()} operations: {dict(PLAYED)}, with {dict(FAULTS)}")


class Histories(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.model = tempfile.TemporaryDirectory(), FakeModel().__enter__()
        self.model.reply, self.model.retry_after = name_the_turns, 3000
        self.sandbox = Sandbox(self.folder.name)
        self.sandbox.env |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "sk-ant-made-up"}
        self.sandbox.env["JOLLI_NO_DAEMON"] = "1"
        self.repo = self.sandbox.repo()
        self.start = self.repo.commit("Share a file", {"shared.py": SHARED})
        for branch in BRANCHES[1:]:
            self.repo.git("branch", branch)
        self.repo.enable()
        # Hooks leave their notes, and this machine says when capture runs.
        scripts.launcher_path(self.sandbox.env).write_text("exit 0\n")
        self.chat, self.numbers, self.story = Chat(self.repo), count(1), []
        self.talked, self.divided = set(), set()

    def teardown(self):
        try:
            if not sys.exception():
                self.model.outage = None
                self.capture()
                assert self.repo.run("git", "fsck", "--strict", "--no-dangling").returncode == 0
        finally:
            self.model.__exit__()
            self.sandbox.kill()
            self.folder.cleanup()

    @rule(pieces=st.lists(work, min_size=1, max_size=2), how=manner)
    def commit(self, pieces, how):
        self.play("commit", how, ["commit", "-qm", f"Add {' and '.join(self.write(*piece) for piece in pieces)}"])

    @rule(what=st.none() | work, how=manner)
    def amend(self, what, how):
        self.have(1, how)
        name = self.write(*what) if what else f"words {next(self.numbers)}"
        self.play("amend", how, ["commit", "-q", "--amend", "-m", f"Amend with {name}"])

    @rule(depth=depths, more=st.none() | work, how=manner)
    def squash_by_reset(self, depth, more, how):
        self.have(depth, how)
        self.git("reset", "-q", "--soft", f"HEAD~{depth}")
        self.play("squash by reset", how, ["commit", "-qm", f"Together {len(self.story)} {more and self.write(*more)}"])

    @rule(which=some, how=manner)
    def squash_by_merge(self, which, how):
        if choices := [branch for branch in BRANCHES if self.applies(f"HEAD..{branch}", "HEAD")]:
            merge = ["merge", "-q", "--squash", choices[which % len(choices)]]
            self.play("squash by merge", how, merge, ["commit", "-qm", f"Anything {len(self.story)}"])

    @rule(depth=depths, line=some, verb=st.sampled_from(["squash", "fixup", "drop", "swap"]), how=manner)
    def rebase_interactively(self, depth, line, verb, how):
        self.have(depth, how)
        line = 2 + line % (depth - 1)
        script = f"{line - 1}{{h;d;}};{line}G" if verb == "swap" else f"{line}s/^pick/{verb}/"
        editor = f"sequence.editor=sed -i.bak -e '{script}'"
        self.play(f"rebase -i {verb}", how, ["-c", editor, "rebase", "-qi", f"HEAD~{depth}"])

    @rule(which=some, undo=st.sampled_from([False, False, True]), how=manner)
    def rebase(self, which, undo, how):
        if choices := [b for b in BRANCHES if self.pieces(f"HEAD..{b}") and self.applies(f"{b}..HEAD", b)]:
            self.play("rebase", how, ["rebase", "-q", choices[which % len(choices)]])
            if undo:
                self.play("undo a rebase", how, ["reset", "-q", "--hard", "ORIG_HEAD"])

    @rule(which=some, how=manner)
    def pick(self, which, how):
        here = self.held("HEAD")
        free = sorted((sorted(names), commit) for commit, names in self.pieces(*BRANCHES).items() if not names & here)
        if free:
            self.play("cherry-pick", how, ["cherry-pick", free[which % len(free)][1]])

    @rule(piece=work, how=manner)
    def split(self, piece, how):
        while len(files := self.repo.git("show", "--format=", "--name-only").split()) < 2:
            self.commit([piece, ("new file", "same session")], how)
        self.divided |= next(iter(self.pieces("HEAD").values()))
        self.git("reset", "-q", "HEAD~")
        first, second = (["commit", "-qm", f"Part {next(self.numbers)}"] for _ in range(2))
        self.play("split", how, ["add", files[0]], first, ["add", "-A"], second)

    @rule(how=manner)
    def reset(self, how):
        if self.pieces("HEAD"):
            self.play("reset", how, ["reset", "-q", "--hard", "HEAD~"])

    @rule(branch=st.sampled_from(BRANCHES), how=manner)
    def switch(self, branch, how):
        self.play("switch", how, ["checkout", "-q", branch])

    @initialize(pieces=st.tuples(work, work, work), how=manner)
    def diverge(self, pieces, how):
        for branch, piece in zip(BRANCHES, pieces, strict=True):
            self.git("checkout", "-q", branch)
            self.commit([piece], how)

    def have(self, commits, how):
        for _ in range(commits - len(self.pieces("HEAD"))):
            self.commit([("new file", "new session")], how)

    def write(self, where, who):
        name = f"w{(number := next(self.numbers))}"
        slot = f"# slot {number}.\n"
        if who != "by hand":
            self.chat = Chat(self.repo) if who == "new session" else self.chat
            self.talked.add(name)
            self.chat.ask(f"Write {name}")
            if where == "new file":
                self.chat.write(f"{name}.py", code(name))
            else:
                self.chat.edit("shared.py", slot, code(name))
            self.chat.say(f"We chose {name} because it is simplest.")
        elif where == "new file":
            self.repo.write({f"{name}.py": code(name)})
        else:
            self.repo.write({"shared.py": (self.repo.root / "shared.py").read_text().replace(slot, code(name))})
        self.story.append(f"{name}: {where}, {who}")
        self.repo.git("add", "-A")
        return name

    def play(self, operation, how, *commands):
        with_hooks, then, step = how
        for command in commands:
            self.git(*["-c", f"core.hooksPath={os.devnull}"] * (not with_hooks), *command)
        PLAYED[operation] += 1
        if then == "kill":
            self.story.append(f"kill at step {step}")
            FAULTS["kills"] += was_killed(self.run_worker, step)
        elif then != "nothing":
            FAULTS["outages"] += then == "outage"
            self.model.outage = 529 if then == "outage" else None
            self.capture()

    def git(self, *command):
        self.story.append(" ".join(command))
        self.repo.git(*command)

    def run_worker(self):
        schedule.signal(ws := self.repo.workspace(), "hurry")
        worker.once(ws, lambda _: None)

    def capture(self):
        self.story.append(f"capture {self.model.outage or ''}")
        self.run_worker()
        ws, live = self.repo.workspace(), self.pieces(*BRANCHES)
        stored = ws.index.many(live)
        heads = {revisions.commit: len(revisions.heads()) for revisions in ws.history.read(ws.history.tip(), live)}
        assert heads == dict.fromkeys(live, 1), self.tell()
        standing = set().union(*(live[commit] for commit in live if stored[commit].status != "superseded"))
        for commit, names in live.items():
            memory, status = stored[commit].memory, stored[commit].status
            asked = [ws.private.turn(turn.id).messages[0].text.removeprefix("Write ") for turn in memory.turns]
            assert sorted(asked) == sorted(names & self.talked), self.tell(memory)
            assert status in ("current", "unmerged") or (status == "superseded" and names <= standing), self.tell(
                memory
            )
            if not self.model.outage and status != "superseded":
                assert memory.author == "model", self.tell(memory)
                # A topic that names no file goes to both parts of a split.
                titles = {topic.title for topic in memory.topics} - {"By hand"}
                assert set(asked) <= titles <= set(asked) | self.divided, self.tell(memory)
        assert self.model.outage or not any(job.active for job in Queue(ws.private).jobs()), self.tell()

    def tell(self, memory=None):
        about = f"{memory.commit_hash} {memory.subject} {memory.derived_from}" if memory else ""
        log = self.repo.root / ".git/jolli/debug.log"
        errors = [line for line in log.read_text().splitlines() if "529" not in line] if log.exists() else []
        return "\n".join([about, *self.story, self.repo.git("reflog", "--date=unix"), *errors[-20:]])

    def pieces(self, *revisions):
        """The names of the work in each commit, newest first."""
        log = self.repo.git("log", "--topo-order", "-p", "-U0", "--format=commit %H", *revisions, f"^{self.start}")
        patches = (text.partition("\n") for text in re.split("^commit ", log, flags=re.M)[1:])
        return {commit: set(re.findall(r"^\+def (w\d+)_main", patch, re.M)) for commit, _, patch in patches}

    def held(self, revision):
        return set().union(*self.pieces(revision).values())

    def applies(self, commits, onto):
        """Is there something new in them, with each commit either wholly there already or not at all?"""
        there, parts = self.held(onto), self.pieces(commits).values()
        return any(names - there for names in parts) and all(names <= there or not names & there for names in parts)


def name_the_turns(request):
    """The stand-in model writes one topic for each piece of work that it hears of."""
    answer, text = instance(schema_of(request)), json.dumps(request["messages"])
    titles = dict.fromkeys(re.findall(r"(?:We chose|##) (w\d+)\b", text)) or ["By hand"]
    return answer | {"topics": [answer["topics"][0] | {"title": title, "files": []} for title in titles]}


def was_killed(run, step):
    """Run it in a process that gets SIGKILL, with its gits, as it starts a program or writes for the `step`th time."""
    gc.collect()  # No open database may cross a fork.
    while connections._IDLE:
        connections._IDLE.popitem()[1].close()
    if child := os.fork():
        status = os.waitpid(child, 0)[1]
        assert os.WIFSIGNALED(status) or status == 0
        return os.WIFSIGNALED(status)
    steps = count(1)

    def watch(event, _):
        if event in ("subprocess.Popen", "os.rename", "os.remove", "socket.connect") and next(steps) == step:
            os.killpg(os.getpid(), signal.SIGKILL)

    try:
        os.setsid()
        sys.addaudithook(watch)
        run()
        os._exit(0)
    finally:
        os._exit(1)
