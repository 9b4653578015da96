"""Feeds, sitemaps and other XML."""

import gzip
import json
from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagetide import BadInput, compare
from pagetide.page.body import Body
from pagetide.page.text import tidy
from tests.support.pages import Watch, html, told_of

ITEMS = [(1, "Slipway closed", "Until further notice."), (2, "New pontoon", "It has ten berths.")]
GALE = (3, "Gale warning", "Double your lines.")


def rss(items, built=0):
    entries = "".join(
        f"<item><title>{escape(title)}</title><guid>{id_}</guid><link>https://a.example/{id_}</link>"
        f"<description><![CDATA[<p>{escape(text)}</p>]]></description></item>"
        for id_, title, text in items
    )
    built = f"<lastBuildDate>Mon, 0{built + 1} Jan 2001 09:00:00 +0000</lastBuildDate>"
    return f"<?xml version='1.0'?><rss><channel><title>Quay</title>{built}{entries}</channel></rss>"


def rdf(items, built=0):
    entries = "".join(
        f"<item><title>{escape(title)}</title><link>https://a.example/{id_}</link>"
        f"<description>{escape(f'<p>{escape(text)}</p>')}</description></item>"
        for id_, title, text in items
    )
    channel = f"<channel><title>Quay</title><dc:date>{built}</dc:date></channel>"
    return f"<rdf:RDF>{channel}{entries}</rdf:RDF>"


def atom(items, built=0):
    entries = "".join(
        f"<entry><id>{id_}</id><title type='text'>{escape(title)}</title><updated>{built}</updated>"
        f"<content type='xhtml'><div><p>{escape(text)}</p></div></content></entry>"
        for id_, title, text in items
    )
    return f"<feed><title>Quay</title><updated>{built}</updated>{entries}</feed>"


def json_feed(items, built=0):
    entries = [
        {"id": id_, "title": title, "content_text": text, "date_modified": built}
        for id_, title, text in items
    ]
    return json.dumps(
        {"version": "https://jsonfeed.org/version/1.1", "title": "Quay", "items": entries}
    )


FEEDS = pytest.mark.parametrize("feed", [rss, rdf, atom, json_feed])


@pytest.mark.parametrize("feed", [rss, rdf, atom])
@pytest.mark.parametrize(
    "served_as",
    "application/rss+xml application/atom+xml application/xml text/xml text/html text/plain "
    "application/octet-stream".split(),
)
def test_a_build_date_is_quiet_and_a_new_item_is_named(feed, served_as):
    versions = feed(ITEMS), feed(ITEMS, 1), feed([GALE, *ITEMS], 2)
    assert told_of(*versions, content_type=served_as) == ["New: Gale warning"]


@FEEDS
def test_an_edited_item_keeps_its_identity(feed):
    moved = [ITEMS[1], (1, "Open again", "Until further notice.")]
    assert told_of(feed(ITEMS), feed(moved, 1), content_type=None) == [
        "“Slipway closed” → “Open again”"
    ]
    edited = [ITEMS[0], (2, "New pontoon", "It has six berths.")]
    assert told_of(feed(ITEMS), feed(edited), content_type=None) == [
        "New pontoon: “It has ten berths.” → “It has six berths.”"
    ]


@FEEDS
def test_another_item_in_the_same_place_is_no_edit(feed):
    old, new = (feed([(n, f"Release 1.{n}", "Notes")]) for n in (1, 2))
    assert sorted(element.op for element in compare(old, new).elements) == ["added", "removed"]


@pytest.mark.parametrize(
    ("feed", "path"),
    [(rss, "/rss/channel/item[2]"), (atom, "/feed/entry[2]"), (json_feed, "$.items[1]")],
)
def test_an_items_path(feed, path):
    assert [e.path for e in compare(feed(ITEMS[:1]), feed(ITEMS)).elements] == [path]


WORDS = st.text("abcé手 <>&'\"]", min_size=1, max_size=12).map(lambda text: f"x {text} y")
LISTS = st.lists(st.tuples(WORDS, WORDS), max_size=5).map(
    lambda pairs: [(n, f"Title {n}", text) for n, (_, text) in enumerate(pairs)]
)


