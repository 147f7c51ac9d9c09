import pytest

from healthcheck.home import Home
from tests.risk.fleets import population, write


@pytest.fixture(scope="session")
def seasoned(tmp_path_factory):
    """A home with enough failures to learn from. Tests leave its database as it is."""
    home = Home(tmp_path_factory.mktemp("site"))
    with home.write() as store:
        write(store, population())
    return home
