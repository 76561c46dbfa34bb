import json

from jolli_server import __version__
from jolli_server.features import install
from jolli_server.features.install import scripts
from jolli_server.store import repositories
from support.memories import remember
from support.sandbox import Repository


def test_enable_and_disable_from_a_subfolder_keep_the_memories(sandbox, repo):
    repo.write({"sub/a": "1"})
    repo.commit("Work")
    assert "Claude Code: hooks, MCP server, skills" in repo.jolli("enable", "-y", cwd=repo.root / "sub").stdout
    assert repo.git("status", "--porcelain") == ""
    assert (repo.root / ".git/jolli").stat().st_mode & 0o777 == 0o700
    assert sandbox.run(scripts.launcher_path(sandbox.env), "--version").stdout == f"{__version__}\n"
    remember(repo)
    assert "disabled" in repo.jolli("disable", "--cwd", repo.root / "sub", cwd=sandbox.folder).stdout
    assert sorted(path.name for path in repo.root.iterdir()) == [".git", "README.md", "sub"]
    assert repo.json("view", "--commit", "1", "--format", "json")["commitMessage"] == "Work"
    assert "was not enabled" in repo.jolli("disable").stdout


def test_enable_writes_nothing_outside_a_repository_or_with_damaged_settings(sandbox, repo):
    done = repo.jolli("enable", "-y", cwd=sandbox.home, check=False)
    assert (done.returncode, "not in a git repository" in done.stderr) == (1, True)
    assert not (sandbox.home / ".jolli").exists()
    sandbox.configure(maxTokens="many")
    assert "maxTokens" in repo.jolli("enable", "-y", check=False).stderr
    assert not (repo.root / ".git/jolli").exists()


def test_user_scope_entries_stay_until_the_last_repository_and_uninstall_takes_all(sandbox):
    (sandbox.home / ".gemini").mkdir()
    settings = sandbox.home / ".gemini/settings.json"
    settings.write_text('{"theme": "dark"}')
    one, two, three = repos = [sandbox.repo(name) for name in ("one", "two", "three")]
    for repo in repos:
        install.enable(repo.workspace())
    install.disable(three.workspace())
    refused = one.jolli("uninstall", check=False)
    assert (refused.returncode, "--yes" in refused.stderr, str(two.root) in refused.stdout) == (1, True, True)
    one.jolli("uninstall", "--dry-run")
    assert "jollimemory" in json.loads(settings.read_text())["mcpServers"]
    one.jolli("uninstall", "--yes", cwd=sandbox.home)
    assert settings.read_text() == '{"theme": "dark"}'
    assert not scripts.launcher_path(sandbox.env).exists()
    assert not any(repo.workspace().private.enabled or (repo.root / ".mcp.json").exists() for repo in repos)


def test_the_repositories_around_a_folder(sandbox):
    one, two, far = (sandbox.repo(name) for name in ("work/one", "work/two", "workshop"))
    for repo in (one, two, far):
        install.enable(repo.workspace())
    (one.root / "sub").mkdir()
    assert repositories.around(sandbox.env, sandbox.folder / "work") == [one.root, two.root]
    assert repositories.around(sandbox.env, one.root / "sub") == [one.root]
    assert repositories.around(sandbox.env, sandbox.home) == []
    moved = Repository(sandbox, two.root.rename(sandbox.folder / "moved"))
    assert repositories.around(sandbox.env, moved.root) == [moved.root]
    assert set(repositories.enabled(sandbox.env)) == {one.root, far.root, moved.root}


def test_after_disable_waiting_work_goes_to_no_model_until_enable(repo, model):
    model.outage = 401
    repo.enable().commit("Work", {"a.py": "1"})
    repo.wait()
    repo.jolli("disable")
    model.outage, asked = None, len(model.requests)
    assert (repo.wait()["active"], len(model.requests)) == (1, asked)
    assert repo.enable().memory()["writtenBy"] == "model"
