"""The command group, and the one place where failures become messages and exit codes."""

import importlib
import os
import re
from functools import cache
from pathlib import Path

import click

from jolli_cli import plugins
from jolli_cli.app import App, with_app
from jolli_server import __version__
from jolli_server.errors import Cancelled, JolliError

_SUMMARY = re.compile(r'(?:^def command\(.*?"""|^command = [^\n]*help=")(.*?)(?:\n|"\)|""")', re.MULTILINE | re.DOTALL)
_SECTIONS = {
    "Setting up": "enable status doctor configure backfill import disable uninstall",
    "Reading": "view recall search why briefing compile export",
    "Shaping memories": "pending note edit regenerate forget",
    "Shipping": "commit squash pr pr-description",
    "Sharing": "sync sync-memory-bank auth spaces bind push",
    "Plugins": " ".join(plugins.COMMANDS),
}


class Commands(click.Group):
    """Imports a command's module only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*sorted(_modules()), *plugins.COMMANDS]

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if not (path := _modules().get(name)):
            return plugins.COMMANDS.get(name)
        command: click.Command = importlib.import_module(f"jolli_cli.commands.{path.stem}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand:  # Click suggests only commands that are loaded.
            raise click.NoSuchCommand(args[0], possibilities=self.list_commands(ctx), ctx=ctx) from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        left = {name: _outline(path) for name, path in sorted(_modules().items())} | plugins.COMMANDS
        width = max(map(len, left))
        for title, names in [*_SECTIONS.items(), ("Other", "")]:
            with formatter.section(title):
                rows = [(name.ljust(width), left.pop(name)) for name in names.split() or list(left)]
                formatter.write_dl([(name, command.get_short_help_str(80)) for name, command in rows])


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, "-V", "--version", message="%(version)s")
@with_app
def jolli(app: App) -> None:
    """Keep the reasoning behind each commit. Start with `jolli enable` in a repository."""


def run(app: App, args: list[str]) -> int:
    try:
        args = [*args[1:], "--help"] if args[:1] in ([], ["help"]) else args
        code = jolli.main(args, "jolli", standalone_mode=False, obj=app)
        app.stdout.flush()
        return code if isinstance(code, int) else 0
    except click.ClickException as error:
        error.show(app.stderr)
    except click.Abort:
        app.warn("Stopped.")
        return 130
    except Cancelled:  # The client of the resident server was interrupted, and its shell has the terminal again.
        return 130
    except BrokenPipeError:
        # The reader left early, as `head` does. Python would complain again when it flushes at exit.
        with open(os.devnull, "wb") as nothing:
            os.dup2(nothing.fileno(), app.stdout.fileno(), inheritable=False)
    except (JolliError, OSError) as error:
        app.warn(f"Error: {error}")
    except Exception as error:
        if app.env.get("JOLLI_DEBUG"):
            raise
        app.warn(f"Error: jolli hit a bug ({error!r}). Run it again with JOLLI_DEBUG=1, and report what that prints.")
    return 1


@cache
def _modules() -> dict[str, Path]:
    return {path.stem.rstrip("_").replace("_", "-"): path for path in Path(__file__).parent.glob("commands/[a-z]*.py")}


def _outline(path: Path) -> click.Command:
    """Enough of a command to list it. Importing them all would double the time that `--help` takes."""
    found = _SUMMARY.search(path.read_text("utf-8"))
    return click.Command(None, help=found[1] if found else None)
