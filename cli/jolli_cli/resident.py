"""The resident server's process, which also runs the commands that need no terminal of their own."""

import contextlib
import gc
import io
import os
import sys
import threading
import traceback

from jolli_server import attach

if __name__ == "__main__":
    os.setsid()  # Not by `posix_spawn`: a Python built for an old C library, as conda's is, cannot.
    # Whatever started us may be waiting for its own pipes to close, or want to unmount its folder.
    os.closerange(attach.LOCK_HOLDER + 1, 1024)
    os.chdir("/")

from jolli_server.transports.resident import IDLE_SECONDS, Client, Resident


def command(client: Client) -> int:
    """Run a command on the client's own standard streams."""
    from jolli_cli.app import App
    from jolli_cli.root import run

    def cancel_when_gone() -> None:
        with contextlib.suppress(OSError):
            client.connection.recv(1)
        client.ctx.cancelled.set()

    encoding, *args = client.args[1:]
    stdin, stdout, stderr = (
        io.TextIOWrapper(open(descriptor, mode, closefd=False), encoding, "replace")  # noqa: SIM115
        for descriptor, mode in zip(client.files, ("rb", "wb", "wb"), strict=True)
    )
    stderr.reconfigure(line_buffering=True)
    threading.Thread(target=cancel_when_gone, daemon=True).start()
    app = App(str(client.ctx.cwd), client.ctx.env, stdin, stdout, stderr)
    app.cancelled = client.ctx.cancelled
    try:
        return run(app, args)
    except SystemExit:  # Click's way out of a closed pipe. With no answer, the client would run the command again.
        return 1
    except Exception:
        traceback.print_exc(file=stderr)
        return 1
    finally:
        for stream in (stdout, stderr):
            with contextlib.suppress(OSError):
                stream.close()


if __name__ == "__main__":
    sys.setswitchinterval(0.0001)  # A hover gets its turn promptly, however busy capture is.
    gc.set_threshold(20_000)
    idle = float(os.environ.get("JOLLI_IDLE_SECONDS") or IDLE_SECONDS)  # noqa: TID251
    Resident(sys.argv[1], {"command": command}).serve(idle)
    os._exit(0)
