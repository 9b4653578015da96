"""`pagetide import`, on files in the shapes that the other tools write."""

import json
import shutil
import tomllib

import pytest

from pagetide import Alert, Engine, Fetch
from pagetide.fetching.watches.lists import read_list
from tests.support.pages import at, html
from tests.support.views import run

URL = "https://example.org/terms"
NO_TIME = dict.fromkeys(["weeks", "days", "hours", "minutes", "seconds"])
# What changedetection.io saves for a watch with no setting of its own.
PLAIN = {
    "url": URL,
    "title": None,
    "tags": [],
    "method": "GET",
    "body": "",
    "fetch_backend": "system",
    "processor": "text_json_diff",
    "time_between_check": NO_TIME,
    "time_between_check_use_default": True,
    "time_schedule_limit": {"enabled": False, "monday": {"enabled": True}},
    "conditions": [{"field": "None", "operator": "None", "value": ""}],
    "conditions_match_logic": "ALL",
    "browser_steps": [{"operation": "Goto site"}, {"operation": "Choose one"}],
    "filter_text_added": True,
    "notification_format": "System default",
    "check_count": 12,
    "last_checked": 1772352000,
    "page_title": "Terms of use",
}
SETTINGS = {"requests": {"time_between_check": NO_TIME | {"hours": 6}}, "application": {}}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder


def imported(source):
    """The watches, which `watch` must take, and the notes on them."""
    result = run("import", source)
    assert result.exit_code == 0, result.output
    (file := source.parent / "watches.toml").write_bytes(result.stdout_bytes)
    assert read_list([str(file)]).problems == []
    notes = [line for line in result.stderr.splitlines()[:-1] if not line.startswith("Note: ")]
    return tomllib.loads(result.stdout)["watch"], notes


def of_watch(tmp_path, **fields):
    files = {"changedetection.json": {"settings": SETTINGS}, "a/watch.json": PLAIN | fields}
    (watch,), notes = imported(write(tmp_path / "data", files))
    return watch, notes


def of_job(tmp_path, text):
    watches, notes = imported(write(tmp_path, {"urls.yaml": f"url: {URL}\n{text}"}) / "urls.yaml")
    return watches[0], notes


@pytest.mark.parametrize("form", ["folder", "zip", "zip of the folder", "old file", "old folder"])
def test_each_form_gives_the_watch_with_what_its_tags_and_the_settings_add(tmp_path, form):
    watch = PLAIN | {"title": "Terms “EU”", "tags": ["t"], "subtractive_selectors": [".ad"]}
    tags = {
        "t": {"title": "Legal", "include_filters": ["main"], "filter_text_added": False},
        "u": {"title": "Ours", "url_match_pattern": "*://EXAMPLE.org/*"},
        "v": {"title": "Theirs", "url_match_pattern": "example.com"},
    }
    application = {"global_subtractive_selectors": ["footer"], "fetch_backend": "html_webdriver"}
    files = {"headers-legal.txt": "# A: b\nX-Key: a:b\n", "a/headers.txt": "Accept-Language: de"}
    if form.startswith("old"):
        settings = SETTINGS | {"application": application | {"tags": tags}}
        files["url-watches.json"] = {"watching": {"a": watch}, "settings": settings}
    else:
        files["changedetection.json"] = {"settings": SETTINGS | {"application": application}}
        files |= {"a/watch.json": watch, "url-watches.json": {"watching": {"stale": PLAIN}}}
        files |= {f"{id_}/tag.json": tag for id_, tag in tags.items()}
    source = write(tmp_path / "data", files)
    if form.startswith("zip"):
        where = (source,) if form == "zip" else (tmp_path, "data")
        source = tmp_path / shutil.make_archive(tmp_path / "backup", "zip", *where)
    expected = {"url": URL, "name": "Terms “EU”", "tags": ["Legal", "Ours"], "every": "6h"}
    expected |= {"only": ["main"], "ignore": [".ad", "footer"], "render": True}
    expected["headers"] = {"Accept-Language": "de", "X-Key": "a:b"}
    assert imported(source / "url-watches.json" if form == "old file" else source) == (
        [expected],
        [],
    )


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"time_between_check": {"hours": 1}}, {}),
        (
            {
                "time_between_check": {"hours": 1, "minutes": 30},
                "time_between_check_use_default": False,
            },
            {"every": "90m"},
        ),
        ({"paused": True}, {"paused": True}),
        (
            {"include_filters": ["xpath1://h1", "xpath:id('a')", "#b"]},
            {"only": ["//h1", "xpath:id('a')", "#b"]},
        ),
        ({"include_filters": ["json:a.b", "jq:.c[] | .d"]}, {"only": ["$.a.b", "$.c[*].d"]}),
        (
            {"ignore_text": ["Seen (UTC)", r"/\d+ views/", "/A|B/m"]},
            {"ignore_text": [r"(?i)Seen \(UTC\)", r"(?i)\d+ views", "(?m)A|B"]},
        ),
        (
            {"url": "https://me:p%40ss@example.org/terms"},
            {"headers": {"Authorization": "Basic bWU6cEBzcw=="}},
        ),
    ],
)
def test_a_setting_is_converted(tmp_path, fields, expected):
    assert of_watch(tmp_path, **fields) == ({"url": URL, "every": "6h"} | expected, [])