@settings(max_examples=60)
@given(st.sampled_from([rss, rdf, atom, json_feed]), LISTS, st.randoms(use_true_random=False))
def test_any_text_is_read_as_written_and_shuffling_says_nothing(feed, items, random):
    expected = ["Quay", *(tidy(text) for item in items for text in item[1:])]
    assert Body(feed(items), None).snapshot.texts == expected
    shuffled = random.sample(items, len(items))
    assert told_of(feed(items), feed(shuffled, 1), content_type=None) == []


def test_a_field_of_an_extension_is_watched():
    item = (
        "<rss><channel><item><title>Kettle</title><g:price>{} EUR</g:price></item></channel></rss>"
    )
    assert told_of(item.format(24), item.format(19)) == ["Kettle, price: 24 EUR → 19 EUR"]


def sitemap(*names, root="urlset", item="url"):
    urls = "".join(f"<{item}><loc>https://a.example/{name}</loc></{item}>" for name in names)
    return f"<?xml version='1.0' encoding='UTF-8'?>\n<{root} xmlns='urn:x'>{urls}</{root}>".encode()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("names", [{}, {"root": "sitemapindex", "item": "sitemap"}])
def test_a_sitemap_names_the_url_that_it_gains(pack, names):
    versions = (pack(sitemap(*pages, **names)) for pages in ("ab", "ba", "abc"))
    assert told_of(*versions, content_type="application/xml") == ["New: “https://a.example/c”"]


def test_a_gzip_file_that_breaks_off_is_a_partial_fetch():
    watch, whole = Watch(), gzip.compress(sitemap(*range(500)))
    assert [watch.send(body).kind for body in (whole, whole[:-200])] == ["new", "probe"]


def test_other_xml_is_a_tree_with_its_attributes():
    rates = (
        "<rates><rate code='USD' value='1.08'/><rate code='NOK' value='{}'>{}</rate></rates>".format
    )
    (element,) = compare(rates(11.2, ""), rates(11.4, ""), content_type="text/xml").elements
    assert (element.path, element.context) == ("/rates/rate[2]/@value", "NOK")
    assert told_of(rates(1, ""), rates(1, "<halted/>"), content_type="text/xml") == [
        "New under “NOK”: “halted”"
    ]


@pytest.mark.parametrize(
    ("declared", "codec"),
    [("UTF-8", "utf-8-sig"), ("Shift_JIS", "shift_jis"), ("UTF-16", "utf-16"), ("UTF-16", "utf-8")],
)
def test_encodings(declared, codec):
    body = f"<?xml version='1.0' encoding='{declared}'?><a>港のお知らせ</a>".encode(codec)
    assert Body(body, "application/xml").snapshot.texts == ["a: 港のお知らせ"]


def test_the_usual_slips_of_generators_are_mended():
    body = "\n <?xml version='1.0'?><a>Fish & chips&nbsp;&euro;4\x0b<![CDATA[ &amp;]]></a>"
    assert Body(body, "application/xml").snapshot.texts == ["a: Fish & chips €4 &amp;"]


LAUGHS = "".join(f"<!ENTITY e{n + 1} '{f'&e{n};' * 10}'>" for n in range(12))


@pytest.mark.parametrize(
    "body",
    [
        f"<!DOCTYPE a [<!ENTITY e0 'ha'>{LAUGHS}]>\n<a>&e12;\nWORD</a>",
        "<!DOCTYPE a [<!ENTITY e SYSTEM 'file://SECRET'>]>\n<a>&e;\nWORD</a>",
        "<!DOCTYPE a SYSTEM 'file://SECRET'>\n<a>&e;\nWORD</a>",
        "<a>" * 5000 + "\nWORD\n" + "</a>" * 5000,
        "<a><b>\nWORD</a>",
    ],
    ids=["expansion", "external entity", "external DTD", "deep", "broken"],
)
def test_xml_that_is_refused_or_broken_is_still_compared_and_loads_nothing(body, tmp_path):
    (secret := tmp_path / "secret").write_text("<!ENTITY e 'hunter2'>")
    old, new = (body.replace("SECRET", str(secret)).replace("WORD", w) for w in ("open", "shut"))
    (element,) = compare(old, new, content_type="application/xml").elements
    assert "shut" in element.after
    assert "hunter2" not in " ".join(Body(new, "application/xml").snapshot.texts)


