"""The `jolli` command: parse, call a method, print."""

import os
import sys


def main() -> None:
    from jolli_cli.app import App
    from jolli_cli.root import run

    sys.exit(run(App(os.getcwd(), dict(os.environ), sys.stdin, sys.stdout, sys.stderr), sys.argv[1:]))  # noqa: TID251
