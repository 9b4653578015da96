"""The compiled kernel against its twins in Python."""

import gc
import os
import sys
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pagetide import BadInput
from pagetide.devtools.simulation.site import simulate
from pagetide.page import kernel
from pagetide.page.body import Body
from pagetide.page.readers.html import blocks

TAGS = (
    "a a label b em s sup span div p li h2 td tr table pre br img iframe input button svg path "
    "select option script template xmp x-y:z"
).split()
ATTRIBUTES = (
    'href=/a href=/b href="" href src=/p.png alt=A class=card class="" id=top role=main hidden '
    "disabled type=submit value=Go style=text-decoration:line-through shadowrootmode=open for=top"
).split()
# Spaces, characters that draw nothing, the separators of traits, and ones that compose.
TEXT = st.text(
    "ab \n\x1c\x85\xa0\u2003\xad\u200b\ufeff\1\2\3e\u0301\u1100\u1161é手\U0001f600", max_size=6
)
OPENING = st.builds(
    lambda tag, attributes: f"<{tag} {' '.join(attributes)}>",
    st.sampled_from(TAGS),
    st.lists(st.sampled_from(ATTRIBUTES) | TEXT.map('href="{}"'.format), max_size=3),
)
CLOSING = st.sampled_from([*(f"</{tag}>" for tag in TAGS), "<!-- -->", "<title>A</title>"])
PAGES = st.lists(TEXT | OPENING | CLOSING, min_size=5, max_size=50).map("".join)


@pytest.fixture(autouse=True, scope="module")
def is_compiled():
    if kernel.compiled is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the kernel was not compiled")


def read(html, parser=2):
    body = Body(html, "text/html", parser=parser)
    return body.reader.fingerprint, body.snapshot


def check(html, parser=2):
    with patch.object(kernel, "compiled", None):
        expected = read(html, parser)
    assert read(html, parser) == expected


@settings(max_examples=400)
@given(PAGES, st.sampled_from([1, 2]))
@example("<a href=/a>one</a><a href=/b>two</a><a href=/b>2</a><label>x</label><label>y</label>", 2)
@example("<a href=/a><b>e\1\u0301</b><img src=/p></a><p>\u200b<p>", 2)
def test_any_markup_reads_the_same(html, parser):
    check(html, parser)


@pytest.mark.parametrize("size", [0, 15, 16, 31, 32, 127, 128, 255, 256, 65535, 65536])
def test_each_width_of_a_packed_size(size):
    check(f"<body>{'<!---->' * size}")
    check(f"<p>{'x' * size}<div>{'<!---->' * size}")


def test_simulated_pages_read_the_same():
    for event in simulate(days=1).events():
        if getattr(event, "body", None):
            check(event.body)


@pytest.mark.parametrize("inner", ["<b>x</b>y", "<img src=a>"])
def test_both_refuse_traits_past_the_limit(monkeypatch, inner):
    monkeypatch.setattr(blocks, "MAX_READ_CHARACTERS", 1000)
    for compiled in (kernel.compiled, None):
        monkeypatch.setattr(kernel, "compiled", compiled)
        with pytest.raises(BadInput, match="characters when read"):
            read(f"<a href=/{'a' * 100}>{inner * 20}")


def test_it_keeps_no_object_also_when_it_refuses(monkeypatch):
    html = "<p class=a>Café <a href=/手><b>x</b><img src=a></a><label>y</label><s>z</s>" * 150

    def allocated(times):
        for _ in range(times):
            monkeypatch.undo()
            read(html)
            monkeypatch.setattr(blocks, "MAX_READ_CHARACTERS", 800)
            with pytest.raises(BadInput):
                read(html)
        gc.collect()
        sys._clear_type_cache()  # it holds on to the names of attributes that were looked up
        return sys.getallocatedblocks()

    assert -allocated(10) + allocated(200) < 100
