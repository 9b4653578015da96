import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagetide import BadInput, canonical_url


@pytest.mark.parametrize(
    ("given_url", "canonical"),
    [
        ("HTTP://Example.ORG", "http://example.org/"),
        ("https://example.org:443/a/./b/../c#x", "https://example.org/a/c"),
        ("https://example.org/?utm_x=1#/a?b=1&gclid=2", "https://example.org/#/a?b=1"),
        ("https://example.org/#!terms", "https://example.org/#!terms"),
        ("https://example.org/#!/?utm_x=1", "https://example.org/"),
        ("https://me:secret@example.org/", "https://example.org/"),
        ("https://bücher.example/ä b", "https://xn--bcher-kva.example/%C3%A4%20b"),
        ("https://example.org/?b=2&UTM_Source=x&a=1&gclid=9", "https://example.org/?b=2&a=1"),
        ("https://example.org/?fbclid=1", "https://example.org/"),
        ("https://example.org/cart;jsessionid=AB12?x=1", "https://example.org/cart?x=1"),
        (f"https://example.org/?sid={'a1' * 16}&PHPSESSID=3", "https://example.org/"),
        ("https://example.org/story?sid=42&utmost=1", "https://example.org/story?sid=42&utmost=1"),
    ],
)
def test_canonical_form(given_url, canonical):
    assert canonical_url(given_url) == canonical


@pytest.mark.parametrize("url", ["/path", "example.org", "ftp://example.org/", "javascript:1", ""])
def test_only_web_urls_are_pages(url):
    with pytest.raises(BadInput, match="absolute http or https"):
        canonical_url(url)


PIECES = [
    "/",
    "?",
    "&",
    "#",
    "#/",
    "!",
    "=",
    ";",
    ".",
    "..",
    "a",
    "%",
    " ",
    "é",
    "utm_x",
    ";jsessionid=1",
    "@",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_canonical_form_is_its_own(rest):
    once = None
    with contextlib.suppress(BadInput):
        once = canonical_url(f"https://example.org/{rest}")
    assert once is not None
    assert canonical_url(once) == once
