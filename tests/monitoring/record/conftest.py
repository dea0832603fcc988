import pytest

from tests.support.postgres import postgres_server
from whydrift.monitoring.record import open_record


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/record.db"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def record(url):
    with open_record(url, "tester") as opened:
        yield opened
