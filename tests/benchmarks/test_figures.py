"""How figures are searched for, judged and published, with no server."""

from dataclasses import replace
from xml.etree import ElementTree

import pytest

from benchmarks import chart, results
from benchmarks.figures import Figure
from benchmarks.publish import publish
from benchmarks.results import Result
from benchmarks.workloads.streams import Trial, search

HELD = Trial(
    1, first_text=0.9, end=4.9, ideal=4, lateness=0, server_cores=0.5, rig_cores=0.2, machine_busy=0.5
)


@pytest.mark.parametrize(
    ("target", "missed"),
    [
        ({"at_most": 0.5}, False),
        ({"at_most": 0.4}, True),
        ({"at_least": 0.05}, False),
        ({"at_least": 0.06}, True),
        ({}, False),
    ],
)
def test_a_figure_is_held_against_the_best_peer(target, missed):
    assert Figure("Any", "", {"Turnkeep": 5, "One peer": 100, "Another": 10}, **target).missed is missed


@pytest.mark.parametrize(
    ("changes", "held", "is_unfair"),
    [
        ({"lateness": 0.5}, True, False),
        ({"first_text": 1.2, "lateness": 0.15}, False, False),
        ({"first_text": 1.2, "lateness": 0.3}, False, True),
        ({"end": 5.1}, False, False),
        ({"end": 5.1, "machine_busy": 0.99}, False, True),
    ],
)
def test_a_miss_that_the_driver_or_the_model_may_have_caused_is_told_apart(changes, held, is_unfair):
    trial = replace(HELD, **changes)

    assert (trial.held, trial.is_unfair) == (held, is_unfair)


@pytest.mark.parametrize(
    ("capacity", "near"),
    [
        *((each, 0) for each in (0, 1, 7, 32, 70, 650, 5000)),
        (650, 400),
        (650, 650),
        (650, 1000),
        (0, 2),
        (2, 1),
    ],
)
async def test_the_count_of_streams_is_found_to_a_tenth_in_few_trials(capacity, near):
    tried = []

    async def attempt(count):
        tried.append(count)
        return replace(
            HELD, count=count, server_cores=count / (capacity + 1), end=4 if count <= capacity else 6
        )

    held, missed = await search(attempt, near=near)

    assert capacity / 1.1 <= held <= capacity < missed.count
    assert len(tried) <= 8


def test_recorded_figures_replace_their_own_tables_and_draw_the_chart(tmp_path):
    file, page = tmp_path / "figures.json", tmp_path / "page.md"
    untouched = "<!-- end -->\nProse\n<!-- figures: first-text other -->\nKept\n<!-- end -->\n"
    page.write_text(f"<!-- figures: cpu -->\nStale\n{untouched}")
    cpu = Figure("CPU", "ms", {"Turnkeep": 3.456, "Peer": 1234.5}, at_most=0.001, note="A note.")
    charted = [Figure(name, "", {"Turnkeep": 1, "A & B": 4}) for name in chart.FIGURES]
    results.record("cpu", Result("an old machine", []), file)
    results.record("first-text", Result("a machine", charted), file)
    results.record("cpu", Result("a machine", [cpu]), file)

    assert publish(results.read(file), page) == ["other"]

    assert page.read_text() == (
        "<!-- figures: cpu -->\n"
        "| Figure | Turnkeep | Peer | Ratio | Target |\n"
        "| --- | --: | --: | --: | --: |\n"
        "| CPU | 3.46 ms | 1,234 ms | 0.00280 | at most 0.001: **missed** |\n\n"
        f"A note.\n\nMeasured on a machine.\n{untouched}"
    )
    bars = ElementTree.parse(tmp_path / "page.svg").findall("{*}g/{*}rect")
    assert [float(bar.get("width")) for bar in bars] == [57.5, 230] * len(charted)
