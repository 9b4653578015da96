import json

import pytest

from pagetide.sources.reading import InputError
from tests.support.inputs import at

SITE = "https://example.org"
AGENT = "Mozilla/5.0 (X11; Linux) Firefox/140.0"
WHEN = "[01/Mar/2026:09:00:00 +0100]"
REST = f'{WHEN} "GET /deals?p=2 HTTP/1.1" 200 512 "-" "{AGENT}"'
BALANCED = (
    "2026-03-01T08:00:00.000000Z app/a/1 8.8.4.4:4711 10.0.0.1:80 0.001 0.002 0.000 200 200 1 2 "
    f'"GET https://example.org:443/deals?p=2 HTTP/2.0" "{AGENT}" - -'
)
NGINX = {
    "time_local": WHEN[1:-1],
    "remote_addr": "8.8.4.4",
    "remote_user": "",
    "request": "GET /deals?p=2 HTTP/1.1",
    "status": "200",
    "body_bytes_sent": "512",
    "request_time": "0.002",
    "http_user_agent": AGENT,
}
CADDY = {
    "level": "info",
    "ts": 1772352000.0,
    "request": {
        "remote_ip": "10.0.0.9",
        "client_ip": "8.8.4.4",
        "method": "GET",
        "host": "example.org",
        "uri": "/deals?p=2",
        "headers": {"User-Agent": [AGENT]},
        "tls": {"resumed": False},
    },
    "user_id": "",
    "status": 200,
    "resp_headers": {"Content-Type": ["text/html"], "Date": ["Sun, 01 Mar 2026 08:00:01 GMT"]},
}
TRAEFIK = {
    "ClientAddr": "8.8.4.4:4711",
    "ClientHost": "8.8.4.4",
    "DownstreamStatus": 200,
    "OriginStatus": 0,
    "RequestHost": "example.org",
    "RequestMethod": "GET",
    "RequestPath": "/deals?p=2",
    "RequestScheme": "https",
    "StartUTC": "2026-03-01T08:00:00.000000012Z",
    "request_User-Agent": AGENT,
    "level": "info",
    "time": "2026-03-01T09:00:01+01:00",
}
IIS_FIELDS = "#Fields: date time cs-method cs-uri-stem cs-uri-query c-ip cs(User-Agent) sc-status\n"
PATHS_ONLY = {
    "combined": f"8.8.4.4 - - {REST}",
    "combined with more": f'8.8.4.4 - jane doe {REST} 17 "router@file" "http://10.0.0.1" 2ms',
    "behind a proxy": f'10.0.0.9 - - {REST} "8.8.4.4, 10.0.0.8"',
    "forged forwarding": f'8.8.4.4 - - {REST} "8.8.8.8"',
    "a list of clients": f"8.8.4.4, 10.0.0.8 - - {REST}",
    "syslog": f"Mar  1 09:00:00 web nginx: 8.8.4.4 - - {REST}",
    "syslog with a process": f"Mar  1 09:00:00 web nginx[41]: 8.8.4.4 - - {REST}",
    "compose": f"web-1  | 8.8.4.4 - - {REST}",
    "iis": f"{IIS_FIELDS}2026-03-01 08:00:00 GET /deals p=2 8.8.4.4 {AGENT.replace(' ', '+')} 304",
    "iis advanced": "#Fields:  date-local time-local cs-uri c-ip cs(User-Agent)\n"
    f'2026-03-01 08:00:00.000 /deals?p=2 "8.8.4.4" "{AGENT}"',
    "nginx json": json.dumps(NGINX),
    "nginx json, wrapped": json.dumps({"@timestamp": "2026-03-01T08:00:00Z", "@fields": NGINX}),
    "a table of requests": "Time,IP,Method,Path,Status,User agent\n"
    f"{at(0)},8.8.4.4,GET,/deals?p=2,200,{AGENT}",
}
WITH_HOST = {
    "virtual host": f"example.org 8.8.4.4 - - {REST}",
    "virtual host and port": f"example.org:443 8.8.4.4 - - {REST}",
    "host for ident": f"8.8.4.4 example.org - {REST}",
    "application balancer": f"h2 {BALANCED}",
    "classic balancer": BALANCED,
    "cloudfront": "#Version: 1.0\n#Fields: date time c-ip cs-method cs(Host) cs-uri-stem sc-status "
    "cs(User-Agent) cs-uri-query x-host-header cs-protocol\n2026-03-01\t08:00:00\t8.8.4.4\tGET\t"
    f"d1.cloudfront.net\t/deals\t200\t{AGENT.replace(' ', '%20')}\tp=2\texample.org\thttps",
    "caddy": json.dumps({"level": "info", "ts": 1.5, "msg": "serving"}) + "\n" + json.dumps(CADDY),
    "traefik": json.dumps(TRAEFIK),
}


