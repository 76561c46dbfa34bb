"""Commits whose memory is not finished: one private file for each, so a crash loses none."""

import time
from typing import Literal

from jolli_server.records import Link, Record
from jolli_server.store.private import Private

Stage = Literal["draft", "model", "follow", "parked"]
BACKFILL, LANDED = "backfill", "landed"


class Job(Record):
    """draft   nothing is stored yet
    model   the draft is stored, and the model has to answer
    follow  the memory is stored, and the agent's closing reply may yet come
    parked  the commit was rewritten before the model answered; it goes on if that is undone
    """

    commit: str
    moment: float
    """When the commit was made."""
    order: int = 0
    stage: Stage = "draft"
    root: str = ""
    branch: str = ""
    action: str = ""
    """What the reflog or a hook says made it: commit, amend, rebase, pick, cherry-pick, merge ... Or else
    BACKFILL, or LANDED for one that came from elsewhere."""
    sessions: list[str] = []
    """The agents' session ids in the environment of `git commit`."""
    links: list[Link] = []
    """Sources that are already certain."""
    left: str = ""
    """The tip that a reset or rebase had just left behind."""
    copy: bool = False
    """It adds nothing to its sources, so it needs a model only in their place."""
    again: bool = False
    """A person asked for a new summary."""
    open: bool = False
    """The turn that made the commit has not ended."""
    tried: float = 0
    attempts: int = 0
    due: float = 0
    error: str = ""
    stuck: str | None = None
    """The provider whose failure only a person can mend."""

    @property
    def is_awaited(self) -> bool:
        """A new commit with nothing stored yet."""
        return self.stage == "draft" and self.action != BACKFILL

    @property
    def active(self) -> bool:
        return self.stage in ("draft", "model")


class Queue:
    def __init__(self, private: Private) -> None:
        self.private = private

    def jobs(self) -> list[Job]:
        """In the order of their commits."""
        found = (self.get(path.stem) for path in (self.private.folder / "queue").glob("[0-9a-f]*.json"))
        return sorted(filter(None, found), key=lambda job: job.order)

    def get(self, commit: str) -> Job | None:
        name = f"queue/{commit}.json"
        job = self.private.load(name, Job)
        if job is None and (self.private.folder / name).exists():
            return self.private.load(name, Job) or Job(commit, 0)  # Damaged: its name is enough to start again.
        return job

    def add(self, job: Job) -> None:
        job.order = time.time_ns()
        self.private.save(f"queue/{job.commit}.json", job)

    def update(self, job: Job) -> None:
        """A job that was removed meanwhile stays removed."""
        if self.get(job.commit):
            self.private.save(f"queue/{job.commit}.json", job)

    def remove(self, commit: str) -> None:
        self.private.remove(f"queue/{commit}.json")
