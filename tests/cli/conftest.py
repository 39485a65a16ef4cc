import pytest


@pytest.fixture
def database_url():
    """The commands are the same on both databases."""