def test_the_first_releases_are_read(tmp_path):
    watch = {"url": URL, "tag": "law, tax", "css_filter": "#a", "minutes_between_check": 10}
    write(tmp_path, {"old.json": {"watching": {"a": watch}}})
    expected = {"url": URL, "tags": ["law", "tax"], "every": "10m", "only": ["#a"]}
    assert imported(tmp_path / "old.json") == ([expected], [])


@pytest.mark.parametrize(
    ("fields", "rules"),
    [
        (
            {"trigger_text": ["Open", "/x+/"]},
            [{"appears": "Open"}, {"text": "(?i)x+", "alert": "always"}],
        ),
        ({"text_should_not_be_present": ["Sold out"]}, [{"disappears": "Sold out"}]),
        (
            {
                "include_filters": [".price"],
                "conditions": [{"field": "extracted_number", "operator": "<", "value": "1.299"}],
            },
            [{"selector": [".price"], "below": 1.299}],
        ),
        (
            {"processor": "restock_diff", "restock_settings": {"price_change_min": 20.0}},
            [
                {"selector": "$..availability", "appears": "in stock"},
                {"selector": "$..price", "below": 20},
            ],
        ),
    ],
)
def test_triggers_become_rules(tmp_path, fields, rules):
    watch, (note,) = of_watch(tmp_path, **fields)
    assert (watch["rule"], "other changes that matter alert too" in note) == (rules, True)


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"include_filters": ["json:$.a", "jq:.b | length"]}, "whole page is watched"),
        ({"include_filters": ["#a", "p:::"]}, "whole page is watched"),
        ({"subtractive_selectors": ["p:::"]}, "ignore 'p:::'"),
        ({"ignore_text": ["/(/"]}, "ignore_text"),
        ({"headers": {"X-Key": "${hunter2}"}}, "header 'X-Key'"),
        ({"headers": {"X-Key": "{{ hunter2 }}"}}, "header 'X-Key'"),
        ({"notification_urls": ["tgram://hunter2"]}, "notification_urls"),
        ({"browser_steps": [{"operation": "Enter text", "optional_value": "hunter2"}]}, "steps"),
        ({"filter_text_added": False}, "filter_text_added"),
        ({"notification_muted": True}, "muted"),
        ({"processor": "image_ssim_diff"}, "image_ssim_diff"),
        ({"conditions": [{"field": "word_count", "operator": ">", "value": "9"}]}, "word_count"),
        ({"conditions": 7}, "not all of its settings could be read"),
        ({"of_a_later_release": 1}, "of_a_later_release"),
    ],
)
def test_what_is_not_converted_is_named_with_its_url_and_no_secret(tmp_path, fields, named):
    watch, (note,) = of_watch(tmp_path, **fields)
    assert watch == {"url": URL, "every": "6h"}
    assert (note.startswith(f"{URL}: "), named in note, "hunter2" in note) == (True, True, False)


def test_a_watch_that_can_not_come_along_is_named_and_the_others_do(tmp_path):
    urls = [URL, "file:///notes.txt", "https://example.org/{{ day }}"]
    files = {f"{n}/watch.json": PLAIN | {"url": url} for n, url in enumerate(urls)}
    result = run("import", write(tmp_path, files | {"cut/watch.json": '{"url": "htt'}))
    assert [watch["url"] for watch in tomllib.loads(result.stdout)["watch"]] == [URL]
    for name in (f"{urls[1]}: left out", f"{urls[2]}: left out", "watch.json is left out"):
        assert name in result.stderr


