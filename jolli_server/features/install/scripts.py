"""The shell scripts between git or an agent and Python: the launcher, `hook.sh`, and the line that runs it."""

import os
import re
import shlex
import sys
from pathlib import Path

import jolli_server
from jolli_server import settings
from jolli_server.agents import agents
from jolli_server.context import Env, config_dir
from jolli_server.files import write_atomic

PACKAGE = Path(jolli_server.__file__)

# Each git hook that we use, and whether git gives it input.
EVENTS = {"post-commit": False, "post-rewrite": True, "post-merge": False, "post-applypatch": False, "pre-push": True}

_LAUNCHER = """\
#!/bin/sh
# Written by `jolli enable`. Git hooks and coding agents start Jolli through this file.
python={python}
package={package}
[ -x "$python" ] && [ -f "$package" ] || exit 0
case $1 in
  nudge) set -- jolli_server ;;
  pushing) set -- jolli_server.features.sync.on_push "$2" ;;
  *) exec "$python" -E -P -c 'import jolli_cli; jolli_cli.main()' "$@" ;;
esac
exec >/dev/null 2>&1
# An agent that is still writing its JSON must not meet a closed pipe.
[ -c /dev/stdin ] || {{ cat <&3 & }} 3<&0
trap '' HUP
# Git has a moment's work left after its hook, and Python starting would slow that.
set -- /bin/sh -c '{{ [ -z "$JOLLI_COMMIT" ] || sleep 0.005; exec "$@"; }} &' sh "$python" -E -P -m "$@"
# It must have left our process group when we return: Codex kills that the moment that git is done.
command -v setsid && set -- setsid "$@"
"$@" </dev/null
exit 0
"""

# Git waits for this, and each program that it starts costs a tenth of a commit. So it is read into the hook's own
# shell, with `$d` as the common git folder, and reads the launcher in likewise.
_HOOK = """\
# Written by `jolli enable`. Notes what only a git hook can see, then starts capture in the background.
exec >/dev/null 2>&1
[ -z "${{ZSH_VERSION-}}" ] || emulate sh
set -f +eu
launcher={launcher}
if [ "$1" = pre-push ] && [ -z "$JOLLI_PROBE" ]; then
  read -r _ commit _
  grep -Eiq '"syncOnPush"[: "]*true' {settings} && /bin/sh "$launcher" pushing "$commit" </dev/null
  exit 0
fi
event="$1 $2" input= rebasing= head= place=
if [ -d "${{GIT_DIR:-.git}}/rebase-merge" ] || [ -f "${{GIT_DIR:-.git}}/rebase-apply/rebasing" ]; then
  case $event in
    post-commit* | post-applypatch*) [ -n "$JOLLI_PROBE" ] || exit 0 ;;
    "post-rewrite amend") rebasing=1 ;;
  esac
fi
case $1 in {with_input}) input=$(cat) ;; esac
read -r head <"${{GIT_DIR:-.git}}/HEAD"
case $head in "ref: refs/heads/"*) read -r head <"$d/${{head#ref: }}" ;; esac
# Git has to be asked about a ref that is not a plain file, and on Windows, whose sh has paths of its own.
case $head${{WINDIR:+/}} in
  '' | *[!0-9a-f]*) place=$(git rev-parse HEAD --show-toplevel) || [ -n "$JOLLI_PROBE" ] || exit 0 ;;
  *) place="$head
$PWD" ;;
esac
note=$d/jolli/notes/$$-$1
while [ -e "$note" ]; do note=$note+; done
# `jolli doctor` keeps its trial note apart, since no commit was made.
[ -z "$JOLLI_PROBE" ] || note=$d/jolli/probe
set -- {sessions}
printf '%s\\n' "$event" "$place" "$*" ${{input:+"$input"}} end >"$note"
[ -z "$rebasing" ] && [ -r "$launcher" ] || exit 0
export JOLLI_COMMIT="${{place%%[!0-9a-f]*}}"
set -- nudge
. "$launcher" </dev/null
exit 0
"""


def launcher_path(env: Env) -> Path:
    return config_dir(env) / "run-jolli"


def launcher() -> str:
    python, package = (shlex.quote(Path(path).as_posix()) for path in (sys.executable, PACKAGE))
    return _LAUNCHER.format(python=python, package=package)


def can_launch(env: Env) -> bool:
    """Is the install that the launcher names still there? It need not be this one."""
    if not os.access(path := launcher_path(env), os.X_OK):
        return False
    named = re.findall(r"^(?:python|package)=(.+)$", os.fsdecode(path.read_bytes()), re.MULTILINE)
    return len(named) == 2 and all(os.path.isfile(word.replace("'\"'\"'", "'").strip("'")) for word in named)


def hook(env: Env) -> str:
    variables = dict.fromkeys(name for agent in agents() for name in agent.SESSION_VARIABLES)
    return _HOOK.format(
        with_input=" | ".join(event for event, has_input in EVENTS.items() if has_input),
        sessions=" ".join(f"${name}" for name in variables),
        settings=shlex.quote(settings.path(env).as_posix()),
        launcher=shlex.quote(launcher_path(env).as_posix()),
    )


def call(event: str) -> str:
    """Runs `hook.sh` with the hook's arguments. It names no folder, so the repository may be moved."""
    locate = 'd=${GIT_DIR:-.git}; [ ! -f "$d/commondir" ] || d=$d/../..; [ -r "$d/jolli/hook.sh" ] || exit 0'
    return f'{locate}; set -- {event} "$@"; . "$d/jolli/hook.sh"; :'  # Git appends the arguments once more.


def is_current(path: Path, script: str) -> bool:
    return path.is_file() and path.read_bytes() == script.encode(errors="surrogateescape")


def write(path: Path, script: str) -> None:
    if not is_current(path, script):
        write_atomic(path, script.encode(errors="surrogateescape"))
    path.chmod(0o755)
