"""The command group, and the one place where failures become messages and exit codes."""

import importlib
import os
from pathlib import Path

import click

from jolli_cli import plugins
from jolli_cli.app import App
from jolli_server import __version__
from jolli_server.errors import JolliError

_COMMANDS = Path(__file__).parent / "commands"


class Commands(click.Group):
    """Imports a command's module only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        own = sorted(path.stem.rstrip("_").replace("_", "-") for path in _COMMANDS.glob("[a-z]*.py"))
        return [*own, *plugins.COMMANDS]

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        for module in (name.replace("-", "_"), name + "_"):
            if module.isidentifier() and module[0] != "_" and (_COMMANDS / f"{module}.py").exists():
                command: click.Command = importlib.import_module(f"jolli_cli.commands.{module}").command
                return command
        return plugins.COMMANDS.get(name)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, "-V", "--version", message="%(version)s")
def jolli() -> None:
    """Keep the reasoning behind each commit. Start with `jolli enable` in a repository."""


def run(app: App, args: list[str]) -> int:
    try:
        code = jolli.main(args or ["--help"], "jolli", standalone_mode=False, obj=app)
        app.stdout.flush()
        return code if isinstance(code, int) else 0
    except click.ClickException as error:
        error.show(app.stderr)
    except click.Abort:
        app.warn("Stopped.")
        return 130
    except BrokenPipeError:
        # The reader left early, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), app.stdout.fileno())
    except (JolliError, OSError) as error:
        app.warn(f"Error: {error}")
    except Exception as error:
        if app.env.get("JOLLI_DEBUG"):
            raise
        app.warn(f"Error: jolli hit a bug ({error!r}). Run it again with JOLLI_DEBUG=1, and report what that prints.")
    return 1
