import json
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from jolli_server.errors import BadInput, NotFound
from jolli_server.features.bank_sync.sides import BRANCH
from jolli_server.files import locked
from jolli_server.methods.bank_sync import BankSyncParams, sync_memory_bank
from jolli_server.records import Conversation, Message, Turn, TurnRef
from support.memories import remember, topic
from support.sandbox import Repository, Sandbox


class Device:
    """A machine with its own HOME and its own clone of one project."""

    def __init__(self, folder, project, vault):
        self.box = Sandbox(folder)
        self.repo = self.box.clone(project.root, "project")
        self.bank = self.box.home / "Documents/jolli"
        self.vault = vault

    def sync(self, **params):
        params = {"remote": str(self.vault.root), "yes": True} | params
        return sync_memory_bank(self.repo.context(), BankSyncParams(**params))

    def write(self, files):
        self.repo.write({self.bank / path: text for path, text in files.items()})

    def files(self):
        found = (path for path in self.bank.rglob("*") if path.is_file())
        return {path.relative_to(self.bank).as_posix(): path.read_text() for path in found}

    def set_aside(self):
        return {path.read_text() for path in self.box.home.glob(".jolli/*/bank-sync/replaced/**/*") if path.is_file()}

    def work(self, title, **fields):
        return remember(self.repo, self.repo.commit(title), topic(title), **fields).commit_hash


@pytest.fixture
def vault(sandbox):
    sandbox.run("git", "init", "-q", "--bare", "vault.git")
    return Repository(sandbox, sandbox.folder / "vault.git")


@pytest.fixture
def devices(sandbox, repo, vault):
    pair = [Device(sandbox.folder / name, repo, vault) for name in ("desk", "lap top")]
    yield pair
    for device in pair:
        device.box.kill()


def everything_in(repo):
    return repo.git("cat-file", "--batch-all-objects", "--batch")


def in_conflict(a, b, mine="Mine\n"):
    a.write({"idées.md": "Start\n"})
    a.sync(), b.sync()
    a.write({"idées.md": "Theirs\n"})
    b.write({"idées.md": mine})
    a.sync()
    return b.sync()


def test_two_devices_that_sync_at_once_end_with_the_same_bank_and_memories(devices):
    a, b = devices
    commits = [a.work("At the desk"), b.work("On the train")]
    for device in devices:
        remember(device.repo, "origin/main", topic(f"Both remember this, {device.box.folder.name}"))
    a.write({"notes/a.md": "\ufeffA\r\n", "empty": ""})
    command = "sync-memory-bank", "--remote", a.vault.root, "--yes"
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda device: device.repo.jolli(*command), devices))
    assert {device.sync().state for device in devices * 3} == {"synced"}
    assert a.files() == b.files()
    assert (b.bank / "notes/a.md").read_bytes() == "\ufeffA\r\n".encode()
    assert all(len(device.repo.workspace().index.many(commits)) == 2 for device in devices)
    assert a.repo.jolli("sync-memory-bank", cwd=a.box.home).stdout == f"Synced with {a.vault.root}.\n"


def test_uploading_is_previewed_and_needs_a_yes(devices, vault):
    a, _ = devices
    a.work("First")
    assert a.sync(status=True).state is None
    with pytest.raises(BadInput, match="No remote"):
        a.sync(remote="")
    with pytest.raises(BadInput, match="own remote"):
        a.sync(remote=a.repo.git("remote", "get-url", "origin"))
    refused = a.repo.jolli("sync-memory-bank", "--remote", vault.root, check=False)
    assert refused.returncode == 1 and "--yes" in refused.stderr and "main/first-" in refused.stdout
    assert a.sync(dry_run=True).uploads and a.sync(yes=False).unconfirmed
    assert vault.git("for-each-ref") == ""
    a.sync()
    a.work("Second")
    assert not a.sync(yes=False).unconfirmed and "Second" in everything_in(vault)


