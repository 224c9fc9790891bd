import runpy
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "examples"


def test_learning_beats_tuned_reorder_points():
    rule, learned = runpy.run_path(str(EXAMPLES / "inventory.py"))["main"](10_000_000)
    assert learned < 0.92 * rule
