"""Reaching a repository's resident server, and starting it. Every command and hook runs this first, so it imports
only what Python has loaded anyway."""

import _socket
import os
import sys
import time

import jolli_server

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

SOCKET, LOCK = "socket", "resident.lock"
LISTENER, LOCK_HOLDER = 3, 4
"""The descriptors that a new server is given."""
ACCEPTED, AGAIN, REFUSED = b"y", b"a", b"n"
END = b"\0"
"""Comes before the exit code, when a server has finished with a client. JSON never holds it."""

Env = dict[str, str]
_SWITCHES = ("JOLLI_NO_DAEMON", "JOLLI_MCP_NO_DAEMON")
_KEPT = ("HOME", "PATH", "TMPDIR", "TZ", "LD_LIBRARY_PATH", "JOLLI_IDLE_SECONDS")
_THRIFT = {"MALLOC_ARENA_MAX": "1"}
"""Otherwise glibc keeps, for each thread, the most memory that it has ever used."""
_LONGEST_ADDRESS = 100
_PATIENCE = 5


def locate(start: str) -> tuple[str, str] | None:
    """The nearest `.git` above a folder, and the common git folder that it leads to. A guess: git has the last word."""
    folder = os.path.realpath(start)
    while not os.path.exists(entry := os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    git_dir = _followed(entry) or entry
    return entry, _followed(os.path.join(git_dir, "commondir")) or git_dir


def place_of(start: str, env: Env) -> str | None:
    """The private folder where a server for this folder would listen, once its repository is enabled."""
    if sys.platform == "win32" or any(env.get(name, "") not in ("", "0") for name in _SWITCHES):
        return None
    try:
        return os.path.join(found[1], "jolli") if (found := locate(start)) else None
    except (OSError, ValueError):
        return None


def home_of(start: str, env: Env) -> str | None:
    """That folder, if a server may be there now. The environment holds keys, so it goes to nobody else's."""
    private = place_of(start, env)
    try:
        is_ours = private and os.stat(f"{private}/hook.sh").st_uid == os.stat(private).st_uid == os.getuid()
    except OSError:
        return None
    return private if is_ours else None


def install() -> str:
    """Names this copy of the program. Of two, the newer sorts last."""
    version = ".".join(part.zfill(6) for part in jolli_server.__version__.split("."))
    return f"{version} {os.stat(jolli_server.__file__).st_mtime_ns:020} {jolli_server.__file__}"


def request(
    private: str, kind: str, cwd: str, env: Env, args: tuple[str, ...] = (), files: bytes = b"", *, start: bool = True
) -> _socket.socket | None:
    """A connection on which the server has accepted this request, or None if the caller must do the work itself.

    `files` are descriptors to hand over, packed as C ints.
    """
    fields = [kind, install(), cwd, str(len(args)), *args, *(f"{name}={value}" for name, value in env.items())]
    body, deadline = os.fsencode("\0".join(fields)), time.monotonic() + _PATIENCE
    rights = [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, files)] if files else []
    lost = 0
    while time.monotonic() < deadline and lost < 2:
        connection = _socket.socket(_socket.AF_UNIX)
        try:
            connection.settimeout(4 * _PATIENCE)
            _at_address(private, connection.connect)
            connection.sendmsg([len(body).to_bytes(4)], rights)
            connection.sendall(body)
            answer = connection.recv(1)
        except (FileNotFoundError, ConnectionRefusedError):
            answer = AGAIN if start and launch(private, env) else REFUSED
        except ConnectionError:
            answer = b""
        except OSError:
            answer = REFUSED
        if answer == ACCEPTED:
            connection.settimeout(None)
            return connection
        connection.close()
        if answer == REFUSED:
            break
        lost += not answer
    return None


def tell(kind: str, cwd: str, env: Env, *, start: bool = True) -> bytes | None:
    """Make a request of the server around `cwd`, and return all that it answers."""
    private = home_of(cwd, env)
    connection = request(private, kind, cwd, env, start=start) if private else None
    return None if connection is None else finish(connection)


def finish(connection: _socket.socket) -> bytes | None:
    """What follows END, or None if the server died first."""
    received = b""
    try:
        while chunk := connection.recv(4096):
            received += chunk
    except OSError:
        return None
    finally:
        connection.close()
    return received[1:] if received.startswith(END) else None


def launch(private: str, env: Env) -> bool:
    """Start a server unless one has the lock. It is handed a socket that listens already, so nobody has to poll."""
    import fcntl

    listener = _socket.socket(_socket.AF_UNIX)
    try:
        with open(os.path.join(private, LOCK), "ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path = os.path.join(private, SOCKET)
            if os.path.lexists(path):
                os.unlink(path)
            _at_address(private, listener.bind)
            os.chmod(path, 0o600)
            listener.listen(128)
            moved = [fcntl.fcntl(each, fcntl.F_DUPFD_CLOEXEC, 10) for each in (listener.fileno(), lock.fileno())]
            try:
                _spawn(private, env, moved)
            finally:
                for descriptor in moved:
                    os.close(descriptor)
    except BlockingIOError:
        time.sleep(0.005)
    except OSError:
        return False
    finally:
        listener.close()
    return True


def _followed(pointer: str) -> str | None:
    if not os.path.isfile(pointer):
        return None
    with open(pointer, "rb") as file:
        target = os.fsdecode(file.read(4096)).strip().removeprefix("gitdir: ")
    return os.path.normpath(os.path.join(os.path.dirname(pointer), target))


def _spawn(private: str, env: Env, descriptors: list[int]) -> None:
    """The server gets nobody's keys: each request brings its own environment."""
    actions: list[tuple[int | str, ...]] = [(os.POSIX_SPAWN_OPEN, n, os.devnull, os.O_RDWR, 0) for n in range(3)]
    actions += [(os.POSIX_SPAWN_DUP2, old, new) for old, new in zip(descriptors, (LISTENER, LOCK_HOLDER), strict=True)]
    command = [sys.executable, "-E", "-P", "-X", "utf8", "-m", "jolli_cli.resident", private]
    kept = {name: env[name] for name in _KEPT if name in env}
    os.posix_spawn(sys.executable, command, kept | _THRIFT, file_actions=actions)


def _at_address(private: str, use: "Callable[[str], None]") -> None:
    """A socket's address is short, so a long one is used from inside its folder."""
    if len(os.fsencode(path := os.path.join(private, SOCKET))) <= _LONGEST_ADDRESS:
        return use(path)
    here = os.open(".", os.O_RDONLY)
    try:
        os.chdir(private)
        return use(SOCKET)
    finally:
        os.fchdir(here)
        os.close(here)
