import json
import os
import shlex
import tomllib
from pathlib import Path

import pytest

from jolli_server import jsonc
from jolli_server.features import hosts
from jolli_server.features.hosts import table
from support.sandbox import Repository

pytestmark = pytest.mark.usefixtures("launcher")

CLASSIC_CLINE = "User/globalStorage/saoudrizwan.claude-dev"
SERVER_FILES = {
    ".codex": ".codex/config.toml",
    ".gemini": ".gemini/settings.json",
    ".config/opencode": ".config/opencode/opencode.json",
    ".copilot": ".copilot/mcp-config.json",
    ".config/Code/User": ".config/Code/User/mcp.json",
    ".cline/data": ".cline/data/settings/cline_mcp_settings.json",
    f".config/Windsurf/{CLASSIC_CLINE}": f".config/Windsurf/{CLASSIC_CLINE}/settings/cline_mcp_settings.json",
    ".config/devin": ".config/devin/mcp_config.json",
    ".gemini/antigravity": ".gemini/config/mcp_config.json",
    ".kimi-code": ".kimi-code/mcp.json",
}


@pytest.fixture
def launcher(sandbox):
    path = sandbox.folder / "Zoë's files/.jolli/jollimemory/run-jolli"
    path.parent.mkdir(parents=True)
    path.write_text('#!/bin/sh\necho "ran $*"\n')
    path.chmod(0o755)
    sandbox.launcher = path
    return path


@pytest.fixture
def home(sandbox):
    return Repository(sandbox, sandbox.home)


def install(repo):
    return hosts.install(repo.workspace(), repo.sandbox.launcher)


def inspect(repo):
    return hosts.inspect(repo.workspace(), repo.sandbox.launcher)


def remove(repo, last=True):
    return hosts.remove(repo.workspace(), repo.sandbox.launcher, last=last)


def have(home, *folders):
    for folder in folders:
        (home.root / folder).mkdir(parents=True, exist_ok=True)


def snapshot(sandbox):
    paths = (path for path in sandbox.folder.rglob("*") if not {".git", ".jolli"} & set(path.parts))
    return {path: path.read_bytes() if path.is_file() else None for path in paths}


def state(states, agent, kind):
    (found,) = (each for each in states if (each.agent, each.kind) == (agent, kind))
    return found


def commands(path):
    events = jsonc.read(path)["hooks"]
    return {event: [hook["command"] for group in events[event] for hook in group["hooks"]] for event in events}


def test_only_claude_is_set_up_on_a_bare_machine_and_its_hooks_run(repo, home):
    assert [(s.agent, s.kind, s.installed) for s in install(repo)] == [
        ("claude", kind, True) for kind in ("hook", "mcp", "skills")
    ]
    found = commands(repo.root / ".claude/settings.local.json")
    ran = {event: repo.run("sh", "-c", command).stdout for event, (command,) in found.items()}
    assert ran == {"Stop": "ran nudge\n", "SessionStart": "ran briefing --hook\n"}
    assert repo.git("status", "--porcelain") == ""
    assert {path.name for path in home.root.iterdir()} == {".gitconfig", ".jolli"}


