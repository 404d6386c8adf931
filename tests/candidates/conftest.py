import pytest

from tests.candidates.office import Office


@pytest.fixture
def offices(tmp_path, clock):
    """Makes installations that share nothing but the clock."""
    opened = []

    def make(name="user", **options):
        opened.append(Office(tmp_path / name, clock, **options))
        return opened[-1]

    yield make
    for office in opened:
        office.agent.close()


@pytest.fixture
def office(offices):
    return offices()