def test_conversations_travel_only_when_asked_for(devices, vault):
    a, b = devices
    turn = a.repo.workspace().private.save_turn(Turn(1, "", [Message("human", "hush-words")]))
    a.work("Talked over", conversations=[Conversation("claude", "s", [TurnRef("k", turn, "edits")])])
    a.write({"old/.jolli/config.json": "{}", "old/.jolli/transcripts/t.json": "hush-raw"})
    a.sync()
    assert a.sync(transcripts=True, yes=False).unconfirmed
    assert "hush" not in everything_in(vault) and "hush-words" not in str(a.files())
    a.sync(transcripts=True), b.sync()
    assert "hush-words" not in str(b.files()) and "hush-raw" not in everything_in(vault)
    b.sync(transcripts=True)
    assert b.repo.workspace().private.turn(turn).messages[0].text == "hush-words"


@pytest.mark.parametrize(("choice", "kept", "lost"), [("mine", "Mine\n", "Theirs\n"), ("theirs", "Theirs\n", "Mine\n")])
def test_a_conflict_keeps_both_sides_until_one_is_picked(devices, choice, kept, lost):
    a, b = devices
    (conflict,) = in_conflict(a, b).conflicts
    assert (b.sync().state, b.sync(status=True).state, a.sync().state) == ("conflicts", "conflicts", "synced")
    assert (a.files()["idées.md"], b.files()["idées.md"]) == ("Theirs\n", "Mine\n")
    assert (b.bank / conflict.theirs).read_text() == "Theirs\n"
    assert "idées.md" in b.repo.jolli("sync-memory-bank", "--status").stdout
    with pytest.raises(NotFound):
        b.sync(resolve={"other.md": choice})
    done = b.repo.jolli("sync-memory-bank", "--resolve", "idées.md", choice, "--yes", "--json")
    assert json.loads(done.stdout)["state"] == a.sync().state == "synced"
    assert a.files()["idées.md"] == b.files()["idées.md"] == kept
    assert lost in b.set_aside()


def test_the_model_combines_both_sides(sandbox, devices, model):
    a, b = devices
    in_conflict(a, b, "Mine ghp_" + "a1B2c3D4e5" * 4)
    with pytest.raises(BadInput, match="No model"):
        b.sync(resolve={"idées.md": "model"})
    b.box.env |= {name: value for name, value in sandbox.env.items() if name.startswith("ANTHROPIC_")}
    with pytest.raises(BadInput, match="secret"):
        b.sync(resolve={"idées.md": "model"})
    b.write({"idées.md": "Mine\n"})
    model.reply = {"text": "Mine\nTheirs"}
    b.sync(resolve={"idées.md": "model"}), a.sync()
    assert a.files()["idées.md"] == b.files()["idées.md"] == "Mine\nTheirs\n"
    assert len(model.prompts) == 1 and "Mine\n" in model.prompts[0] and "Theirs\n" in model.prompts[0]
    assert b.set_aside() == {"Mine\n", "Theirs\n"}


def test_a_page_that_a_person_edited_is_never_overwritten(devices):
    a, b = devices
    commit = remember(a.repo).commit_hash
    a.sync(), b.sync(), b.sync(), a.sync()
    (page,) = (path for path in a.files() if path.endswith(".md"))
    a.write({page: a.files()[page] + "My own words\n"})
    remember(b.repo, commit, topic("Regenerated"))
    assert {device.sync().state for device in (b, a, b, a)} == {"synced"}
    assert "My own words" in a.files()[page] and a.files() == b.files()
    assert a.repo.workspace().index.get(commit).memory.topics[0].title == "Regenerated"


