import io
import subprocess

import click
import pytest

from jolli_cli.app import App
from jolli_cli.root import jolli, run
from support.memories import remember, topic
from support.sandbox import JOLLI


def commands():
    ctx = click.Context(jolli)
    return {name: jolli.get_command(ctx, name) for name in jolli.list_commands(ctx)}


def test_the_help_lists_each_command_once_and_in_full(sandbox):
    text = sandbox.run(JOLLI, "help").stdout
    assert [name for name in commands() if text.count(f"\n  {name} ") != 1] == []
    assert "...\n" not in text.partition("Options:")[2]
    assert [
        name for name, each in commands().items() if f" {each.get_short_help_str(80)}" not in " ".join(text.split())
    ] == []
    assert sandbox.run(JOLLI, "help", "note", "add").stdout.startswith("Usage: jolli note add")


def test_a_mistyped_command_gets_a_suggestion(sandbox):
    assert "'view'" in sandbox.run(JOLLI, "veiw", check=False).stderr


def test_json_is_asked_for_in_one_way_everywhere():
    options = {name: {opt for param in command.params for opt in param.opts} for name, command in commands().items()}
    assert [name for name, found in options.items() if "--format" in found and "--json" not in found] == []


@pytest.mark.parametrize("args", [["view"], ["recall"], ["why", "a.py"], ["queue-status"], ["compile"]])
def test_json_is_the_same_as_format_json(repo, args):
    remember(repo, repo.commit("Add", {"a.py": "a\n"}), topic("Added"))

    def printed(*more):
        app = App(str(repo.root), repo.sandbox.env, io.StringIO(), io.StringIO(), io.StringIO())
        assert run(app, [*args, *more]) == 0
        return app.stdout.getvalue()

    assert printed() != printed("--json") == printed("--format", "json")


def test_cwd_may_come_before_the_command(sandbox, repo):
    assert str(repo.root) in sandbox.run(JOLLI, "--cwd", repo.root, "status").stdout


def test_a_preview_comes_before_its_error_in_one_pipe(sandbox, repo):
    repo.write({"new.py": "x\n"})
    repo.git("add", "-A")
    one_pipe = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    text = subprocess.run([JOLLI, "commit"], cwd=repo.root, env=sandbox.env, text=True, **one_pipe).stdout
    assert text.index("new.py") < text.index("Error:")


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("jolli rec", ["plain,recall"]),
        ("jolli view --cwd . --tr", ["plain,--transcripts"]),
        ("jolli view --format j", ["plain,json"]),
        ("jolli note a", ["plain,add"]),
        ("jolli why sr", ["file,sr"]),
        ("jolli space --x", []),
    ],
)
def test_shell_completion(repo, line, offered):
    env = {"_JOLLI_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    done = repo.jolli(env=env | {"JOLLI_NO_PLUGINS": "1"})
    assert (done.stdout.split(), done.stderr) == (offered, "")


def test_an_interrupted_command_writes_nothing_after_the_prompt(repo, model):
    model.gate.clear()
    repo.enable().commit("Add", {"a.py": "a\n"})
    app = App(str(repo.root), repo.sandbox.env, io.StringIO(), io.StringIO(), io.StringIO())
    app.cancelled.set()
    assert (run(app, ["queue-status", "--wait"]), app.stderr.getvalue()) == (130, "")
