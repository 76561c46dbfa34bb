import enum
import importlib
import shutil
import sys
from pathlib import Path
from typing import Literal

import click
import pytest

from jolli_server.methods.registry import Method, Params
from jolli_server.records import Record

ROOT = Path(__file__).parent.parent


class Colour(enum.Enum):
    RED = "red"


class Tree(Record, tag="tree"):
    """A node."""

    child_nodes: "list[Tree | Leaf]"
    """Left | right."""
    depth: int = 3


class Leaf(Record, tag="leaf"):
    marks: dict[str, tuple[int, Colour] | None]


class Ask(Params):
    kind: Literal["a", "b"]
    most_rows: int = 10


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    return importlib.import_module


def returning(name, result):
    def function(workspace, params) -> result:
        """Does it."""

    return Method(name, function, Ask(kind="a"), False)


def test_any_result_type_is_described_and_shared_types_appear_once(script):
    results = [None, Tree, list[Tree], Tree | Leaf | None, dict[str, bool]]
    text = script("generate_protocol").document([returning(f"t/{n}", result) for n, result in enumerate(results)])
    assert text.count("### Tree\n\nA node.") == text.count("### Leaf") == 1
    for expected in [
        '"method": "t/0", "params": {"kind": "a"}}',
        '"result": null}',
        '"result": Tree | Leaf | null}',
        '"result": {[key]: boolean}}',
        r'| `kind` | "a" \| "b" | required |',
        "| `mostRows` | integer | `10` |",
        '| `type` | "tree" |',
        r"| `childNodes` | ([Tree](#tree) \| [Leaf](#leaf))\[] | Left \| right. |",
        "| `depth?` | integer | Default `3`. |",
        r'{[key]: [integer, "red"] \| null}',
        "| 1002 | NotFound |",
    ]:
        assert expected in text


def test_commands_in_groups_are_listed_and_hidden_ones_are_not(script):
    inner = click.Group("auth", [click.Command("login"), click.Command("secret", hidden=True)])
    blocks = script("generate_reference").commands(click.Group("x", [inner]), "x", None)
    assert [block for block in blocks if block.startswith("##")] == ["## x", "## x auth", "## x auth login"]


def test_check_names_stale_files_of_any_generator_and_writes_nothing(sandbox):
    scripts = shutil.copytree(ROOT / "scripts", sandbox.folder / "scripts")
    (scripts / "generate_more.py").write_text("def outputs():\n    return {'more/types.ts': 'x'}\n")
    sandbox.run(sys.executable, scripts / "generate.py", env={"COLUMNS": "40"})
    (sandbox.folder / "more/types.ts").write_text("edited")
    done = sandbox.run(sys.executable, scripts / "generate.py", "--check", check=False)
    assert (done.returncode, done.stderr) == (1, "more/types.ts is stale. Run scripts/generate.py.\n")
    assert (sandbox.folder / "more/types.ts").read_text() == "edited"
