"""What git does under settings and variables that people really have."""

import tracemalloc

import pytest

from jolli_server.git import commits, diff, exclude, objects, refs
from jolli_server.git.repo import Repo
from jolli_server.records import timestamp


@pytest.mark.timeout(30)
def test_more_warnings_than_a_pipe_holds_do_not_stall_a_diff(repo):
    names = [f"{'long ' * 40}{number}.txt" for number in range(300)]
    head = repo.commit("Add", dict.fromkeys(names, "a\n"))
    repo.git("config", "core.autocrlf", "true")
    repo.write(dict.fromkeys(names, "a\nb\n"))
    assert [file.insertions for file in diff.uncommitted(repo.workspace().repo, head)] == [1] * 300


@pytest.mark.parametrize("name", ["GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"])
def test_pathspec_variables(repo, name):
    assert Repo(repo.root, repo.sandbox.env | {name: "1"}).is_tracked(repo.root / "README.md")


def test_a_folder_whose_name_holds_a_unicode_line_break(sandbox):
    repo = sandbox.repo("a\u2028b")
    assert repo.workspace().repo.root == repo.root


def test_a_commit_dated_in_milliseconds(repo):
    head = repo.commit("Later", None, "--date=@1798900000000 +0000")
    assert timestamp(commits.get(repo.workspace().repo, [head])[head].authored) == "3000-01-01T00:00:00.000Z"


def test_more_folders_than_a_command_line_holds(repo):
    folders = [*(f"{number:0200}" for number in range(12_000)), "README.md"]
    assert list(objects.listing(repo.workspace().repo, "HEAD", folders)) == ["README.md"]


def test_an_exclude_file_as_notepad_saves_it(repo):
    path, theirs = repo.root / ".git/info/exclude", "\ufeffmine.txt\r\n".encode()
    path.write_bytes(theirs)
    repo.write({"mine.txt": "", "ours.txt": "", "more.txt": ""})
    exclude.add(repo.workspace().repo, ["ours.txt"])
    path.write_bytes(path.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    exclude.add(repo.workspace().repo, ["more.txt"])
    assert repo.git("status", "--porcelain") == ""
    exclude.clear(repo.workspace().repo)
    assert path.read_bytes() == theirs


def test_a_patch_id_is_taken_without_holding_the_patch(repo):
    head = repo.commit("Add", {"rows.csv": "a,row,of,data\n" * 400_000})
    git = repo.workspace().repo
    tracemalloc.start()
    found, (_, peak) = diff.patch_ids(git, [head]), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    expected = repo.run("sh", "-c", "git show -U0 --full-index | git patch-id --stable").stdout.split()[0]
    assert found == {head: expected} and peak < 1_000_000


def test_a_tag_of_either_kind_stands_for_its_commit(repo):
    repo.git("tag", "light", first := repo.git("rev-parse", "HEAD"))
    repo.git("tag", "-am", "Release", "notes", second := repo.commit("Next"))
    assert refs.snapshot(repo.workspace().repo)[0].tags == [first, second]
