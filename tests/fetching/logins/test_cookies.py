"""A site's cookies in plain fetches, and the keys of the sites file that are for logins."""

import stat

import pytest

from pagetide.fetching.logins.cookie_files import KeptCookie, read_cookie_file
from pagetide.fetching.sites import SiteOptions, Sites
from tests.fetching.rig import PUBLIC, Rig
from tests.support.servers import Web

NAMES = dict.fromkeys(("shop.test", "www.shop.test", "other.test", "localhost"), PUBLIC)
EXPORT = "# Netscape HTTP Cookie File\n\n#HttpOnly_.shop.test\tTRUE\t/\tFALSE\t0\tsession\t{}\n"


def sent(rig, web, host, path="/"):
    rig.fetch(f"http://{host}:{web.port}{path}")
    return web.asked[-1].headers["Cookie"]


def setting(cookie):
    return 200, {"Set-Cookie": cookie}, "<p>Open"


def test_cookies_last_across_fetches_and_restarts_for_the_owner_only(tmp_path):
    answers = {"/own": setting("own=1"), "/wide": setting("wide=2; Domain=shop.test")}
    answers |= {"/all": setting("all=3; Domain=.test"), "/end": setting("own=; Max-Age=0")}
    with Web(answers, PUBLIC, "<p>Open") as web:
        with Rig(tmp_path, [], names=NAMES) as rig:
            for path in ("/own", "/wide", "/all"):
                sent(rig, web, "shop.test", path)
            sent(rig, web, "localhost", "/own")
            modes = {stat.S_IMODE(each.stat().st_mode) for each in tmp_path.glob("cookies*")}
        with Rig(tmp_path, [], names=NAMES) as rig:
            assert [sent(rig, web, host) for host in NAMES] == [
                "own=1; wide=2",
                "wide=2",
                None,
                "own=1",
            ]
            sent(rig, web, "shop.test", "/end")
            assert sent(rig, web, "shop.test") == "wide=2"
            rig.configure('[[site]]\nhost = "shop.test"\ncookies = false')
            assert sent(rig, web, "shop.test") is None
    assert modes == {0o600}


def test_an_export_is_taken_in_once_and_again_when_it_changes(tmp_path):
    site, others = (
        '[[site]]\nhost = "*.test"\ncookies = "cookies.txt"',
        "a.test\tFALSE\t/\tFALSE\t0\tb\tc",
    )
    with Web({"/renew": setting("session=renewed; Domain=shop.test")}, PUBLIC, "<p>Open") as web:
        found = []
        for value, path in (("first", "/renew"), ("first", "/"), ("second", "/")):
            (tmp_path / "cookies.txt").write_text(EXPORT.format(value) + others)
            with Rig(tmp_path, [], names=NAMES) as rig:
                rig.configure(site)
                found.append(sent(rig, web, "www.shop.test", path))
    assert found == ["session=first", "session=renewed", "session=second"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff.Shop.test\ttrue\t/\tTRUE\t4102444800\tid\ta=b c\r\n",
        "  shop.test   TRUE  /  TRUE  4102444800.5  id  a=b c  ",
        ".shop.test\tTRUE\t/\tTRUE\t4102444800000\tid\ta=b c\nshop.test\tTRUE\t/\tTRUE\t0\t\tbare",
    ],
)
def test_an_export_is_read_as_tools_and_people_write_it(tmp_path, text):
    (file := tmp_path / "cookies.txt").write_text(text, "utf-8")
    cookie = KeptCookie(".shop.test", "/", "id", "a=b c", 4102444800, True)
    assert read_cookie_file(file).cookies == (cookie,)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('cookies = "none.txt"', "cookies: .*none.txt: No such file"),
        ('cookies = "header.txt"', "cookies: .*header.txt: line 1: a cookie has seven fields"),
        ('cookies = "json.txt"', "cookies: .*it is JSON"),
        ('cookies = "shop.txt"', "cookies: .*shop.txt has no cookie for a.org"),
        ('render = "yes"', 'render: must be "auto", "always" or "never"'),
        ('render = false\nwait_for = "p"', "render: a site with steps or wait_for needs a browser"),
        ('wait_for = ""', "wait_for: must be a selector"),
        ('skip_requests = "/poll"', "skip_requests: '/poll' matches no URL"),
        ('steps = [{ fill = "#a" }]', "steps: step 1: a fill needs a value"),
        ('steps = [{ click = "a" }, { type = "hush" }]', "steps: step 2: unknown key 'type'"),
        ('steps = [{ click = "a", wait = "b" }]', "steps: step 1: it must have one of"),
        ('steps = [{ wait = "2s" }, { click = "a" }]', "steps: they begin with a fill or a click"),
        ('steps = [{ fill = "a", value = "${UNSET}" }]', "steps: the variable UNSET is not set"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_no_secret(tmp_path, line, cause):
    files = {"header": "session=hush", "json": '[{"value": "hush"}]', "shop": EXPORT.format("hush")}
    for name, text in files.items():
        (tmp_path / f"{name}.txt").write_text(text)
    (file := tmp_path / "sites.toml").write_text(f'[[site]]\nhost = "a.org"\n{line}')
    with pytest.raises(ValueError, match=f"line 3: {cause}") as raised:
        Sites(SiteOptions(), file)
    assert "hush" not in str(raised.value)


def test_a_fetch_says_whether_credentials_or_their_session_went_with_it(tmp_path):
    def flags(*hosts):
        return [rig.fetch(f"http://{host}:{web.port}/").authenticated for host in hosts]

    with Web({"/": setting("session=1; Domain=shop.test")}, PUBLIC, "<p>Open") as web:
        with Rig(tmp_path, [], names=NAMES) as rig:
            rig.configure('[[site]]\nhost = "shop.test"\nheaders = { Accept-Language = "de" }')
            assert flags("shop.test", "shop.test") == [False, False]
            rig.configure('[[site]]\nhost = "shop.test"\nheaders = { X-Api-Key = "k" }')
            assert flags("shop.test", "www.shop.test", "other.test") == [True, True, False]
        with Rig(tmp_path, [], names=NAMES) as rig:
            assert flags("shop.test") == [True]
            rig.configure('[[site]]\nhost = "shop.test"\ncookies = false')
            assert flags("shop.test") == [False]


@pytest.mark.parametrize(
    ("keys", "has_credentials"),
    [
        ('steps = [{ click = "#accept" }]', False),
        ('steps = [{ fill = "#password", value = "p" }]', True),
        ('cookies = "cookies.txt"', True),
    ],
)
def test_a_login_is_a_credential_and_closing_a_banner_is_not(tmp_path, keys, has_credentials):
    (tmp_path / "cookies.txt").write_text(EXPORT.format(1))
    (file := tmp_path / "sites.toml").write_text(f'[[site]]\nhost = "shop.test"\n{keys}')
    assert Sites(SiteOptions(), file).of("shop.test").has_credentials == has_credentials