@pytest.mark.parametrize(
    ("job", "expected"),
    [
        ("name: 2026\nenabled: false", {"name": "2026", "paused": True}),
        ("tags: !!python/object/apply:builtins.frozenset\n- - law", {"tags": ["law"]}),
        ("use_browser: true\nparams: {q: a b}", {"url": f"{URL}?q=a+b", "render": True}),
        (
            "cookies: {a: 1, b: 2}\nheaders: {DNT: 1}",
            {"headers": {"Cookie": "a=1; b=2", "DNT": "1"}},
        ),
        ("filter: element-by-id:a,html2text", {"only": ['[id="a"]']}),
        (
            "filter: [{css: {selector: main, exclude: .ad}}, {css: p}, html2text, strip]",
            {"only": [":is(p):is(main, main *)"], "ignore": [".ad"]},
        ),
        ("filters: [{jq: '.a[0]'}, format-json]", {"only": ["$.a[0]"]}),
        (
            "filters: [html2text: , {delete_lines_containing: a.b}, {grepi: '\\d+'}]",
            {"ignore_text": [r"a\.b", r"\d+"]},
        ),
    ],
)
def test_a_job_is_converted(tmp_path, job, expected):
    assert of_job(tmp_path, job) == ({"url": URL} | expected, [])


@pytest.mark.parametrize(
    ("job", "expected", "named"),
    [
        ("data: {q: 1}", {"paused": True}, "POST"),
        ("max_tries: 3", {}, "max_tries"),
        ("filter: [{grep: price}]", {}, "filter grep"),
        ("filter: [html2text, {re.sub: '[0-9]+'}]", {}, "filter re.sub"),
        ("filter: [{grepi: ' id='}, html2text]", {}, "filter grepi"),
        ("filter: [{css: main}, {xpath: //p}]", {"only": ["main"]}, "xpath: //p"),
        ("filter: [{shellpipe: tidy}, {css: p}]", {}, "filter css"),
        ("filter: [{xpath: {path: '//a:b', namespaces: {a: c}}}]", {}, "whole page"),
        ("---\nname: Disk\ncommand: df", {}, "job 2 (Disk): left out"),
        (f"---\nurl: {URL}#b", {}, "more than once"),
    ],
)
def test_what_a_job_loses_is_named(tmp_path, job, expected, named):
    watch, notes = of_job(tmp_path, job)
    assert (watch, named in notes[-1]) == ({"url": URL} | expected, True)


def test_the_defaults_beside_the_jobs_are_applied(tmp_path):
    defaults = "{all: {_note: x, headers: {A: '1', B: '1'}}, browser: {enabled: false}}"
    write(tmp_path, {"urlwatch.yaml": f"job_defaults: {defaults}"})
    expected = {"url": URL, "headers": {"A": "1", "B": "2"}}
    assert of_job(tmp_path, "headers: {B: '2'}") == (expected, [])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("urls.yaml", "url: a\n\tname: b", "line 2: its YAML can't be read"),
        ("urls.yaml", "url: !!python/name:os.getcwd ''", "line 1: its YAML can't be read"),
        ("urls.txt", URL, "has no job of urlwatch"),
        ("urls.yaml", "command: df", "has no watch that pagetide can take"),
        ("url-watches.json", '{"watching": ', "is not valid JSON"),
        ("other.json", "{}", "has no `watching`"),
        ("backup.zip", "PK", "not a zip file"),
    ],
)
def test_a_file_that_can_not_be_used_says_why(tmp_path, name, content, cause):
    result = run("import", write(tmp_path, {name: content}) / name)
    assert (result.exit_code, result.stdout, cause in result.stderr) == (1, "", True)


def product(price, stock):
    offer = {"@type": "Offer", "price": price, "availability": f"https://schema.org/{stock}"}
    shown = "<main><h1>Kettle</h1><p>It is of steel, and holds two litres.</p></main>"
    data = json.dumps({"@type": "Product", "name": "Kettle", "offers": offer})
    return html(f'<script type="application/ld+json">{data}</script>{shown}')


def priced(price, postage):
    return html(f"<main><p class=price>{price} euros</p><p>Postage is {postage} euros</p></main>")


@pytest.mark.parametrize(
    ("fields", "bodies"),
    [
        (
            {"processor": "restock_diff", "restock_settings": {"price_change_min": 20}},
            [product(30, "OutOfStock"), product(25, "OutOfStock"), product(19, "OutOfStock")],
        ),
        (
            {"processor": "restock_diff"},
            [product(30, "InStock"), product(30, "OutOfStock"), product(30, "InStock")],
        ),
        (
            {
                "include_filters": ["//p[@class='price']"],
                "conditions": [{"field": "extracted_number", "operator": "<", "value": "20"}],
            },
            [priced(30, 21), priced(25, 5), priced(19, 5)],
        ),
    ],
)
def test_an_imported_trigger_alerts_when_it_is_met_and_not_before(tmp_path, fields, bodies):
    of_watch(tmp_path, **fields)
    settings, engine = read_list([str(tmp_path / "watches.toml")]).pages[URL].for_engine(), Engine()
    told = [
        engine.process(Fetch(URL, at(n), body, watch=settings)) for n, body in enumerate(bodies)
    ]
    assert [sum(isinstance(each, Alert) for each in records) for records in told] == [0, 0, 1]
