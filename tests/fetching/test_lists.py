import gzip
import re

import pytest

from pagetide.fetching.watches.lists import is_file, read_list
from pagetide.fetching.watches.watch import Watch

A, B = "https://example.org/a?x=1,2", "https://shop.example/caf%C3%A9"
SITEMAP = f"""<?xml version="1.0" encoding="UTF-8"?><!-- made today -->
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="urn:image">
<url><loc> {A}&utm_source=x </loc><image:image><image:loc>https://example.org/1.png</image:loc>
</image:image></url><url><loc><![CDATA[https://shop.example/café]]></loc></url></urlset>"""


def listed(tmp_path, content):
    (file := tmp_path / "list").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return read_list([str(file)])[:2]


@pytest.mark.parametrize(
    "content",
    [
        f"{A}\n{B}\n",
        f"\ufeff# Prices\r\n\r\n  {A}  # the first\r\n\u00a0{B}#top\r\n{A}",
        "example.org/a?x=1,2\rShop.example/café\r",
        f"{A}\n{B}\n".encode("utf-16"),
        f"- [First]({A})\n2. <{B}>\n",
        f'"{A}",First\n{B}\tSecond\n',
        f'Name,Page URL,Notes\nFirst,"{A}",see https://other.example/\n,,\nSecond,{B},\n',
        f"sep=;\nPage;URL\nFirst;{A}\nSecond;shop.example/café\n",
        f"url\n{A}\n{B}\n",
        f'url\tnote\n{A}\t"cheap\n{B}\tdear\n',
        f'name,url\n"First\nsee https://other.example/\nline","{A}"\n"Second\nline",{B}\n',
        SITEMAP,
        gzip.compress(SITEMAP.encode()),
    ],
)
def test_a_list_as_people_save_it(tmp_path, content):
    pages, problems = listed(tmp_path, content)
    assert ([*pages], [each for each in problems if "the column" not in each]) == ([A, B], [])


def test_a_stray_quote_hides_no_row(tmp_path):
    pages, (problem,) = listed(tmp_path, f'name,url\n"First,example.org/\nSecond,{B}\n')
    assert ([*pages], "line 2" in problem) == (["https://example.org/", B], True)


def test_a_table_may_give_categories(tmp_path):
    assert listed(tmp_path, f"Category;URL\nTea;{A}\n;{B}\n")[0] == {
        A: Watch(category="Tea"),
        B: Watch(),
    }


def test_a_bad_line_is_named_and_the_rest_is_kept(tmp_path):
    content = f"{A}\nask Ann\nftp://example.org/\nhttps://me:secret@example.org/\n".encode()
    pages, problems = listed(tmp_path, content + b"https://example.org/caf\xe9\n")
    assert pages == {A: Watch()}
    assert [problem.split(": ")[1] for problem in problems] == [f"line {n}" for n in (2, 3, 4, 5)]
    assert "secret" not in str(problems)


@pytest.mark.parametrize(
    ("content", "cause"),
    [("to do\n", "holds no URL"), (SITEMAP[:-20], "sitemap is broken"), (b"PK\x03\x04", "as CSV")],
)
def test_a_file_of_no_use_is_refused(tmp_path, content, cause):
    with pytest.raises(ValueError, match=cause):
        listed(tmp_path, content)


def test_a_missing_file_is_not_taken_for_a_host():
    assert all(map(is_file, ["urls.txt", "lists/shops.csv", "watchlist", "./a.example"]))
    assert not any(map(is_file, ["example.org", "example.org/robots.txt", "localhost:8000/a.xml"]))
    with pytest.raises(ValueError, match=r"urls\.txt: No such file"):
        read_list(["urls.txt"])


@pytest.mark.parametrize("name", ["Fees", '"Fees\nof the harbour"'])
def test_a_cell_with_spaces_is_one_url(tmp_path, name):
    pages, _ = listed(tmp_path, f"name,url\n{name},https://example.org/a b.html\nNone,\n")
    assert list(pages) == ["https://example.org/a%20b.html"]


TERMS = Watch(name="Térms", tags=["legal", "R&D"], every="6h", only=["#terms, h1"], paused=True)


@pytest.mark.parametrize(
    "content",
    [
        f'''[[watch]]\nurl = "{A}"\nname = "Térms"\ntags = ["legal", "R&D"]\nevery = "6h"
        only = "#terms, h1"\npaused = true\n[[watch]]\nurl = "{B}"''',
        f'URL,Name,Tags,Every,Only,Paused\n"{A}",Térms,"legal, R&D",6h,"#terms, h1",TRUE\n{B}',
        f"url;name;tag;every;only;paused\r\n{A};Térms;legal|R&D;6H;#terms, h1;yes\r\n{B};;;;;",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_watch_has_the_same_settings_in_toml_and_in_a_table(tmp_path, content, encoding):
    assert listed(tmp_path, content.encode(encoding)) == ({A: TERMS, B: Watch()}, [])


def test_a_column_or_cell_that_is_of_no_use_is_named_and_the_page_is_watched(tmp_path):
    pages, (column, cell) = listed(tmp_path, f"url,evry,name,only\n{B},1h,Café,p[")
    assert pages == {B: Watch(name="Café")}
    assert "the column 'evry', which is not known; did you mean every?" in column
    assert "line 2: only: " in cell


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ('tgas = "a"', "line 3: tgas: unknown key; did you mean tags?"),
        ('every = "0s"', "line 3: every: must be above 0"),
        ('only = "//p["', "line 3: only: not an XPath"),
        ('only = "xpath:count(//p)"', "must find elements"),
        ('crawl = "guidance"', "line 3: crawl: 'guidance' is no pattern"),
        ("depth = 2", "line 3: depth: is of use only with crawl"),
        ('headers = { Cookie = "${NOT_SET}" }', "the variable NOT_SET is not set"),
        ("[[watch.rule]]\nbelow = 4", "line 3: rule: below: needs a selector"),
        ("[[watch]]", "line 3: each watch needs one url"),
    ],
)
def test_a_mistake_in_a_watch_is_named_with_its_line(tmp_path, line, says):
    with pytest.raises(ValueError, match=re.escape(says)):
        listed(tmp_path, f'[[watch]]\nurl = "{B}"\n{line}')
