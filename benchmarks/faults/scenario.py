"""A scenario is a function that changes a `Shop`. Its docstring is its line in the table."""

from collections.abc import Callable
from dataclasses import dataclass

HTML = ("pages", "cards")
SHAPES = (*HTML, "api")


@dataclass(frozen=True)
class Scenario:
    change: Callable
    harmful: bool
    shapes: tuple[str, ...] = SHAPES
    paces: tuple[str, ...] = ("static", "calm", "busy")
    needs_total: bool = False
    # A refusal stops the whole host, so such a scenario cannot share one.
    refuses: bool = False

    @property
    def name(self):
        return self.change.__name__

    def fits(self, site):
        return site.shape in self.shapes and site.pace in self.paces and (site.total or not self.needs_total)


def collector(scenarios, harmful):
    """A decorator that adds to `scenarios`. Its arguments say which sites the scenario can happen on."""

    def on(*shapes, **needs):
        limits = needs | ({"shapes": shapes} if shapes else {})
        return lambda change: scenarios.append(Scenario(change, harmful, **limits))

    return on
