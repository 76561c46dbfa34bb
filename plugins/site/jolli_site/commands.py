"""The commands that the plugin adds to `jolli`."""

import shutil
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import click

from jolli_cli.app import App
from jolli_server.errors import BadInput, JolliError
from jolli_server.render import count
from jolli_site import config, engine, folder, output, serve, site
from jolli_site.page import Page
from jolli_site.preview import Preview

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
@click.argument("name", metavar="[FOLDER]", required=False)
@click.pass_obj
def new(app: App, name: str | None) -> None:
    """Start a documentation site in a new folder."""
    root = app.path(name or (click.prompt("Folder", default="my-docs") if app.interactive else "my-docs"))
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
def dev(app: App, port: int, verbose: bool, **options: Any) -> None:
    """Preview a documentation site as you edit it."""
    with serve.Server(port) as server, _engine(app, verbose) as for_pages, _engine(app, verbose) as for_search:
        source = _Source(app, **options)
        changes = folder.changes(source.root)
        next(changes)
        preview = Preview(source.read(), for_pages, for_search)
        server.find = preview.get
        threading.Thread(target=server.serve_forever, daemon=True).start()
        _announce(app, server)
        mistake = ""
        for _ in changes:
            before, mistake = mistake, ""
            try:
                preview.show(source.read())
            except (JolliError, OSError) as error:
                mistake = f"Error: {error}"
            if mistake != before:
                app.warn(mistake or "The preview is up to date again.")


@click.command()
@_building
@click.option("-o", "--output", "typed", metavar="DIR", help="Where to put it. Default: under ~/.jolli/sites.")
@click.option("--strict", is_flag=True, help="Fail if there is a warning, such as a broken link.")
def build(app: App, typed: str | None, strict: bool, verbose: bool, **options: Any) -> None:
    """Build a documentation site as static files."""
    with _engine(app, verbose) as builder:
        source = _Source(app, **options)
        target = (app.path(typed) if typed else output.default(source.root, app.env)).resolve()
        output.check(target)
        made = source.read()
        if strict and made.warnings:
            raise BadInput("Nothing was built, because of the warnings and --strict.")
        with builder.built(made.whole()) as files:
            output.publish(files, target)
    app.echo(f"Built {count(len(made.pages), 'page')} in {target}")


@click.command()
@_building
@_PORT
def start(app: App, port: int, verbose: bool, **options: Any) -> None:
    """Build a documentation site and serve it."""
    with (
        serve.Server(port) as server,
        _engine(app, verbose) as builder,
        builder.built(_Source(app, **options).read().whole()) as files,
    ):
        server.find = files.get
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
    app.echo(f"Converted {count(done.pages, 'page')} into {target}. Preview them with `jolli dev` in that folder.")


class _Source:
    def __init__(self, app: App, source_root: str, memories: bool, migrate: bool) -> None:
        self.app, self.root = app, _folder(app, source_root)
        self.more: list[Page] = []
        self.warned: set[str] | None = None
        if migrate:
            from jolli_site.docusaurus import conversion

            for warning in conversion.migrate(self.root):
                app.warn(f"Warning: {warning}")
        if memories:
            from jolli_site.memories import pages

            self.more = pages(self.root, app.env)

    def read(self) -> site.Site:
        """Shows the warnings that are new since the last time."""
        made = site.assemble(self.root, self.more)
        for warning in made.warnings:
            if warning not in (self.warned or ()):
                self.app.warn(f"Warning: {warning}")
        # Only the first time: later, an editor may be in the middle of replacing the file.
        if self.warned is None and not (self.root / "site.json").exists():
            config.save(self.root, {"title": config.humanised(self.root.name), "description": "", "nav": []})
            self.app.warn(f"Wrote {self.root / 'site.json'}")
        self.warned = set(made.warnings)
        return made


def _engine(app: App, verbose: bool) -> AbstractContextManager[engine.Engine]:
    # Being told to stop unwinds as Ctrl+C does, which removes the temporary project.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    return engine.running(app.env, verbose=verbose)


def _folder(app: App, typed: str) -> Path:
    if not app.path(typed).is_dir():
        raise BadInput(f"{app.path(typed)} is not a folder.")
    return app.path(typed).resolve()


def _announce(app: App, server: serve.Server) -> None:
    app.echo(f"Serving at {server.url} until you press Ctrl+C.")
    app.stdout.flush()
