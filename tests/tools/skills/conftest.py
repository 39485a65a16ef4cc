import pytest


@pytest.fixture
def database_url():
    """Only the life cycle of a skill runs on both databases."""
