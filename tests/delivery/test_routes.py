import pytest

from pagetide.delivery.routes import merged, read_routes
from tests.support.records import alert, notice

HOOK = 'webhook = "http://127.0.0.1:9/hook"'
CHAT = 'notify = "json://127.0.0.1:9/"'
SHOP = "https://shop.example/kettle"


def routes(tmp_path, *tables):
    (file := tmp_path / "routes.toml").write_text("".join(f"[[route]]\n{t}\n" for t in tables))
    return read_routes(file)


@pytest.mark.parametrize(
    ("choice", "passes", "fails"),
    [
        ('team = "sales"', {"team": "sales"}, {"team": "legal"}),
        ('team = ["sales", ""]', {}, {"team": "legal"}),
        ('team = "cafe\u0301"', {"team": "caf\xe9"}, {}),
        ('rule = ["price", "stock"]', {"rule": "stock"}, {}),
        ('type = ["failing", "recovered"]', {"type": "failing"}, {}),
        ('url = "https://shop.example/*"', {"url": SHOP}, {"url": "https://news.example/"}),
        ('tag = ["Legal", "tax"]', {"tags": ["shop", "legal"]}, {"tags": ["shop"]}),
        ('tag = ""', {}, {"tags": ["shop"]}),
        ('page = "Terms"', {"name": "terms"}, {}),
        ("min_score = 0.5", {"score": 0.5}, {"score": 0.49}),
        ('team = "sales"\nrule = "price"', {"team": "sales", "rule": "price"}, {"team": "sales"}),
    ],
)
def test_a_route_chooses(tmp_path, choice, passes, fails):
    (route,) = routes(tmp_path, f"{HOOK}\n{choice}")
    assert (route.passes(alert(**passes)), route.passes(alert(**fails))) == (True, False)


def test_a_notice_goes_to_all_whose_pages_it_may_be_about(tmp_path):
    (route,) = routes(tmp_path, f'{HOOK}\nteam = "sales"\nurl = "{SHOP}"\nmin_score = 0.9')
    others = ["https://shop.example/a", "https://shop.example/b"]
    assert route.passes(notice(urls=[SHOP], pages=1))
    assert route.passes(notice(urls=others, pages=50))
    assert not route.passes(notice(urls=others, pages=2))
    assert not route.passes(notice(urls=[SHOP], pages=1, team="legal"))


def test_only_a_route_that_names_it_hears_of_what_is_muted(tmp_path):
    plain, naming = routes(tmp_path, HOOK, f'{HOOK}\ntype = "element_muted"')
    muted = notice(type="element_muted")
    assert (plain.passes(muted), naming.passes(muted)) == (False, True)


@pytest.mark.parametrize("kind", ["page_added", "page_removed"])
def test_a_page_that_comes_or_goes_is_told_by_default_and_by_its_tags(tmp_path, kind):
    choices = "", f'type = "{kind}"', 'tag = "law"', 'tag = "shop"'
    found = routes(tmp_path, *(f"{HOOK}\n{choice}" for choice in choices))
    told = notice(type=kind, pages=1, urls=[SHOP], tags=["law"])
    assert [route.passes(told) for route in found] == [True, True, True, False]


def test_digests_at_two_times_have_a_queue_each(tmp_path):
    tables = (f"{CHAT}\n{key}" for key in ('at = "08:00"', 'at = "17:00"', 'digest = "1d"'))
    keys = [key.partition(" ")[2] for key in merged(routes(tmp_path, *tables))]
    # The last is as the first release named it.
    assert (len(keys), keys[-1]) == (3, "86400")


def test_two_routes_to_one_receiver_share_a_queue(tmp_path):
    (route,) = merged(routes(tmp_path, f'{HOOK}\nteam = "a"', f'{HOOK}\nteam = "b"')).values()
    assert [route.passes(alert(team=team)) for team in "abc"] == [True, True, False]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('team = "sales"', "line 1: a route needs webhook or notify"),
        ('webhook = "ftp://me:hunter2@a"', "line 2: webhook: a webhook must be an http"),
        ('notify = "slak://hunter2"', "line 2: notify: the slak:// URL is not one that Apprise"),
        ('notify = "${NO_SUCH_VARIABLE}"', "line 2: notify: the variable NO_SUCH_VARIABLE"),
        (f'{HOOK}\ntype = "failed"', "line 3: type: 'failed' is not one of content"),
        (f"{HOOK}\nmin_score = 50", "line 3: min_score: must be from 0 to 1"),
        (f'{HOOK}\ndigest = "1d"', "line 3: digest: .* a webhook gets each alert"),
        (f'{HOOK}\nat = "08:00"', "line 3: at: .* a webhook gets each alert"),
        (f'{CHAT}\nat = "8am"', "line 3: at: '8am' is not a 24-hour time"),
        (f'{CHAT}\nat = "08:00 Paris"', "line 3: at: its zone must be like Europe/Paris"),
        (f'{CHAT}\nat = "08:00"\ndigest = "7h"', "line 4: digest: .* would drift from 08:00"),
        (f'{CHAT}\nat = "Mon 08:00"\ndigest = "1d"', "line 4: digest: must be whole weeks"),
        (f'{CHAT}\ngroup_by = "site"', "line 3: group_by: .* needs digest or at"),
        (f'{HOOK}\nteams = "a"', "line 3: teams: unknown key"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_without_the_secret(tmp_path, table, cause):
    with pytest.raises(ValueError, match=cause) as raised:
        routes(tmp_path, table)
    assert "hunter2" not in str(raised.value)
