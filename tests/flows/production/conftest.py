import pytest
from prefect.client.orchestration import get_client
from prefect.settings import PREFECT_API_URL, temporary_settings

from tests.support.lending import MODEL
from whydrift.flows.server import EmbeddedServer


@pytest.fixture(scope="session")
def prefect_folder(tmp_path_factory):
    """A folder for embedded servers to use in turn, since the first start takes the longest."""
    return tmp_path_factory.mktemp("prefect")


@pytest.fixture(scope="class")
def prefect_url(prefect_folder):
    with EmbeddedServer(prefect_folder) as server, server.connected() as url:
        yield url


@pytest.fixture
def prefect(prefect_url):
    """A client of a real server, which commands take for the user's own."""
    with temporary_settings({PREFECT_API_URL: prefect_url}), get_client(sync_client=True) as client:
        yield client


@pytest.fixture
def one_version(loans):
    """The workspace with its last version as the baseline, which leaves little to check."""
    loans.record.decisions.pin(MODEL, 3, "the last")
    return loans
