"""docs/cli.md from the click commands, and docs/configuration.md from Settings."""

import json
from collections.abc import Iterator
from pathlib import Path

import click
from pages import fenced, page, table

from jolli_cli.root import jolli
from jolli_server.features.configure import expected, known

COMMANDS = """
A command exits with 0 on success, 130 when interrupted, and 1 on failure, with the cause on standard error.
Output is plain in a pipe, and every command that can print JSON takes `--json`.

## Shell completion

| Shell | Add this line | To |
|---|---|---|
| bash 4.4+ | `eval "$(_JOLLI_COMPLETE=bash_source jolli)"` | `~/.bashrc` |
| zsh | `eval "$(_JOLLI_COMPLETE=zsh_source jolli)"` | `~/.zshrc`, after `compinit` |
| fish | `_JOLLI_COMPLETE=fish_source jolli \\| source` | `~/.config/fish/completions/jolli.fish` |

It completes commands, options and their choices, and the file of `jolli why`.
"""

SETTINGS = """
Every repository, editor and agent shares `~/.jolli/jollimemory/config.json`. Change it with `jolli configure`:

```sh
jolli configure                                  # show the settings, with secrets masked
jolli configure --set model=haiku --set 'excludePatterns=docs/**,*.log'
jolli configure --remove model                   # back to the default
```

The changes in one command are all made, or none. A relative folder is stored as an absolute one, and the file is
left readable by you alone. You can also edit it yourself, as UTF-8 JSON that may have comments and trailing commas.
Your comments, and keys that jolli does not know, are kept. A value that is not valid is an error until you set or
remove its key.
"""

ENVIRONMENT = {
    "ANTHROPIC_API_KEY": "The Anthropic key, if `apiKey` is not set.",
    "ANTHROPIC_BASE_URL": "Another address for the Anthropic API.",
    "ANTHROPIC_CUSTOM_HEADERS": "More headers for that API, one `Name: value` a line.",
    "SSL_CERT_FILE, SSL_CERT_DIR": "The certificate authorities to trust for that API.",
    "CLAUDE_CONFIG_DIR, CODEX_HOME, GEMINI_CLI_HOME": "Where that agent keeps its sessions and settings, if moved.",
    "JOLLI_NO_PLUGINS": "Set to 1 to load no plugin.",
    "NO_COLOR": "Print no colour.",
    "JOLLI_DEBUG": "Print a bug's traceback.",
}


def outputs() -> dict[Path, str]:
    return {
        Path("docs/cli.md"): page("Commands", COMMANDS, *commands(jolli, "jolli", None)),
        Path("docs/configuration.md"): _configuration(),
    }


def commands(command: click.Command, name: str, parent: click.Context | None) -> Iterator[str]:
    ctx = command.context_class(command, parent, name, **command.context_settings | {"terminal_width": 100})
    yield f"## {ctx.command_path}"
    yield fenced("text", command.get_help(ctx))
    if isinstance(command, click.Group):
        for word in command.list_commands(ctx):
            if (inner := command.get_command(ctx, word)) and not inner.hidden:
                yield from commands(inner, word, ctx)


def _configuration() -> str:
    settings = known().values()
    rows = [
        (f"`{s.key}`", expected(s), "" if s.default in ("", []) else f"`{json.dumps(s.default)}`", s.description)
        for s in settings
        if not s.unused
    ]
    unused = ", ".join(f"`{setting.key}`" for setting in settings if setting.unused)
    variables = [(", ".join(f"`{name}`" for name in names.split(", ")), use) for names, use in ENVIRONMENT.items()]
    return page(
        "Configuration",
        SETTINGS,
        "## Keys",
        table(["Key", "Takes", "Default", "Meaning"], rows),
        f"The original Jolli shares this file. Its keys {unused} are accepted, and have no effect here.",
        "## Environment variables",
        table(["Variable", "Meaning"], variables),
    )
