"""When a server looks for garbage."""

import pytest

from turnkeep.cli.collecting import threshold


@pytest.mark.parametrize(
    ("young_before", "young", "collects"),
    [(1_000, 2_000, False), (19_000, 21_000, True), (5_000, 300_000, False), (300_000, 301_000, True)],
)
def test_garbage_is_collected_in_a_lull_and_not_in_a_rush(young_before, young, collects):
    assert (young > threshold(young_before, young)) is collects


def test_a_rush_that_does_not_end_is_collected_all_the_same():
    assert threshold(400_000, 600_000) < 600_000