def line(request="GET /deals HTTP/1.1", status=200, client="8.8.4.4", agent=AGENT):
    return f'{client} - - {WHEN} "{request}" {status} 5 "-" "{agent}"\n'


@pytest.mark.parametrize("name", [*PATHS_ONLY, *WITH_HOST])
def test_every_format_gives_the_same_visit(read, name):
    (expected,) = read(PATHS_ONLY["combined"], site=SITE).events
    assert (expected.url, expected.visited_at) == (f"{SITE}/deals?p=2", at(0))
    assert expected.user_agent == AGENT
    reading = read((PATHS_ONLY | WITH_HOST)[name], site=SITE if name in PATHS_ONLY else None)
    assert (reading.events, reading.rejects) == ([expected], [])


@pytest.mark.parametrize("name", PATHS_ONLY)
def test_a_log_of_paths_asks_for_the_site(read, name):
    with pytest.raises(InputError, match="--site"):
        read(PATHS_ONLY[name])


def test_the_common_format_has_no_agent(read):
    (visit,) = read(f'::1 - - {WHEN} "GET /deals" 304 -', site=SITE).events
    assert (visit.url, visit.user_agent) == (f"{SITE}/deals", None)


def test_only_a_successful_get_of_a_page_is_a_visit(read):
    others = ["POST /deals HTTP/1.1", "HEAD / HTTP/1.1", "-", r"\x16\x03\x01"]
    assets = ["/a.PNG", "/app.js?v=2", "/font.woff2", "/robots.txt", "/report.pdf"]
    text = "".join(
        [
            *map(line, others),
            *(line(status=status) for status in (301, 404, 500)),
            *(line(f"GET {path} HTTP/1.1") for path in [*assets, "/v1.2", "/find?q=a.png"]),
        ]
    )
    reading = read(text, site=SITE)
    assert [visit.url for visit in reading.events] == [f"{SITE}/v1.2", f"{SITE}/find?q=a.png"]
    assert (sorted(reading.skipped.values()), reading.rejects) == ([3, 4, 5], [])
    assert len(read(text, site=SITE, assets=True).events) == 7


def test_a_logged_media_type_tells_an_asset(read):
    image = CADDY | {"resp_headers": {"Content-Type": ["image/png"]}}
    assert read(json.dumps(image)).skipped.total() == 1


def test_a_status_may_be_called_response(read):
    failed = {
        "time": WHEN[1:-1],
        "remote_ip": "8.8.4.4",
        "request": "GET / HTTP/1.1",
        "response": 404,
    }
    assert read(json.dumps(failed), site=SITE).skipped == {"status other than 2xx or 304": 1}


def test_the_visitor_is_the_client_and_its_agent(read):
    text = line() + line() + line(agent="Safari") + line(client="2001:db8::1")
    first, again, *others = (visit.visitor for visit in read(text, site=SITE).events)
    assert first == again
    assert len({first, *others}) == 3


def test_a_visitor_id_in_a_log_is_used_and_an_account_is_not(read):
    lines = [NGINX | {"visitor_id": "c-1"}, NGINX | {"user_id": "jane"}, NGINX]
    named, signed_in, plain = read("\n".join(map(json.dumps, lines)), site=SITE).events
    assert (named.visitor, signed_in.visitor) == ("c-1", plain.visitor)


