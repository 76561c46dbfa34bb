import click

from jolli_cli.commands.recall import command as recall

command = click.Command("context", callback=recall.callback, params=recall.params, help="Another name for `recall`.")
