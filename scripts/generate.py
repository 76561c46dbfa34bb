"""Write every generated file. With --check, write nothing and fail if one is stale.

Each `generate_*.py` beside this file has `outputs()`, which maps paths (absolute, or from the project's root) to text.
"""

import argparse
import importlib
import sys
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent
ROOT = SCRIPTS.parent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    # This checkout is what gets described, whichever copy is installed.
    sys.path[:0] = [str(SCRIPTS), str(ROOT), str(ROOT / "cli")]
    stale = {
        ROOT / path: text
        for module in sorted(SCRIPTS.glob("generate_*.py"))
        for path, text in importlib.import_module(module.stem).outputs().items()
        if not (ROOT / path).exists() or (ROOT / path).read_text(encoding="utf-8") != text
    }
    for path, text in stale.items():
        if check:
            print(f"{path.relative_to(ROOT)} is stale. Run scripts/generate.py.", file=sys.stderr)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", newline="\n")
            print(f"Wrote {path.relative_to(ROOT)}")
    return int(check and bool(stale))


if __name__ == "__main__":
    sys.exit(main())
