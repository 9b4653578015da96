"""What a reader sees, and what they don't."""

from unicodedata import normalize

import pytest
import turbohtml
from hypothesis import given
from hypothesis import strategies as st

from pagetide import compare
from pagetide.page.body import Body
from pagetide.page.text import split_words, tidy
from pagetide.page.tree import Tree
from pagetide.page.words import word_ids
from tests.support.pages import Watch, html

INVISIBLE = [
    ("<p>a b</p>", "<p>a b</p><!-- built at 9 -->"),
    ("<p>a b</p>", "<div class=x id=y><p data-z=1>a <span>b</span></p></div>"),
    ("<p>ab</p>", "<p>a<span>b</span></p>"),
    ("<p><b>a </b>b</p>", "<p><strong>a</strong> b</p>"),
    ("<p><b><i>a</i></b></p>", "<p><em><b>a</b></em></p>"),
    ("<a href=/x target=a>a</a>", "<a href=/x target=b rel=nofollow>a</a>"),
    ("<a href=/x>a</a>", "<a href='https://example.org/x'>a</a>"),
    ("<p>a</p><p hidden>b</p>", "<p>a</p><p hidden>c</p>"),
    ("<p>a</p><img style='DISPLAY: none' src=1>", "<p>a</p><img style='DISPLAY: none' src=2>"),
    ("<p>a</p><input type=hidden value=1>", "<p>a</p><input type=hidden value=2>"),
    ("<p>a<map><area target=a></map>", "<p>a<map><area target=b></map>"),
    ("<p>a</p>", "<p>a</p><map hidden><area></map><template><area></template>"),
    ("<p>a</p><noscript>b</noscript><template>b</template>", "<p>a</p><style>p{}</style>"),
    ("<p>caf\xe9 au lait</p>", "<p>cafe\u0301 au\u200b la\xadit</p><p>\u200b</p>"),
]
VISIBLE = [
    ("<p>a b</p>", "<p>a <b>b</b></p>", "format"),
    ("<p>a</p>", "<h2>a</h2>", "format"),
    ("<p>a</p>", "<blockquote>a</blockquote>", "format"),
    ("<p>Xbox</p>", "<p>XBOX</p>", "text"),
    ("<p>a</p><p>b</p>", "<p>a</p><p hidden>b</p>", "text"),
    ("<input type=submit value=Buy>", "<input type=submit value='Sold out'>", "text"),
    ("<x-card>a</x-card>", "<x-card>b</x-card>", "text"),
    ("<svg><text>a</text></svg>", "<svg><text>b</text></svg>", "text"),
    ("<div><template shadowrootmode=open>a</template></div>", "<div>b</div>", "text"),
    ("<a href=/x><div>a</div></a>", "<a href=/y><div>a</div></a>", "link"),
    ("<img src=a alt=x>", "<img src=a alt=y>", "image"),
    ("<img src='data:,' data-src=a>", "<img src='data:,' data-src=b>", "image"),
    ("<video src=a></video>", "<video src=b></video>", "image"),
    ("<picture><source srcset=a></picture>", "<picture><source srcset=b></picture>", "image"),
    ("<input type=image src=a>", "<input type=image src=b>", "image"),
    ("<ol type=a><li>x</ol>", "<ol type=i><li>x</ol>", None),
    ("<p>x<map></map>", "<p>x<map><area href=/a></map>", None),
    ("<p>x", "<p>x<basefont size=7>", None),
    ("<p>x", "<basefont size=7><p>x", None),
    ("<font size=1>x</font>", "<font size=7>x</font>", None),
    ("<select><option value=1>x</select>", "<select><option value=2>x</select>", None),
]


def last_change(old, new):
    watch = Watch()
    watch.show(old)
    return watch.show(new)


@pytest.mark.parametrize(("old", "new"), INVISIBLE)
def test_invisible(old, new):
    change = last_change(old, new)
    assert (change.kind, change.distance, change.dice, change.elements) == ("invisible", 0, 1, [])


@pytest.mark.parametrize(("old", "new", "aspect"), VISIBLE)
def test_visible(old, new, aspect):
    change = last_change(old, new)
    assert (change.kind, change.body_changed, change.title_changed) == ("visible", True, False)
    assert [element.aspect for element in change.elements] == [aspect] * bool(aspect)


