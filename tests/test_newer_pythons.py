import ast
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_no_field_hides_a_name_that_its_class_is_annotated_with():
    """From Python 3.14 annotations are evaluated late: `queue: queue.Status` finds the field and not the module."""
    hidden = []
    for path in [path for folder in ("jolli_server", "cli", "plugins") for path in (ROOT / folder).rglob("*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            fields = [f for f in node.body if isinstance(f, ast.AnnAssign)] if isinstance(node, ast.ClassDef) else []
            used = {name.id for field in fields for name in ast.walk(field.annotation) if isinstance(name, ast.Name)}
            hidden += [f"{path.relative_to(ROOT)}:{field.lineno}" for field in fields if field.target.id in used]
    assert not hidden, " ".join(hidden)