def test_a_deletion_travels_but_a_lost_bank_or_remote_deletes_nothing(devices, vault):
    a, b = devices
    a.work("Kept")
    a.write({"gone.md": "Gone", "edited.md": "Old", "stays.md": "Stays"})
    a.sync(), b.sync()
    (a.bank / "gone.md").unlink(), (a.bank / "edited.md").unlink()
    b.write({"edited.md": "New"})
    a.sync(), b.sync(), a.sync()
    assert ("gone.md" in b.files(), a.files()["edited.md"], b.set_aside()) == (False, "New", {"Gone"})
    names = set(a.files())
    shutil.rmtree(a.bank)
    a.sync(), b.sync()
    vault.git("update-ref", "-d", BRANCH)
    b.sync(), a.sync()
    assert set(a.files()) == set(b.files()) == names


def test_a_folder_becomes_a_file_and_a_folder_again(devices):
    a, b = devices
    for files in ({"ideas/old/a.md": "A"}, {"ideas": "B"}, {"ideas/c.md": "C"}):
        shutil.rmtree(a.bank / "ideas", ignore_errors=True), (a.bank / "ideas").unlink(missing_ok=True)
        a.write(files)
        assert [device.sync().skipped for device in (a, b, a)] == [[], [], []]
        assert a.files() == b.files() == files | {".jolli-synced": ""}


def test_a_name_that_this_device_cannot_hold_keeps_back_no_other_file(devices, vault):
    a, b = devices
    a.write({"z.md": "Z"})
    a.sync()
    name, blob = "日" * 300, vault.git("rev-parse", f"{BRANCH}:z.md")
    entries = "".join(f"100644 blob {blob}\t{each}\n" for each in (name, f"a{name}", "z.md"))
    vault.git(
        "update-ref", BRANCH, vault.git("commit-tree", "-p", BRANCH, "-m", "Long", vault.git("mktree", stdin=entries))
    )
    for _ in range(2):
        assert [item.path for item in b.sync().skipped] == [f"a{name}", name]
    assert b.files()["z.md"] == "Z" and len(vault.git("ls-tree", BRANCH).splitlines()) == 3


@pytest.mark.parametrize("name", [json.dumps("x" * 256), '"project", "deep": ' + "[" * 100_000], ids=["long", "deep"])
def test_a_damaged_marker_on_the_remote_stops_no_sync(sandbox, devices, vault, name):
    a, b = devices
    commit = a.work("Kept")
    a.sync()
    copy = sandbox.clone(vault.root, "copy", "-b", BRANCH.removeprefix("refs/heads/"))
    (marker,) = copy.root.glob("*/.jolli/repository.json")
    marker.write_text(f'{{"id": "1", "name": {name}}}')
    copy.commit("Damage it")
    copy.git("push", "-q")
    assert b.sync().state == "synced" and b.repo.workspace().index.get(commit)


def test_a_round_goes_in_batches_up_to_its_limit(devices, vault, monkeypatch):
    monkeypatch.setattr("jolli_server.git.objects._BATCH", 4)
    monkeypatch.setattr("jolli_server.features.bank_sync.ROUND_LIMIT", 10)
    a, b = devices
    a.write({f"{n}.md": str(n) * 2 for n in range(5)})
    a.sync(), b.sync()
    assert a.files() == b.files() and vault.git("rev-list", "--count", BRANCH) == "3"
    for name in ("0.md", "new.md"):
        b.write({name: "x" * 11})
        with pytest.raises(BadInput, match="more than 1 GB"):
            b.sync()


def test_a_listing_that_is_only_just_too_long_is_refused_and_deletes_nothing(devices, vault, monkeypatch):
    a, _ = devices
    a.write({"a.md": "A", "b.md": "B"})
    a.sync()
    size = len(vault.run("git", "ls-tree", "-rz", "--long", BRANCH).stdout)
    for limit, state in ((size, "synced"), (size - 1, "offline")):
        monkeypatch.setattr("jolli_server.git.objects._LISTING_LIMIT", limit)
        assert (a.sync().state, a.files()["b.md"]) == (state, "B")


