"""A result: readings from one run, their ratio, and whether it meets its target."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Figure:
    name: str
    unit: Literal["ms", "KiB", "MB"]
    readings: Mapping[str, float]
    """The first is the one on trial. It is held against the lowest of the others."""
    at_most: float | None
    """The highest ratio that passes. A figure without one is only reported."""

    @property
    def ratio(self) -> float:
        on_trial, *others = self.readings.values()
        return on_trial / min(others)

    @property
    def missed(self) -> bool:
        return self.at_most is not None and self.ratio > self.at_most

    def __str__(self) -> str:
        readings = "".join(f"{label:>9} {value:8.2f} {self.unit:3}" for label, value in self.readings.items())
        return f"{self.name:34}{readings}  ratio {self.ratio:6.3f}  {self._verdict()}"

    def _verdict(self) -> str:
        if self.at_most is None:
            return "no target"
        return f"at most {self.at_most}: {'FAIL' if self.missed else 'pass'}"
