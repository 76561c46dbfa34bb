"""The commands that the plugin adds to `jolli`."""

import shutil
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from jolli_cli.app import App
from jolli_server.errors import BadInput, JolliError
from jolli_site import config, engine, output, serve, site
from jolli_site.page import Page

_PORT = click.option(
    "--port", type=click.IntRange(0, 65535), default=3000, show_default=True, help="On loopback; 0 takes a free one."
)


def _building(function: Callable[..., None]) -> Any:
    shared: list[Callable[[Any], Any]] = [
        click.pass_obj,
        click.option("--verbose", is_flag=True, help="Show the engine's output."),
        click.option("--migrate", is_flag=True, help="Read the Docusaurus settings into site.json again."),
        click.option("--memories", is_flag=True, help="Add the wiki and decisions of the repository's trunk."),
        click.argument("source_root", default="."),
    ]
    for decorate in shared:
        function = decorate(function)
    return function


@click.command()
@click.argument("folder", required=False)
@click.pass_obj
def new(app: App, folder: str | None) -> None:
    """Start a documentation site in a new folder."""
    folder = folder or (click.prompt("Folder", default="my-docs") if app.interactive else "my-docs")
    root = app.path(folder)
    if root.exists():
        raise BadInput(f"{root} already exists.", "Choose another name.")
    shutil.copytree(Path(__file__).parent / "starter", root)
    nav = [{"label": "Guides", "href": "/guides/introduction"}, {"label": "API", "href": "/api-openapi"}]
    title = config.humanised(root.name)
    config.save(root, {"title": title, "description": "Project documentation", "nav": nav, "theme": {"pack": "forge"}})
    app.echo(f"Created {root}. Preview it with `jolli dev` in that folder.")


@click.command()
@_building
@_PORT
def dev(app: App, port: int, **options: Any) -> None:
    """Preview a documentation site as you edit it."""
    with serve.Server(port) as server, _staged(app, **options) as work:

        def refresh() -> None:
            try:
                work.stage()
            except (JolliError, OSError) as error:
                app.warn(f"Error: {error}")

        server.follow(work.project, work.root, lambda: _announce(app, server), refresh)


@click.command()
@_building
@click.option("-o", "--output", "typed", metavar="DIR", help="Where to put it. Default: under ~/.jolli/sites.")
@click.option("--strict", is_flag=True, help="Fail if there is a warning, such as a broken link.")
def build(app: App, typed: str | None, strict: bool, **options: Any) -> None:
    """Build a documentation site as static files."""
    with _staged(app, **options) as work:
        target = (app.path(typed) if typed else output.default(work.root, app.env)).resolve()
        output.check(target)
        if strict and work.warnings:
            raise BadInput("Nothing was built, because of the warnings and --strict.")
        work.project.build()
        output.publish(work.project.output, target)
    app.echo(f"Built {_pages(work.pages)} in {target}")


@click.command()
@_building
@_PORT
def start(app: App, port: int, **options: Any) -> None:
    """Build a documentation site and serve it."""
    with serve.Server(port) as server, _staged(app, **options) as work:
        work.project.build()
        server.site = work.project.output
        _announce(app, server)
        server.serve_forever()


@click.command()
@click.argument("source", default=".")
@click.option("-o", "--output", "typed", metavar="DIR", help="Write a new folder, and leave the source as it is.")
@click.pass_obj
def convert(app: App, source: str, typed: str | None) -> None:
    """Turn a Docusaurus folder into a documentation site.

    Without --output it converts in place, after copying the folder to SOURCE.backup-<time>.
    """
    from jolli_site.docusaurus import conversion

    root = _folder(app, source)
    target = app.path(typed).resolve() if typed else root
    done = conversion.convert(root, target)
    for warning in done.warnings:
        app.warn(f"Warning: {warning}")
    if done.backup:
        app.echo(f"The folder as it was is in {done.backup}")
    app.echo(f"Converted {_pages(done.pages)} into {target}. Preview them with `jolli dev` in that folder.")


class _Work:
    def __init__(self, app: App, root: Path, project: engine.Project, more: list[Page]) -> None:
        self.app, self.root, self.project, self.more = app, root, project, more
        self.warnings: list[str] = []
        self.stage()

    def stage(self) -> None:
        made = site.assemble(self.root, self.more)
        self.project.stage(made.files)
        known = set(self.warnings)
        for warning in made.warnings:
            if warning not in known:
                self.app.warn(f"Warning: {warning}")
        self.warnings, self.pages = made.warnings, made.pages


@contextmanager
def _staged(app: App, source_root: str, memories: bool, migrate: bool, verbose: bool) -> Iterator[_Work]:
    root = _folder(app, source_root)
    if migrate:
        from jolli_site.docusaurus import conversion

        for warning in conversion.migrate(root):
            app.warn(f"Warning: {warning}")
    # Being told to stop unwinds as Ctrl+C does, which removes the temporary project.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    with engine.project(app.env, verbose=verbose) as project:
        work = _Work(app, root, project, _memories(app, root) if memories else [])
        if not (root / "site.json").exists():
            config.save(root, {"title": config.humanised(root.name), "description": "", "nav": []})
            app.warn(f"Wrote {root / 'site.json'}")
        yield work


def _memories(app: App, root: Path) -> list[Page]:
    from jolli_site import memories

    return memories.pages(root, app.env)


def _folder(app: App, typed: str) -> Path:
    if not app.path(typed).is_dir():
        raise BadInput(f"{app.path(typed)} is not a folder.")
    return app.path(typed).resolve()


def _announce(app: App, server: serve.Server) -> None:
    app.echo(f"Serving at {server.url} until you press Ctrl+C.")
    app.stdout.flush()


def _pages(count: int) -> str:
    return f"{count} page{'s' * (count != 1)}"
