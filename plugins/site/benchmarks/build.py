"""How long a site takes to build, and an edit to show in a browser. Needs chromium on PATH.

Each page has about 400 words, four code blocks, a table, a note and links.
"""

import json
import random
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

JOLLI = str(Path(sys.executable).with_name("jolli"))
TARGETS = {100: 3, 1000: 30}


def write_pages(root, count):
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefghiklmnoprstu", k=chance.randint(3, 9))) for _ in range(3000)]
    for n in range(count):
        other = chance.randrange(count)
        text = f"---\ndescription: About {n}\n---\n# Page {n}\n\n[Next](../s{other // 25}/p{other}.md#part-1)\n\n"
        for part in range(4):
            code = f"def f{n}_{part}(x):\n    return [x + {n} for x in range({part})]"
            text += f"## Part {part}\n\n{' '.join(chance.choices(words, k=100))}\n\n```python\n{code}\n```\n\n"
        (root / f"s{n // 25}").mkdir(parents=True, exist_ok=True)
        (root / f"s{n // 25}/p{n}.md").write_text(text + "| a | b |\n|---|---|\n| 1 | 2 |\n\n:::note\nMind.\n:::\n")


def build(root, env, count):
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([JOLLI, "build", "--strict", "-o", "../out"], cwd=root, env=env, check=True, capture_output=True)
    wall, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    out = root.parent / "out"
    assert len(list(out.glob("s*/p*/index.html"))) == count
    assert f"f{count - 1}_3" in json.dumps(json.loads((out / "search.json").read_text()))
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{count} pages: build {wall:.2f} s ({cpu:.2f} s CPU); target {TARGETS[count]} s")


def edit(root, env, count, page):
    file, loads = root / "s2/p60.md", []
    changes = {
        "an edit": lambda text, words: f"{text}\n{words}\n",
        "a new title": lambda text, words: re.sub("(?m)^# .*", f"# {words}", text),
    }
    page.on("framenavigated", loads.append)
    command = [JOLLI, "dev", "--port", "0"]
    with subprocess.Popen(command, cwd=root, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            with page.expect_response("**/search.json"):
                page.goto(re.search(r"http://\S+", server.stdout.readline())[0] + "s2/p60/")
            for name, change in changes.items():
                times = []
                for n in range(7):
                    page.wait_for_timeout(2000)
                    loads.clear()
                    began, words = time.perf_counter(), f"Here is {name} {n}"
                    file.write_text(change(file.read_text(), words))
                    page.wait_for_function("words => document.body?.textContent.includes(words)", arg=words)
                    times.append(time.perf_counter() - began)
                    assert len(loads) == 1
                median, worst = statistics.median(times), max(times)
                print(f"{count} pages: {name} shows in {median:.2f} s (worst {worst:.2f} s); target 1 s")
        finally:
            server.terminate()


def main():
    for count in TARGETS:
        with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
            root, env = Path(scratch, "docs"), {"HOME": scratch, "PATH": "/usr/bin:/bin"}
            write_pages(root, count)
            build(root, env, count)
            offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline, env=env)
            edit(root, env, count, browser.new_page())
            browser.close()


if __name__ == "__main__":
    main()
