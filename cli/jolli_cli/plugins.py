"""Commands that live in other distributions. Nothing is looked up or imported until one of them is run.

A plugin names a click command for each of its words, in the entry-point group `jolli.commands`.
These commands listen on ports and handle signals, so they must run in the calling process.
"""

from typing import Any

import click

from jolli_server.context import Env
from jolli_server.errors import JolliError

# The allow-list: a package cannot add or replace a command merely by being installed.
ALLOWED = {
    "jolli-site": {
        "new": "Start a documentation site in a new folder.",
        "dev": "Preview a documentation site as you edit it.",
        "build": "Build a documentation site as static files.",
        "start": "Build a documentation site and serve it.",
        "convert": "Turn a Docusaurus folder into a documentation site.",
    },
    "jolli-space": {"space": "Run a Jolli Space server for your team."},
}


class PluginCommand(click.Command):
    """Stands in the help for a plugin's command, and hands over to it."""

    def __init__(self, name: str, plugin: str, summary: str) -> None:
        text = f"{summary}\n\nPart of the {plugin} plugin. With that installed, `jolli {name} --help` says more."
        super().__init__(name, help=text)
        self.plugin = plugin

    def make_context(
        self, info_name: str | None, args: list[str], parent: click.Context | None = None, **extra: Any
    ) -> click.Context:
        assert parent
        try:
            command = self._load(parent.obj.env)
        except JolliError:
            if not parent.resilient_parsing:
                raise
            return click.Context(self, parent)  # Shell completion has nothing to offer, and says nothing.
        return command.make_context(info_name, args, parent, **extra)

    def _load(self, env: Env) -> click.Command:
        from importlib import metadata

        needs = f"`jolli {self.name}` needs the {self.plugin} plugin"
        if env.get("JOLLI_NO_PLUGINS", "") not in ("", "0"):
            raise JolliError(f"{needs}, and plugins are turned off.", "Unset JOLLI_NO_PLUGINS.")
        for distribution in metadata.distributions(name=self.plugin):
            for entry in distribution.entry_points.select(group="jolli.commands", name=str(self.name)):
                try:
                    command: click.Command = entry.load()
                except (ImportError, AttributeError) as error:
                    raise JolliError(f"{needs}, which did not load: {error}.", "Reinstall it.") from error
                return command
        folder = "plugins/" + self.plugin.removeprefix("jolli-")
        raise JolliError(
            f"{needs}, which is not installed.",
            f"In jolli's source folder, run `pipx inject jolli-server ./{folder}`, "
            f"`uv tool install . --with ./{folder}` or `pip install ./{folder}`, whichever installed jolli.",
        )


COMMANDS = {
    name: PluginCommand(name, plugin, summary) for plugin, words in ALLOWED.items() for name, summary in words.items()
}
