"""Stores a memory with chosen content for a real commit, where capturing one is not the point."""

from jolli_server.git import commits, diff
from jolli_server.records import FORMAT, DiffStats, Memory, Topic, timestamp


def topic(title, decisions="", **fields):
    return Topic(**{"title": title, "trigger": "", "response": "", "decisions": decisions} | fields)


def remember(repo, revision="HEAD", *topics, **fields):
    ws = repo.workspace()
    commit = commits.log(ws.repo, [revision], "-1")[0]
    files = diff.of_commit(ws.repo, commit.hash)
    facts = {
        "format": FORMAT,
        "author": "model",
        "commit_hash": commit.hash,
        "commit_message": commit.message,
        "commit_author": commit.author,
        "author_email": commit.email,
        "commit_date": timestamp(commit.authored),
        "committed_at": timestamp(commit.committed),
        "tree_hash": commit.tree,
        "parents": commit.parents,
        "branch": ws.repo.branch(),
        "generated_at": timestamp(),
        "commit_type": "commit",
        "diff_stats": DiffStats(len(files), sum(f.insertions for f in files), sum(f.deletions for f in files)),
        "files": [file.path for file in files],
        "topics": list(topics) or [topic(commit.subject)],
        "predecessors": list(ws.history.get(commit.hash).heads()),
    }
    memory = Memory(**facts | fields)
    ws.history.add([memory], "Remember")
    return memory
