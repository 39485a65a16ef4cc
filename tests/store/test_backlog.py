"""The order in which the database's threads get their work."""

from turnkeep.store.backlog import Backlog


def test_urgent_work_goes_ahead_and_closing_loses_none():
    backlog = Backlog()
    for job in ("first", "second", "urgent", "third"):
        backlog.add(job, is_urgent=job == "urgent")
    backlog.close()

    assert [backlog.take(3) for _ in range(4)] == [["urgent", "first", "second"], ["third"], [], []]
