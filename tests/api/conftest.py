import pytest


@pytest.fixture
def database_url():
    """The door is the same on both databases."""
