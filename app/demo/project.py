"""The demo's project: a few lines of Python with one failing test."""

import subprocess
from collections.abc import Mapping
from pathlib import Path

SOURCE = "prices.py"
BUG = "    return round(subtotal - discount_percent, 2)"
FIX = "    return round(subtotal * (1 - discount_percent / 100), 2)"
TEST_COMMAND = "python3 -B -m unittest"

_FILES = {
    SOURCE: f'''"""What a basket costs."""


def total(prices: list[float], discount_percent: float = 0) -> float:
    subtotal = sum(prices)
{BUG}
''',
    "test_prices.py": """import unittest

from prices import total


class TotalTest(unittest.TestCase):
    def test_adds_prices(self):
        self.assertEqual(total([2.5, 4]), 6.5)

    def test_discount_is_a_percentage(self):
        self.assertEqual(total([30, 20], discount_percent=10), 45)
""",
}


def create_project(folder: Path, environment: Mapping[str, str]) -> None:
    folder.mkdir()
    restore_project(folder)
    origin = str(folder.with_name(f"{folder.name}.git"))
    for arguments in (
        ("init", "--initial-branch=main"),
        ("config", "user.name", "Tripod demo"),
        ("config", "user.email", "demo@example.com"),
        ("add", "."),
        ("commit", "-m", "Price a basket"),
        ("init", "--bare", "--initial-branch=main", origin),
        ("remote", "add", "origin", origin),
        ("push", "--set-upstream", "origin", "main"),
    ):
        subprocess.run(("git", *arguments), cwd=folder, env=environment, check=True, capture_output=True)


def restore_project(folder: Path) -> None:
    for name, text in _FILES.items():
        (folder / name).write_text(text)