def test_repositories_of_one_name_stay_apart(devices):
    a, b = devices
    b.repo.git("remote", "set-url", "origin", b.box.folder / "another project")
    a.work("Of one project"), b.work("Of another")
    a.sync(), b.sync(), a.sync()
    for device, own, other in ((a, "of-one", "of-another"), (b, "of-another", "of-one")):
        pages = sorted(path for path in device.files() if path.endswith(".md"))
        assert pages[0].startswith(f"project-2/main/{other}") and pages[1].startswith(f"project/main/{own}")
        assert device.repo.workspace().index.count() == 1


def test_a_forgotten_memory_leaves_every_bank(devices, vault):
    a, b = devices
    commit = a.work("Regretted")
    a.sync(), b.sync()
    a.repo.jolli("forget", commit, "--yes")
    assert not list(a.box.home.glob(".jolli/*/bank-sync/vault"))
    a.sync(), b.sync()
    assert "egretted" not in str(a.files()) + str(b.files()) + vault.git("ls-tree", "-r", BRANCH)
    assert a.repo.workspace().index.get(commit) is b.repo.workspace().index.get(commit) is None


def test_the_states_offline_and_syncing(sandbox, devices, vault):
    a, _ = devices
    a.write({"a.md": "A"})
    a.sync()
    vault.root.rename(sandbox.folder / "away")
    done = a.repo.jolli("sync-memory-bank", check=False)
    assert (done.returncode, done.stdout[:8], a.sync(status=True).state) == (1, "Offline:", "offline")
    (sandbox.folder / "away").rename(vault.root)
    assert a.sync().state == "synced"
    with locked(a.box.home / ".jolli/jollimemory/bank-sync/sync.lock"):
        assert a.sync(status=True).state == "syncing"


def test_nothing_is_read_or_written_outside_the_bank(devices, vault):
    a, b = devices
    outside = b.box.home / "outside"
    b.repo.write({outside / "private.md": "hush"})
    a.write({"link/new.md": "New", "clash/inner.md": "Inner"})
    b.write({"clash": "A file", "repo/.git/config": "hush"})
    (b.bank / "link").symlink_to(outside)
    a.sync()
    marker = vault.git("hash-object", "-w", "--stdin", stdin='{"id": "1", "name": "../up"}')

    def entry(path):
        name, _, rest = path.partition("/")
        return (
            f"040000 tree {vault.git('mktree', stdin=entry(rest))}\t{name}\n"
            if rest
            else f"100644 blob {marker}\t{name}\n"
        )

    odd = "".join(map(entry, ["x/.GIT./hooks/run", "../out", "y/.jolli/repository.json"]))
    tree = vault.git("mktree", stdin=f"{vault.git('ls-tree', BRANCH)}\n{odd}")
    vault.git("update-ref", BRANCH, vault.git("commit-tree", "-p", BRANCH, "-m", "Odd", tree))
    skipped = {item.path for item in b.sync().skipped}
    assert skipped == {"link", "clash", "clash/inner.md", "x/.GIT./hooks/run", "../out"}
    assert [path.name for path in outside.iterdir()] == ["private.md"] and list(b.bank.parent.iterdir()) == [b.bank]
    assert "hush" not in everything_in(vault) and "clash/inner.md" in vault.git("ls-tree", "-r", BRANCH)


@pytest.mark.parametrize("seed", range(2))
def test_no_order_of_edits_and_syncs_loses_a_version(devices, seed):
    rng, written = random.Random(seed), set()
    for step in range(20):
        device, name = rng.choice(devices), rng.choice(["a.md", "b.md"])
        if rng.random() < 0.5:
            device.write({name: device.files().get(name, "") + f"<{step}>"})
            written.add(f"<{step}>")
        else:
            device.sync()
    for device in devices * 2:
        device.sync(resolve={conflict.path: rng.choice(["mine", "theirs"]) for conflict in device.sync().conflicts})
    a, b = devices
    assert a.files() == b.files()
    assert all(mark in str([a.files(), a.set_aside(), b.set_aside()]) for mark in written)
