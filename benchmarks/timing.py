"""One way to time and report, for every benchmark. Importing it also makes the tests' `support` package importable."""

import contextlib
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.sandbox import Sandbox


class Timing(NamedTuple):
    """Milliseconds. CPU time is that of this process and of the children that it waited for."""

    wall: float
    cpu: float
    result: object


def timed(call, *args):
    def clocks():
        used = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return time.perf_counter(), sum(each.ru_utime + each.ru_stime for each in used)

    before, result = clocks(), call(*args)
    return Timing(*(1000 * (now - then) for now, then in zip(clocks(), before, strict=True)), result)


def median(call, check, runs=21, seconds=4):
    """Wall time, after one run that does not count. A slow call stops early, at three runs. Each answer is checked."""
    walls = []
    while len(walls) <= runs and (len(walls) <= 3 or sum(walls[1:]) < seconds * 1000):
        wall, _, result = timed(call)
        assert check(result), f"a wrong answer: {str(result)[:2000]}"
        walls.append(wall)
    return statistics.median(walls[1:])


def report(label, timings):
    wall, cpu = (figure(statistics.median(timing[n] for timing in timings)) for n in (0, 1))
    spread = f" (median of {len(timings)}; slowest {figure(max(timing.wall for timing in timings))} ms)"
    print(f"{label}: {wall} ms, CPU {cpu} ms{spread * (len(timings) > 1)}", flush=True)


def figure(number):
    return f"{number:,.{(number < 9.95) + (number < 0.995)}f}"


def markdown(table):
    print("", *(f"| {' | '.join(row)} |" for row in [table[0], ["---"] * len(table[0]), *table[1:]]), sep="\n")


@contextlib.contextmanager
def scratch(folder=None, **env):
    """A sandbox whose processes end with it. Its files go too, unless a folder is given."""
    with contextlib.nullcontext(folder) if folder else tempfile.TemporaryDirectory() as place:
        sandbox = Sandbox(place)
        sandbox.env |= env
        try:
            yield sandbox
        finally:
            sandbox.kill()
