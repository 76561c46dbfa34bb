import sys
from pathlib import Path


def test_the_demo_runs_the_real_pipeline(sandbox):
    shown = sandbox.run(sys.executable, Path(__file__).parent.parent / "scripts/demo.py").stdout
    memory = shown.partition("$ jolli view --commit 2")[2].partition("\n$ ")[0]
    assert "I rejected a circuit breaker because workers share no state." in memory
    assert "Cap the delay" not in memory
