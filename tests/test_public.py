import doctest

import pytest

import pagetide
from pagetide.delivery.routes import read_routes
from pagetide.fetching.sites import SiteOptions, Sites
from pagetide.rules.files import parse_rules
from tests.support.programs import doc_blocks


@pytest.mark.parametrize("name", pagetide.__all__)
def test_each_public_name_loads_and_is_documented(name):
    assert getattr(pagetide, name).__name__ == name
    assert getattr(pagetide, name).__doc__


def test_the_examples_in_the_manual_run(pytestconfig):
    result = doctest.testfile(
        str(pytestconfig.rootpath / "docs" / "python.md"), module_relative=False, encoding="utf-8"
    )
    assert (result.failed, result.attempted > 0) == (0, True)


def test_the_manuals_rules_file_is_valid(pytestconfig):
    text = (pytestconfig.rootpath / "docs" / "rules.md").read_text("utf-8")
    rules = parse_rules(text.split("```toml")[1].split("```")[0])
    assert [rule.name for rule in rules] == ["prices", "no-reviews", "legal"]


def test_an_alerts_element_keeps_its_released_positions():
    released = ("body > p", "changed", "a", "b", None, "text", False, None, None, None, 0.5)
    assert pagetide.AlertElement(*released).resonance == 0.5


def test_the_manuals_sites_and_routes_are_valid(tmp_path, monkeypatch):
    for name in ("SHOP_TOKEN", "PORTAL_PASSWORD", "PAGER_SECRET", "SALES_SLACK_URL"):
        monkeypatch.setenv(name, "json://chat.example")
    for page in ("fetching.md", "notify.md"):
        (tmp_path / page).write_text(*doc_blocks(page, "toml"))
    (tmp_path / "browser.md").write_text("".join(doc_blocks("browser.md", "toml")))
    (tmp_path / "intranet-cookies.txt").write_text("intranet.example.org\tFALSE\t/\tTRUE\t0\ta\tb")
    assert len(Sites(SiteOptions(), tmp_path / "browser.md").of("portal.example.org").steps) == 5
    assert Sites(SiteOptions(), tmp_path / "fetching.md").of("de.shop.example.org").delay_s == 5
    assert [route.digest_s for route in read_routes(tmp_path / "notify.md")] == [None, None, 86400]
