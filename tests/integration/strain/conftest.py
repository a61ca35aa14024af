import pytest


@pytest.fixture(autouse=True)
def _descriptors(all_descriptors):
    pass
