"""CPU time to redact ordinary text, and the slowest contrived texts that are known."""

from pathlib import Path

from timing import figure, timed

from jolli_server.redact import redact

SECRET = "\nDB_PASSWORD=swordfish"
CONTRIVED = [
    *("secret=a:", "secret=a.", "secret=/a/", "secret={", "api_key:a", "pw=\\", "pw=“", 'pw="', "password is ", "pass"),
    *("a", "\\", "eyJ-", "sk-", "SG.", "hvs.", "://a:", "curl -ua", "mysql ", "bearer ", "cookie: a=", "PRIVATE KEY/"),
]


def seconds_a_megabyte(unit, size):
    """The secret at the end makes it read the text twice."""
    text = (unit * (size // len(unit) + 1))[:size] + SECRET
    _, cpu, result = timed(redact, text)
    assert result.endswith("\nDB_PASSWORD=[REDACTED]")
    return cpu * 1000 / size


if __name__ == "__main__":
    ordinary = "".join(path.read_text("utf-8") for path in sorted(Path(__file__).parents[1].glob("docs/*.md")))
    redact(ordinary + "\n".join(unit * 50 for unit in CONTRIVED))
    for name, unit in {"These docs": ordinary, **{repr(unit): unit for unit in CONTRIVED}}.items():
        small, large = (figure(seconds_a_megabyte(unit, size)) for size in (20_000, 200_000))
        print(f"{name}: {small} s a MB at 20 kB, {large} at 200 kB", flush=True)
