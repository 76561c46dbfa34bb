import io
from importlib import metadata

import pytest

from jolli_cli.app import App
from jolli_cli.root import run
from support.sandbox import JOLLI

SOURCE = """
import click
print("imported")

@click.command()
@click.option("--word")
@click.pass_obj
def command(app, word):
    "The plugin's own help."
    app.echo(f"ran with {word}")
"""


def install(sandbox, name, *entries):
    """The environment in which a distribution of this name comes first."""
    info = sandbox.folder / "packages" / f"{name.replace('-', '_')}-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
    (info / "entry_points.txt").write_text("\n".join(["[jolli.commands]", *entries]))
    (info.parent / "trial.py").write_text(SOURCE)
    return {"PYTHONPATH": str(info.parent)}


def test_an_allowed_plugin_gets_the_arguments_and_is_not_imported_for_the_help(sandbox):
    env = install(sandbox, "jolli-space", "space = trial:command")
    assert sandbox.run(JOLLI, "space", "--word", "x", env=env).stdout == "imported\nran with x\n"
    assert "The plugin's own help." in sandbox.run(JOLLI, "space", "--help", env=env).stdout
    listing = sandbox.run(JOLLI, "--help", env=env).stdout
    assert "imported" not in listing
    assert all(f"\n  {word} " in listing for word in ["new", "dev", "build", "start", "convert", "space"])


def test_other_distributions_and_other_words_are_ignored(sandbox):
    install(sandbox, "stranger", "space = trial:command")
    env = install(sandbox, "jolli-site", "extra = trial:command", "configure = trial:command")
    for word in ["space", "extra", "configure"]:
        assert "imported" not in sandbox.run(JOLLI, word, "--help", env=env, check=False).stdout


def test_plugins_can_be_turned_off(sandbox):
    env = install(sandbox, "jolli-space", "space = trial:command") | {"JOLLI_NO_PLUGINS": "1"}
    done = sandbox.run(JOLLI, "space", env=env, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "Unset JOLLI_NO_PLUGINS" in done.stderr


def test_a_broken_plugin_is_named(sandbox):
    done = sandbox.run(JOLLI, "space", env=install(sandbox, "jolli-space", "space = gone:command"), check=False)
    assert "jolli-space plugin, which did not load: No module named 'gone'" in done.stderr


@pytest.mark.parametrize("args", [["build", "--output", "x"], ["dev", "--help"]])
def test_an_absent_plugin_says_how_to_install_it(monkeypatch, tmp_path, args):
    monkeypatch.setattr(metadata, "distributions", lambda name: [])
    app = App(str(tmp_path), {}, io.StringIO(), io.StringIO(), io.StringIO())
    assert run(app, args) == 1
    assert "pip install ./plugins/site" in app.stderr.getvalue()
