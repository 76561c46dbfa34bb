import pytest


@pytest.fixture
def repo(sandbox):
    return sandbox.repo().enable()
