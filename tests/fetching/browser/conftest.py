import pytest

from pagetide.fetching.browser import settling, tab
from pagetide.fetching.sites import SiteOptions
from pagetide.pictures.store import Pictures
from tests.fetching.rig import BROWSER, PUBLIC, Rig
from tests.support.programs import require

NAMES = {
    "shop.test": PUBLIC,
    "www.shop.test": PUBLIC,
    "cdn.test": PUBLIC,
    "inner.test": "127.0.0.1",
}


@pytest.fixture(scope="module")
def shared_rig(tmp_path_factory):
    require("chromium")
    folder, site = tmp_path_factory.mktemp("rig"), SiteOptions(0, 60, "")
    more = {
        "browser": BROWSER._replace(memory=600 << 20),
        "pictures": Pictures(folder / "pictures"),
    }
    with Rig(folder, [], names=dict(NAMES), site=site, hints=True, **more) as rig:
        yield rig


@pytest.fixture
def rig(shared_rig, monkeypatch):
    """The fetcher with a browser, and an engine. The browser may ask for no name of its own."""
    monkeypatch.setattr(settling, "_STILL_IN_DOUBT", 1)
    # So that a short timeout names the same cause on a busy machine.
    monkeypatch.setattr(tab, "_GRACE_S", 60)
    shared_rig.configure("")
    yield shared_rig
    assert [name for name in shared_rig.resolver.asked if not name.endswith(".test")] == []