def test_a_shops_feed_is_not_taken_for_atom():
    shop = "<feed><items><item><name>A</name><price>{}</price></item></items></feed>"
    assert told_of(shop.format(49), shop.format(39)) == ["A, price: 49 → 39"]


def one_item(fields):
    return f"<rss><channel><item><title>Outage</title>{fields}</item></channel></rss>"


@pytest.mark.parametrize(
    ("old", "new", "alerts"),
    [
        ("<link>https://e.org/1</link>", "<link>https://e.org/2</link>", 1),
        ("<guid>1</guid>", "<guid>1</guid><soldOut/>", 1),
        ("<guid>1</guid><enclosure url='/a.mp3'/>", "<guid>1</guid><enclosure url='/b.mp3'/>", 1),
        (
            "<guid>1</guid><enclosure url='/a.mp3?sig=9f3a1b7c'/>",
            "<guid>1</guid><enclosure url='/a.mp3?sig=0c4d2e8a'/>",
            0,
        ),
    ],
)
def test_an_item_under_one_title(old, new, alerts):
    assert len(told_of(one_item(old), one_item(new))) == alerts


def test_a_sitemap_that_empties_is_no_outage():
    full = "<urlset><url><loc>https://e.org/a</loc></url></urlset>"
    assert told_of(full, "<urlset/>") == ["Removed: “https://e.org/a”"]


@pytest.mark.parametrize("served_as", [None, "text/html"])
def test_xhtml_is_known_by_its_namespace_too(served_as):
    page = "<html xmlns='http://www.w3.org/1999/xhtml'><script src='a.js'/><p>Fee ${}</p></html>"
    told = told_of(page.format(49), page.format(39), content_type=served_as)
    assert told == ["“Fee $49” → “Fee $39”"]


@pytest.mark.parametrize("whole", ['{"fee": 49}', "<fee>49</fee>"])
def test_status_206_is_partial_only_if_the_document_is(whole):
    watch, served_as = Watch(), "application/json" if whole[0] == "{" else "text/xml"
    watch.send(whole, content_type=served_as)
    edited = whole.replace("49", "39")
    assert watch.send(edited[:-1], content_type=served_as, status=206).kind == "probe"
    assert watch.send(edited, content_type=served_as, status=206).kind == "visible"
    assert watch.told


def test_xml_past_the_limit_is_too_complex():
    with pytest.raises(BadInput, match="over 300000") as caught:
        Body(f"<a>{'<b/>' * 300_000}</a>", "text/xml").snapshot  # noqa: B018
    assert caught.value.reason == "too_complex"


@pytest.mark.parametrize("instead", [rss(ITEMS)[:-40], html("<p>Palvelu ei ole käytettävissä.")])
def test_a_feed_that_breaks_off_or_is_an_error_page_is_no_baseline(instead):
    watch = Watch()
    bodies = rss(ITEMS), instead, rss(ITEMS)
    kinds = [watch.send(body, content_type="application/rss+xml").kind for body in bodies]
    assert kinds == ["new", "failed", "unchanged"]


@pytest.mark.parametrize(
    ("served_as", "slip"),
    [("application/xhtml+xml", ""), ("application/xhtml+xml", "<br>"), ("text/html", "&nbsp;")],
)
def test_an_empty_script_does_not_swallow_an_xhtml_page(served_as, slip):
    page = (
        "<?xml version='1.0'?><html xmlns='http://www.w3.org/1999/xhtml'><head><title>Shop</title>"
        "<script src='a.js'/></head><body><div/><p>It costs {} euros.</p>" + slip + "</body></html>"
    ).format
    assert told_of(page(24), page(19), content_type=served_as) == [
        "“It costs 24 euros.” → “It costs 19 euros.”"
    ]
