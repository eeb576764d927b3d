import pytest

from tests.support.index import Index


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    """No .netrc, keyring or CA setting of this machine's."""
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    for name in ("NETRC", "XDG_CONFIG_HOME", "VIRTUAL_ENV", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PIP_KEYRING_PROVIDER", "disabled")
    (tmp_path / "home").mkdir()


@pytest.fixture
def other():
    """A second index, on another origin."""
    with Index() as running:
        yield running
