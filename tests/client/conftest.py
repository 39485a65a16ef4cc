import pytest


@pytest.fixture
def database_url():
    """The client is the same on both databases."""