def test_all_eleven_hosts_are_registered_once_and_removed_without_trace(repo, home, sandbox, launcher):
    have(home, ".cursor", *SERVER_FILES)
    before = snapshot(sandbox)
    assert not any(s.installed or s.problem for s in inspect(repo))
    assert snapshot(sandbox) == before

    states = install(repo)
    assert all(s.installed and not s.problem for s in states)
    assert len({s.agent for s in states}) == 11
    files = [repo.root / ".mcp.json", repo.root / ".cursor/mcp.json", *(home.root / f for f in SERVER_FILES.values())]
    assert {Path(s.path) for s in states if s.kind == "mcp"} == set(files)
    plain = {"command": str(launcher), "args": ["mcp"]}
    assert tomllib.loads((home.root / ".codex/config.toml").read_text()) == {"mcp_servers": {"jollimemory": plain}}
    assert jsonc.read(repo.root / ".mcp.json") == {"mcpServers": {"jollimemory": plain}}
    assert jsonc.read(home.root / ".config/Code/User/mcp.json")["servers"]["jollimemory"] == {"type": "stdio", **plain}
    assert jsonc.read(home.root / ".config/opencode/opencode.json") == {
        "mcp": {"jollimemory": {"type": "local", "command": [str(launcher), "mcp"], "enabled": True}}
    }
    assert jsonc.read(home.root / ".gemini/settings.json")["hooks"]["AfterTool"][0]["matcher"] == "run_shell_command"
    assert list(commands(home.root / ".codex/hooks.json")) == ["SessionStart"]
    assert repo.git("status", "--porcelain") == ""

    installed = snapshot(sandbox)
    assert install(repo) == inspect(repo) == states
    assert snapshot(sandbox) == installed
    assert not any(s.installed or s.problem for s in remove(repo))
    assert snapshot(sandbox) == before


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        "{ }\n",
        '{"a":1}',
        '{"hooks": {}, "mcpServers": {}}',
        '{\n  "hooks": {\n    "AfterAgent": []\n  }\n}\n',
        '\ufeff{\r\n\t// 主题\r\n\t"theme": "dark", /* why */\r\n}\r\n',
        '{"hooks": {"AfterAgent": [{"hooks": [{"command": "mine"}]}]}, "mcpServers": {"x": {"command": "y"}}}',
    ],
)
def test_json_settings_come_back_byte_for_byte(repo, home, text):
    home.write({".gemini/settings.json": text})
    assert state(install(repo), "gemini", "hook").installed
    assert commands(home.root / ".gemini/settings.json")["AfterAgent"][-1].endswith(" nudge")
    remove(repo)
    assert (home.root / ".gemini/settings.json").read_bytes() == text.encode()


@pytest.mark.parametrize(
    "text",
    [
        "",
        'model = "x" # mine',
        '\ufeff# top\r\n[mcp_servers.other]\r\ncommand = "y"\r\n\r\n# next\r\n[tui]\r\na = 1\r\n',
        "[mcp_servers]\n",
        'mcp_servers.other.command = "y"\n',
        'mcp_servers = {other = {command = "y"}}\n',
    ],
)
def test_toml_settings_come_back_byte_for_byte(repo, home, text):
    path = home.root / ".codex/config.toml"
    home.write({path: text})
    install(repo)
    assert tomllib.loads(path.read_text("utf-8-sig"))["mcp_servers"]["jollimemory"]["args"] == ["mcp"]
    remove(repo)
    assert path.read_bytes() == text.encode()


def test_what_was_added_since_enabling_is_kept(repo, home):
    have(home, ".codex")
    install(repo)
    config, settings = home.root / ".codex/config.toml", repo.root / ".claude/settings.local.json"
    config.write_text(config.read_text() + "enabled = false\n\n# Trusted in May\n[projects.x]\ntrust = 1\n")
    document = jsonc.read(settings)
    document["hooks"]["Stop"][0]["hooks"].append({"command": "mine"})
    settings.write_text(json.dumps(document))
    install(repo)
    assert "enabled = false" in config.read_text()
    remove(repo)
    assert config.read_text().strip() == "# Trusted in May\n[projects.x]\ntrust = 1"
    assert jsonc.read(settings) == {"hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]}}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".gemini/settings.json", b'{"a": '),
        (".gemini/settings.json", b"[]"),
        (".gemini/settings.json", b'{"hooks": [], "mcpServers": 1}'),
        (".gemini/settings.json", "{}".encode("utf-16")),
        (".codex/config.toml", b"model = "),
    ],
)
def test_a_damaged_file_is_named_and_left_alone(repo, home, name, content):
    home.write({name: content})
    for states in install(repo), inspect(repo):
        found = [s for s in states if s.path == str(home.root / name)]
        assert found and all(name in s.problem and not s.installed for s in found)
    assert not any(s.problem for s in remove(repo))
    assert (home.root / name).read_bytes() == content


