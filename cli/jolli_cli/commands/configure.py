import click

from jolli_cli.app import App, with_app
from jolli_server.errors import BadInput
from jolli_server.features.configure import Configuration, Setting, expected
from jolli_server.methods.configure import ConfigureParams, configure


# Click would repeat a stray argument in its complaint, and `--set apiKey SECRET` makes one.
@click.command("configure", context_settings={"allow_extra_args": True})
@click.option("--set", "pairs", metavar="KEY=VALUE", multiple=True, help="Set a key. Commas separate a list's items.")
@click.option("--remove", metavar="KEY", multiple=True, help="Put a key back to its default.")
@click.option("--list-keys", is_flag=True, help="Describe every key.")
@click.option("--json", "as_json", is_flag=True, help="Print every key and its masked value as JSON.")
@with_app
def command(app: App, pairs: tuple[str, ...], remove: tuple[str, ...], list_keys: bool, as_json: bool) -> None:
    """Show or change your settings.

    Repeat --set and --remove to make several changes: all are made, or none. Secrets are shown masked.
    """
    if click.get_current_context().args or not all("=" in pair for pair in pairs):
        raise BadInput("Each setting takes the form `--set KEY=VALUE`.", "Put quotes around a value with spaces.")
    values = {key.strip(): value for key, _, value in (pair.partition("=") for pair in pairs)}
    result = app.call(configure, ConfigureParams(set=values, remove=list(remove)))
    changed = {*values, *remove}
    if as_json:
        app.json(result)
    elif list_keys:
        _describe(app, result.settings)
    elif changed:
        app.echo(f"Saved {result.path}")
        _table(app, [setting for setting in result.settings if setting.key in changed])
    else:
        _show(app, result)
    problems = [setting for setting in result.settings if setting.problem]
    for setting in problems:
        app.warn(f"{setting.problem} Mend it with `jolli configure --set {setting.key}=VALUE` or `--remove`.")
    if problems and not changed and not list_keys:
        raise click.exceptions.Exit(1)


def _show(app: App, result: Configuration) -> None:
    app.echo(result.path, bold=True)
    _table(app, [setting for setting in result.settings if setting.is_set or not setting.unused])
    if result.other_keys:
        app.echo(f"\nAlso in the file, with no effect here: {', '.join(result.other_keys)}", dim=True)


def _table(app: App, settings: list[Setting]) -> None:
    width = max((len(setting.key) for setting in settings), default=0)
    for setting in settings:
        value = "(not valid)" if setting.problem else _typed(setting.value)
        if setting.is_set:
            shown = app.style(value or "(empty)", fg="red" if setting.problem else "green")
        else:
            shown = app.style(f"{value} (default)" if value else "(not set)", dim=True)
        app.line(f"  {setting.key:{width}} ", shown)


def _describe(app: App, settings: list[Setting]) -> None:
    for setting in settings:
        default = f"; default {typed}" if (typed := _typed(setting.default)) else ""
        app.line(app.style(setting.key, bold=True), app.style(f"({expected(setting)}{default})", dim=True))
        app.echo(f"    {setting.description}")


def _typed(value: object) -> str:
    """A value as `--set` takes it."""
    if isinstance(value, list):
        return ",".join(value)
    return str(value).lower() if isinstance(value, bool) else str(value)
