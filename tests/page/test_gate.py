"""The gate must never take two pages for the same that a reader would tell apart."""

from random import Random

import pytest

from pagetide.page.body import Body
from tests.support.fuzz_kernel import check_gate
from tests.support.markup import similar_pages
from tests.support.pages import PROSE

pytestmark = pytest.mark.usefixtures("compiled_kernel")


def pair(markup):
    return [f"{PROSE}{markup}".replace("@", value) for value in ("1", "2")]


def gate(content, content_type="text/html", selectors=()):
    return Body(content, content_type, selectors).reader.gate


def test_it_agrees_with_the_reader_on_random_markup():
    rng = Random(1)
    assert sum(check_gate(*similar_pages(rng)) for _ in range(12_000)) > 400


@pytest.mark.parametrize(
    "markup",
    [
        "<script nonce=@>if (a<b) token('@')</script>",
        "<script src=/app.@.js></script><link rel=stylesheet href=/@.css><style>p{top:@}</style>",
        "<!-- built at @ --><meta name=csrf content=@><input type=hidden name=t value=@>",
        "<div data-request=@><a href=/a data-track='@'>A</a></div>",
        "<svg><title>Logo</title><path /></svg><select><option>A</select><script>'<p>@'</script>",
    ],
)
def test_what_no_reader_looks_at_is_passed(markup):
    assert check_gate(*pair(markup))


@pytest.mark.parametrize(
    "markup",
    [
        "<p>@",
        "<img data-src=/@.png>",
        "<input type=submit type=hidden value=@>",
        '<script type="application/ld+json">{"price": @}</script>',
        '<script type="application/ld&plus;json">{"price": @}</script>',
        "<meta itemprop=price content=@>",
        "<meta http-equiv=refresh content=0;url=/@>",
        "<button data-bs-target=#a@>Open</button><p id=a1 hidden>Returns",
        "<textarea><!-- @ --></textarea>",
        "<xmp><script>@</script></xmp>",
        "<plaintext><script>@</script>",
        "<!--><p>@<!-- -->",
        "<!-- --!><p>@<!-- -->",
        "<svg><style><p>@</style></svg>",
        "<svg><script/><text>@</text></script></svg>",
        "<svg><text><![CDATA[ > <!-- @ --> ]]></text></svg>",
        "<svg><foreignObject><div></foreignObject></svg></div></foreignObject><style><p>@</style>",
        "<template><col><style></template><p>@</style>",
        "<script><!--<script></script><!-- --></script><p>@ -->",
    ],
)
def test_a_change_that_hides_in_doubtful_markup_is_not_passed(markup):
    first, second = (Body(html, "text/html") for html in pair(markup))
    assert not first.reader.gate or first.reader.gate != second.reader.gate
    assert first.snapshot != second.snapshot


def test_code_inside_a_declared_fact_is_no_part_of_it():
    assert check_gate(*pair("<p hidden itemprop=price>9<script>count(@)</script></p>"))


def test_bytes_need_an_encoding_that_is_declared_and_like_ascii():
    page = f"{PROSE}<p>Café"
    assert gate(page.encode(), "text/html; charset=utf-8")
    assert gate(b"<meta charset=utf-8>" + page.encode())
    assert gate(page.encode(), "text/html; charset=utf-8") != gate(
        page.encode(), "text/html; charset=latin1"
    )
    assert not gate(page.encode())
    assert not gate(page.encode("utf-16"), "text/html; charset=utf-8")
    assert not gate(PROSE.encode(), "text/html; charset=iso-2022-jp")


def test_a_page_with_selectors_or_with_its_content_in_scripts_has_none():
    assert gate(PROSE)
    assert not gate(PROSE, selectors=["[data-price]"])
    shell = Body("<h1>Shop</h1><script>start()</script>", "text/html")
    assert shell.snapshot.texts == ["Shop"]
    assert not shell.reader.gate