def test_tracked_files_give_way_to_user_scope(repo, home, sandbox):
    repo.commit("Share settings", {".mcp.json": "{}", ".claude/settings.local.json": "{}"})
    before = snapshot(sandbox)
    states = install(repo)
    assert state(states, "claude", "mcp").path == str(home.root / ".claude.json")
    assert state(states, "claude", "hook").path == str(home.root / ".claude/settings.json")
    assert inspect(repo) == states
    assert repo.git("status", "--porcelain") == ""
    remove(repo, last=False)
    assert "jollimemory" in jsonc.read(home.root / ".claude.json")["mcpServers"]
    hosts.remove_user_scope(sandbox.env, sandbox.launcher)
    assert snapshot(sandbox) == before


@pytest.mark.parametrize("files", [{".mcp.json": "{}"}, {".gitignore": "!.mcp.json\n"}])
def test_a_file_meant_to_be_committed_is_neither_hidden_nor_changed(repo, home, files):
    repo.write(files)
    status = repo.git("status", "--porcelain")
    assert state(install(repo), "claude", "mcp").path == str(home.root / ".claude.json")
    assert repo.git("status", "--porcelain") == status


def test_links_are_followed_only_to_untracked_files_in_the_work_tree(repo, home, sandbox):
    have(repo, ".claude", ".agents/skills")
    outside = sandbox.folder / "outside.json"
    (repo.root / ".claude/settings.local.json").symlink_to("../team.json")
    (repo.root / ".claude/skills").symlink_to("../.agents/skills")
    (repo.root / ".mcp.json").symlink_to(outside)
    repo.write({"team.json": "{}"})
    repo.commit("Link settings")
    before = snapshot(sandbox)
    assert all(s.installed for s in install(repo))
    assert (repo.root / ".agents/skills/jolli/SKILL.md").exists() and not outside.exists()
    assert repo.git("status", "--porcelain") == ""
    remove(repo)
    assert snapshot(sandbox) == before


def test_user_settings_tracked_as_dotfiles_are_not_written(repo, home, sandbox):
    dotfiles = sandbox.repo("dotfiles")
    dotfiles.commit("Add settings", {"agent.json": "{}"})
    have(home, ".gemini", ".copilot")
    for name in ".gemini/settings.json", ".copilot/mcp-config.json":
        (home.root / name).symlink_to(dotfiles.root / "agent.json")
    states = install(repo)
    assert state(states, "gemini", "hook").path == str(repo.root / ".gemini/settings.json")
    assert "tracked by git" in state(states, "copilot", "mcp").problem
    assert dotfiles.git("status", "--porcelain") == repo.git("status", "--porcelain") == ""


def test_the_original_jollis_entries_are_replaced(repo, home, launcher):
    old = "/home/x/.jolli/jollimemory"
    group = {"hooks": [{"type": "command", "command": '"$HOME/.jolli/jollimemory/run-hook" stop', "async": True}]}
    repo.write(
        {
            ".claude/settings.local.json": json.dumps({"hooks": {"Stop": [group, {"hooks": [{"command": "mine"}]}]}}),
            ".mcp.json": json.dumps({"mcpServers": {"jollimemory": {"command": f"{old}/run-cli", "args": ["mcp"]}}}),
            ".agents/skills/jolli/SKILL.md": '---\nname: jolli\nmetadata:\n  vendor: "jolli.ai"\n---\n',
        }
    )
    home.write({".codex/config.toml": f'[mcp_servers.jollimemory]\ncommand = "{old}/run-cli"\n\n# Mine\n[tui]\n'})
    install(repo)
    assert commands(repo.root / ".claude/settings.local.json")["Stop"] == ["mine", shlex.join([str(launcher), "nudge"])]
    assert jsonc.read(repo.root / ".mcp.json")["mcpServers"]["jollimemory"]["command"] == str(launcher)
    config = (home.root / ".codex/config.toml").read_text()
    assert tomllib.loads(config)["mcp_servers"]["jollimemory"]["command"] == str(launcher) and "# Mine" in config
    assert "get_decision_timeline" in (repo.root / ".agents/skills/jolli/SKILL.md").read_text()


