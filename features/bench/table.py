"""What each part of the benchmark is given, and where it reports."""

from contextlib import contextmanager
from dataclasses import dataclass
from operator import truediv
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser

from features.support.world import World

_PROBE = Path(__file__).with_name("probe.js")


@dataclass
class Table:
    browser: Browser
    rounds: int

    def begin(self):
        print("| Measure | Figure | Against | Ratio | Target |\n|---|--:|--:|--:|---|")

    def row(self, name, figure, against, unit, target=None):
        self.rounds_row(name, [figure], [against], unit, target)

    def rounds_row(self, name, figures, againsts, unit, target=None):
        """Takes a figure from each round."""
        medians = median(figures), median(againsts)
        ratio, ratios = medians[0] / medians[1], sorted(map(truediv, figures, againsts))
        shown = " | ".join(f"{value:,.{1 if value < 20 else 0}f} {unit}".strip() for value in medians)
        digits = 3 if ratio < 0.1 else 2
        spread = f" ({ratios[0]:.{digits}f} to {ratios[-1]:.{digits}f})" if len(ratios) > 1 else ""
        verdict = "" if target is None else f"≤ {target}" + ("" if ratio <= target else ", **missed**")
        print(f"| {name} | {shown} | {ratio:.{digits}f}{spread} | {verdict} |", flush=True)

    @contextmanager
    def page(self):
        """With an empty cache."""
        with self.browser.new_context(viewport={"width": 1280, "height": 800}) as context:
            context.set_default_timeout(120_000)
            context.add_init_script(path=_PROBE)
            yield context.new_page()


@contextmanager
def new_world():
    with TemporaryDirectory(prefix="tripod-bench-") as root:
        world = World(Path(root))
        try:
            yield world
        finally:
            world.close()