def test_escapes_and_stray_bytes_are_undone(read):
    text = line(r"GET /caf\xC3\xA9/\xE9 x HTTP/1.1", agent=r"say \"hi\" " + "\udce9")
    (visit,) = read(text.encode(errors="surrogateescape"), site=SITE).events
    assert (visit.url, visit.user_agent) == (f"{SITE}/caf%C3%A9/%E9%20x", 'say "hi" \ufffd')


def test_the_site_gives_the_scheme_and_port_of_its_own_host_only(read):
    text = f"example.org:8080 8.8.4.4 - - {REST}\nshop.example:80 8.8.4.4 - - {REST}"
    urls = [visit.url for visit in read(text, site=SITE).events]
    assert urls == [f"{SITE}/deals?p=2", "http://shop.example/deals?p=2"]


@pytest.mark.parametrize("form", ["w3c", "json"])
@pytest.mark.parametrize(
    ("path", "query", "sent"),
    [
        ("/caf%25C3%25A9", "-", "/caf%C3%A9"),
        ("/caf%C3%A9", "a=b%26c", "/caf%C3%A9?a=b%26c"),
        ("/%7Eann/a%2520b+c", "q=%2526&f%5B0%5D=1", "/~ann/a%20b+c?q=%26&f[0]=1"),
        ("/100%2525", "-", "/100%25"),
    ],
)
def test_a_cloudfront_log_gives_the_url_that_was_asked_for(read, form, path, query, sent):
    fields = {
        "date": "2026-03-01",
        "time": "08:00:00",
        "x-edge-location": "FRA2",
        "c-ip": "8.8.4.4",
        "cs-method": "GET",
        "cs-uri-stem": path,
        "cs-uri-query": query,
        "cs(Referer)": f"{SITE}/caf%25C3%25A9",
        "cs(User-Agent)": AGENT.replace(" ", "%20"),
    }
    w3c = f"#Fields: {' '.join(fields)}\n" + "\t".join(fields.values())
    (visit,) = read(w3c if form == "w3c" else json.dumps(fields), site=SITE).events
    assert (visit.url, visit.referrer) == (SITE + sent, f"{SITE}/caf%C3%A9")
    assert visit.user_agent == AGENT


def test_a_plus_in_a_path_is_a_space_for_iis_only(read):
    entry = "2026-03-01 08:00:00 GET /my+caf\xe9 q=a+b%2B 8.8.4.4 Odd/1+(v2;++http://a.example) 200"
    software = "#Software: Microsoft Internet Information Services 10.0\n"
    by_field = IIS_FIELDS.replace("\n", " sc-win32-status\n")
    for log in (software + IIS_FIELDS + entry, f"{by_field}{entry} 0"):
        (visit,) = read(log, site=SITE).events
        assert visit.url == f"{SITE}/my%20caf%C3%A9?q=a+b%2B"
        assert visit.user_agent == "Odd/1 (v2; +http://a.example)"
    assert read(IIS_FIELDS + entry, site=SITE).events[0].url == f"{SITE}/my+caf%C3%A9?q=a+b%2B"


def test_fields_may_change_within_a_w3c_log(read):
    later = "#Fields: c-ip time date cs-uri-stem\n8.8.4.4 09:00:00 2026-03-01 /news\n8.8.4.4 /x\n"
    reading = read(f"{PATHS_ONLY['iis']}\n{later}", site=SITE)
    assert [visit.visited_at for visit in reading.events] == [at(0), at(1)]
    assert [reject.source.line for reject in reading.rejects] == [5]


def test_a_bad_line_is_rejected_with_its_place(read):
    reading = read("0 (X11)\n" + line() + line().replace("01/Mar", "31/Feb"), site=SITE)
    assert len(reading.events) == 1
    found = [(reject.source.line, reject.reason) for reject in reading.rejects]
    assert found == [(1, "bad_line"), (3, "bad_time")]
