"""Builds the plugin, and does what a person does in its panels. Desk.java is the other end."""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

PLUGIN = Path(__file__).parents[1]
SHOTS = PLUGIN.parents[1] / "build/screenshots"
JARS = [Path("/usr/share/java", name) for name in ("gson.jar", "darcula.jar", "iconloader.jar")]
JAVAC = ["javac", "-J-XX:TieredStopAtLevel=1", "--release", "17", "-encoding", "UTF-8", "-Xlint:all,-serial,-path"]
OPENED_TO_DARCULA = ["sun.awt", "sun.swing", "javax.swing", "javax.swing.text.html", "javax.swing.plaf.basic"]


def build(sandbox):
    """The core first, with nothing of the IDE in reach; then the glue, against stubs. Returns the class path to run."""
    core, glue, stubs = (sandbox.folder / name for name in ("core", "glue", "stubs"))
    path = os.pathsep.join(map(str, [core, *JARS, PLUGIN / "dist"]))
    sources = PLUGIN / "src/main/java/jolli"
    sandbox.run(*JAVAC, "-Werror", "-cp", path, "-d", core, *sources.glob("core/*.java"), PLUGIN / "tests/Desk.java")
    types = re.findall(
        r"(?m)^([\w.]+) (.*?(?:class|interface|enum) (\w+).*)", (PLUGIN / "tests/platform.txt").read_text()
    )
    imports = "".join(f"import com.intellij.{package}.*;" for package in {package for package, *_ in types})
    stubs.mkdir()
    for package, text, name in types:
        (stubs / f"{name}.java").write_text(f"package com.intellij.{package}; {imports} public {text}")
    sandbox.run(*JAVAC, "-Werror", "-cp", path, "-d", glue, *sources.glob("ide/*.java"), *stubs.iterdir())
    return path


class Desk:
    patience = 120

    def __init__(self, sandbox, path, env):
        java = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dawt.useSystemAAFontSettings=on", "-cp", path]
        java += [f"--add-opens=java.desktop/{name}=ALL-UNNAMED" for name in OPENED_TO_DARCULA]
        command = [shutil.which("xvfb-run"), "-a", "-s", "-screen 0 1200x800x24 -nolisten tcp", *java, "Desk"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        self.process = subprocess.Popen(command, env=sandbox.env | env, cwd=sandbox.folder, **pipes)

    def do(self, *words):
        print(json.dumps([str(word) for word in words]), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def until(self, check, wanted="it"):
        deadline = time.monotonic() + self.patience
        while not (value := check()):
            assert time.monotonic() < deadline, f"no sign of {wanted} in {self.names()}, after {self.do('said')}"
            time.sleep(0.1)
        return value

    def names(self):
        return [thing["name"] for thing in self.do("look")]

    def find(self, *parts):
        """The first thing on screen whose name has every part."""
        return next((thing for thing in self.do("look") if all(part in thing["name"] for part in parts)), None)

    def see(self, *parts):
        return self.until(lambda: self.find(*parts), parts)

    def miss(self, *parts):
        self.until(lambda: not self.find(*parts), f"{parts} going")

    def hear(self, text):
        """What the IDE was asked to say or do."""
        return self.until(lambda: next((line for line in self.do("said") if text in line), None), text)

    def click(self, kind, name, x="", keys=""):
        self.until(lambda: self.do("click", kind, name, x, keys), f"the {kind} {name}")

    def press(self, *labels):
        for label in labels:
            self.click("button", label)

    def tick(self, row):
        self.click("row", row, x=50)

    def keys(self, keys):
        self.until(lambda: self.do("keys", keys), "the focus")

    def fill(self, label, text):
        def is_filled():
            fields = [one for one in self.do("look") if one["kind"] == "field" and label in one["name"]]
            return any(one["text"] in (text, "(hidden)") for one in fields)

        self.until(
            lambda: self.do("click", "field", label, "", "") and self.do("paste", label, text) and is_filled(), text
        )

    def shoot(self, name):
        SHOTS.mkdir(parents=True, exist_ok=True)
        self.do("shoot", SHOTS / f"jetbrains-{name}.png")
