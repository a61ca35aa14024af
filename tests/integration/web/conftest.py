import pytest


@pytest.fixture
def web(daftar, broker):
    return daftar.web()
