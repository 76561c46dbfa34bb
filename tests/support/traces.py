"""Looks for a word everywhere that jolli writes."""

import contextlib
import subprocess

from jolli_server.packing import zstd

WORD = "zanzibarq"


def traces(repo, word=WORD):
    """Every git object, and every file in the repository and the home folder, that holds the word."""
    repo.git("gc", "-q", "--prune=now")
    command = ["git", "cat-file", "--batch-all-objects", "--batch"]
    objects = subprocess.run(command, cwd=repo.root, env=repo.sandbox.env, capture_output=True, check=True).stdout
    found = files_with(repo, word, repo.root, repo.sandbox.home)
    found += map(str, repo.sandbox.home.rglob(f"*{word}*"))
    return found + ["git objects"] * (word.encode() in objects.lower())


def unpacked(path):
    """A file's bytes, and whatever is compressed in it, in use or not."""
    found, magic = [], b"\x28\xb5\x2f\xfd"
    with contextlib.suppress(FileNotFoundError):  # A journal lasts only as long as its write.
        found.append(path.read_bytes())
        for frame in found[0].split(magic)[1:]:
            with contextlib.suppress(zstd.ZstdError):
                found.append(zstd.ZstdDecompressor().decompress(magic + frame))
    return b"".join(found)


def files_with(repo, word, *folders):
    """A worker's temporary file may vanish while this looks."""
    found = repo.run("grep", "-rliaF", word, *folders, check=False).stdout.splitlines()
    caches = (path for folder in folders for path in folder.rglob("*.db*"))
    return found + [str(path) for path in caches if word.lower().encode() in unpacked(path).lower()]