def test_a_persons_own_skill_and_server_are_kept(repo, sandbox):
    own = {".claude/skills/jolli/SKILL.md": "Mine\n", ".mcp.json": '{"mcpServers": {"jollimemory": {"command": "x"}}}'}
    repo.write(own)
    status, before = repo.git("status", "--porcelain", "-uall"), snapshot(sandbox)
    states = install(repo)
    assert "left as it is" in state(states, "claude", "skills").hint
    assert "left as it is" in state(states, "claude", "mcp").hint
    assert {name: (repo.root / name).read_text() for name in own} == own
    assert repo.git("status", "--porcelain", "-uall") == status
    remove(repo)
    assert snapshot(sandbox) == before


def test_a_skills_command_passes_words_untouched(repo, launcher):
    launcher.write_text('#!/bin/sh\necho "$*"; cat\n')
    install(repo)
    script = (repo.root / ".claude/skills/jolli-search/SKILL.md").read_text().split("```")[1].removeprefix("sh")
    words = "what's `pwd` or $HOME?"
    output = repo.run("sh", "-c", script.replace("the question", words)).stdout
    assert output == f"search --arg-stdin --format json\n{words}\n"


def test_switching_a_host_off_takes_its_entries_out_but_not_shared_skills(repo, home, sandbox):
    have(home, ".codex", ".kimi-code")
    install(repo)
    sandbox.configure(claudeEnabled=False, codexEnabled=False)
    assert {s.agent for s in install(repo)} == {"kimi"}
    assert not os.listdir(home.root / ".codex")
    assert set(os.listdir(repo.root)) == {".git", "README.md", ".agents"}


def test_relocated_homes_are_used_and_remembered(repo, sandbox):
    moved = {name: str(sandbox.folder / name) for name in ("CODEX_HOME", "GEMINI_CLI_HOME", "KIMI_CODE_HOME")}
    have(Repository(sandbox, sandbox.folder), "CODEX_HOME", "GEMINI_CLI_HOME/.gemini", "KIMI_CODE_HOME")
    before, env = snapshot(sandbox), sandbox.env
    sandbox.env = env | moved
    states = install(repo)
    assert state(states, "codex", "mcp").path == f"{moved['CODEX_HOME']}/config.toml"
    assert state(states, "gemini", "hook").path == f"{moved['GEMINI_CLI_HOME']}/.gemini/settings.json"
    sandbox.env = env
    remove(repo)
    assert snapshot(sandbox) == before


def test_every_work_tree_is_set_up_and_cleared(repo, sandbox):
    linked = Repository(sandbox, sandbox.folder / "linked")
    repo.git("worktree", "add", "-q", linked.root)
    before = snapshot(sandbox)
    install(repo)
    assert all(s.installed for s in inspect(linked)) and linked.git("status", "--porcelain") == ""
    remove(linked)
    assert snapshot(sandbox) == before


def test_an_entry_that_devin_has_moved_is_still_removed(repo, home):
    folder = home.root / ".config/devin"
    home.write({folder / "config.json": "{}"})
    assert state(install(repo), "devin", "mcp").path == str(folder / "config.json")
    (folder / "config.json").rename(folder / "mcp_config.json")
    assert state(inspect(repo), "devin", "mcp").installed
    remove(repo)
    assert not os.listdir(folder)


@pytest.mark.parametrize(
    ("platform", "editor", "devin"),
    [
        ("linux", "/h/.config/Code", "/h/.config/devin"),
        ("darwin", "/h/Library/Application Support/Code", "/h/.config/devin"),
        ("win32", "/roaming/Code", "/roaming/devin"),
    ],
)
def test_locations_on_each_system(launcher, platform, editor, devin):
    found = table.hosts({"HOME": "/h", "APPDATA": "/roaming"}, launcher, platform)
    places = {str(item.places[0]) for host in found for item in host.items}
    assert {f"{editor}/User/mcp.json", f"{devin}/mcp_config.json", "/h/.config/opencode/opencode.json"} <= places


def test_the_manual_names_every_file(launcher):
    manual = (Path(__file__).parents[1] / "docs/hosts.md").read_text()
    for host in table.hosts({"HOME": "/h"}, launcher, "linux"):
        for item in host.items:
            for place in item.places:
                path = str(place.parents[1] if item.kind == "skills" else place).replace("/h/", "~/")
                assert f"`{path}`" in manual or "/User/" in path or path.endswith("devin/config.json")
