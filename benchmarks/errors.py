"""The ways in which a run can end without a figure."""


class BenchmarkError(Exception):
    """Nothing can be measured. The message says why."""


class WrongAnswerError(BenchmarkError):
    """A server gave something else than it should have, so its speed means nothing."""


def expect(found: object, wanted: object, what: str) -> None:
    if found != wanted:
        raise WrongAnswerError(f"{what} is wrong.\n  Wanted: {wanted!r:.300}\n  Found:  {found!r:.300}")