@pytest.mark.parametrize(
    ("body", "words"),
    [("a<b>b</b>c d", 2), ("a<br>b", 2), ("<li>a</li><li>b</li>", 2), ("地標價 $990 ไทย", 7)],
)
def test_what_splits_a_word(body, words):
    assert compare(f"<body>{body}", "<body>").words.old == words


@pytest.mark.parametrize(
    ("text", "encoding", "header", "meta"),
    [
        ("原價屋", "big5", "text/html", "<meta charset=big5>"),
        ("北京市", "gbk", "text/html; charset=GB2312", "<meta charset=utf-8>"),
        ("“€”", "cp1252", "text/html; charset=iso-8859-1", ""),
        ("Ж", "utf-16", "text/html; charset=koi8-r", ""),
        ("Ж", "utf-8-sig", "text/plain; charset=koi8-r", ""),
        ("Ж", "koi8-r", "text/plain; charset=koi8-r", ""),
        ("café", "utf-8", None, "<p>"),
    ],
)
def test_decoding(text, encoding, header, meta):
    assert Body((meta + text).encode(encoding), header).snapshot.texts == [text]


def test_json_is_compared_by_value():
    def kind(old, new):
        return compare(old, new, content_type="application/json").kind

    assert kind('{"a": 1, "b": [2.0]}', '{"b":[2],\n"a":1}') == "invisible"
    assert kind('{"a": 1}', '{"a": "1"}') == "visible"
    assert kind("[[1], [2]]", "[[1, 2]]") == "visible"
    (element,) = compare('{"a b": [{"p": 1}, {"p": 2}]}', '{"a b": [{"p": 1}, {"p": 3}]}').elements
    assert (element.path, element.after) == ('$["a b"][1].p', "a b.p: 3")


def test_other_types_are_compared_by_their_bytes():
    watch = Watch()
    kinds = [watch.send(body, content_type="application/pdf").kind for body in (b"1", b"1", b"2")]
    assert kinds == ["new", "unchanged", "visible"]
    assert watch.changes[-1].distance is None
    assert [alert.summary for alert in watch.told] == ["The file changed"]


def test_a_title_past_four_kilobytes_is_not_in_the_probe():
    late = f"<head><!--{'x' * 4096}--><title>%s</title></head><p>a"
    result = compare(late % "one", late % "two")
    assert (result.title_changed, result.title_4k_changed, result.body_changed) == (
        True,
        False,
        False,
    )
    assert compare(html("a", "one"), html("a", "two")).title_4k_changed


@given(st.lists(st.text(" \n\t\xa0\u2003\u3000\u200b\0ae\u0301手", max_size=8), max_size=5))
def test_a_tidy_text_is_composed_and_has_single_spaces(texts):
    for text in texts:
        assert tidy(text) == " ".join(normalize("NFC", text.replace("\u200b", "")).split())


TAGS = ["div", "p", "span", "b", "a href=x", "ul", "li", "table", "td", "o:p", "p hidden", "script"]
MARKUP = st.lists(
    st.sampled_from(
        [f"<{t}>" for t in TAGS] + [f"</{t.split()[0]}>" for t in TAGS] + ["<br>", "<img src=i>"]
    )
    | st.just("%"),
    max_size=30,
).map(lambda parts: "".join(f" w{n}. " if part == "%" else part for n, part in enumerate(parts)))


@given(MARKUP)
def test_each_path_finds_the_one_element_that_holds_the_block(body):
    page, served = Body(html(body), None).snapshot, turbohtml.parse(html(body), scripting=True)
    tree = Tree(page)
    for block, text in enumerate(page.texts):
        (element,) = served.select(tree.path(tree.owner(block)))
        assert set(split_words(text)) <= set(element.text.split())
        assert text or element.tag == "img"


@given(st.lists(st.text("ab É手ß\U00020000\0", max_size=9).map(tidy), max_size=6))
def test_word_ids_are_equal_where_words_are(texts):
    ids, counts = word_ids(texts)
    words = [word for text in texts for word in split_words(text.upper())]
    assert list(counts) == [len(split_words(text)) for text in texts]
    assert list(ids) == [word_ids([word])[0][0] for word in words]
    assert len(set(ids)) == len(set(words))
