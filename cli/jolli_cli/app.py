"""What a command works with: the person's folder, environment and terminal."""

import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, TypeVar

import click
import msgspec

from jolli_server.context import Context, Env, Progress
from jolli_server.errors import BadInput
from jolli_server.methods.registry import Method, P, R

if TYPE_CHECKING:
    from rich.console import Console

F = TypeVar("F", bound=Callable[..., Any])

# Stored text may come from other people, and must not steer the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class App:
    def __init__(self, cwd: str, env: Env, stdin: TextIO, stdout: TextIO, stderr: TextIO) -> None:
        self.cwd = Path(cwd)
        self.folder = self.cwd
        """Where methods act: `--cwd`, if given. Paths on the command line still start at `cwd`."""
        self.env = env
        self.stdin, self.stdout, self.stderr = stdin, stdout, stderr
        self.cancelled = threading.Event()

    def call(self, method: Method[P, R], params: P) -> R:
        with self._progress() as report:
            return method(Context(self.folder, self.env, report, self.cancelled), params)

    def path(self, typed: str) -> Path:
        return Context(self.cwd, self.env).path(typed)

    @property
    def interactive(self) -> bool:
        return self.stdin.isatty() and self.stdout.isatty()

    def style(self, text: str, **look: Any) -> str:
        """Text made safe to print, in `click.style`'s look if this is a terminal that wants colour."""
        text = _CONTROL.sub("", text)
        plain = not look or not self.stdout.isatty() or self.env.get("NO_COLOR") or self.env.get("TERM") == "dumb"
        return text if plain else click.style(text, **look)

    def echo(self, text: str = "", **look: Any) -> None:
        self.line(self.style(text, **look))

    def line(self, *styled: str) -> None:
        """Print pieces that have each been through `style`."""
        print(*styled, file=self.stdout)

    def warn(self, text: str) -> None:
        with suppress(OSError):
            self.stdout.flush()  # Both streams may lead to one pipe.
        print(_CONTROL.sub("", text), file=self.stderr)

    def json(self, value: object) -> None:
        self.line(as_json(value))

    def markdown(self, text: str) -> None:
        """Rendered at a terminal, and as it is in a pipe."""
        if not self.stdout.isatty():
            return self.echo(text.rstrip("\n"))
        from rich.markdown import Markdown

        console = self._console(self.stdout)
        return console.print(Markdown(_CONTROL.sub("", text), hyperlinks=False), width=min(console.width, 100))

    def save(self, typed: str, text: str) -> None:
        """Write what `--output` asked for."""
        path = self.path(typed)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text.rstrip("\n") + "\n", encoding="utf-8")
        self.warn(f"Wrote {path}")

    def confirm(self, question: str, *, yes: bool) -> None:
        """Go on only with `--yes`, or a yes at the terminal."""
        if yes:
            return
        if not self.interactive:
            raise BadInput("There is no terminal to confirm this at.", "Pass --yes to go ahead.")
        click.confirm(question, abort=True)

    def _console(self, stream: TextIO) -> "Console":
        from rich.console import Console

        width = os.get_terminal_size(stream.fileno()).columns or 80
        return Console(file=stream, width=width, _environ=self.env, emoji=False, markup=False, highlight=False)

    @contextmanager
    def _progress(self) -> Iterator[Progress | None]:
        """A progress bar that appears with the first report, so quick calls never pay for it."""
        bars: list[Any] = []

        def report(message: str, done: int | None, total: int | None) -> None:
            if not bars:
                from rich import progress

                text = progress.TextColumn("{task.description}", markup=False)
                columns = progress.SpinnerColumn(), text, progress.BarColumn(), progress.TaskProgressColumn()
                bars.append(progress.Progress(*columns, console=self._console(self.stderr), transient=True))
                bars.append(bars[0].add_task("", total=None))
                bars[0].start()
            bars[0].update(bars[1], description=_CONTROL.sub("", message), completed=done, total=total)

        try:
            yield report if self.stderr.isatty() else None
        finally:
            if bars:
                bars[0].stop()


def as_json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=2).decode()


def format_option(plain: str, help: str = "How to print it.", *, default: bool = True) -> Callable[[F], F]:
    """`--format`, as the argument `form`, for the commands whose scripts pass it. `--json` works as everywhere else."""
    choices = click.Choice([plain, "json"])
    form = click.option("--format", "form", type=choices, default=plain if default else None, help=help)
    short = click.option("--json", "form", flag_value="json", help="The same as --format json.")
    return lambda function: form(short(function))


def with_app(function: F) -> Any:
    """Give a command the `--cwd` option, and the App as its first argument."""

    def move(ctx: click.Context, _option: click.Parameter, typed: str | None) -> None:
        if typed:
            ctx.obj.folder = ctx.obj.path(typed)

    option = click.option("--cwd", metavar="DIR", expose_value=False, callback=move, help="Act on this folder.")
    return option(click.pass_obj(function))
