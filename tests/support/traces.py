"""Looks for a word everywhere that jolli writes."""

import subprocess

WORD = "zanzibarq"


def traces(repo, word=WORD):
    """Every git object, and every file in the repository and the home folder, that holds the word."""
    repo.git("gc", "-q", "--prune=now")
    command = ["git", "cat-file", "--batch-all-objects", "--batch"]
    objects = subprocess.run(command, cwd=repo.root, env=repo.sandbox.env, capture_output=True, check=True).stdout
    found = repo.run("grep", "-rlia", word, repo.root, repo.sandbox.home, check=False).stdout.splitlines()
    found += map(str, repo.sandbox.home.rglob(f"*{word}*"))
    return found + ["git objects"] * (word.encode() in objects.lower())
