"""The jobs of urlwatch, and of its fork webchanges: YAML, with a document for each."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import yaml

from pagetide.importing.filters import from_jq, from_xpath, literal
from pagetide.importing.watch import ImportedList, ImportedWatch, texts
from pagetide.local.settings_files import read_file

Job = dict[Any, Any]

JOB_FILES = ("urls.yaml", "jobs.yaml")
_CONFIG_FILES = ("urlwatch.yaml", "config.yaml")
_CONVERTED = {
    *"""kind url navigate use_browser name tags enabled filter filters headers cookies useragent
    referer params method data data_as_json index_number""".split()
}
_ADVICE = {
    **dict.fromkeys(("proxy", "http_proxy", "https_proxy"), "give the site a `proxy` in --sites"),
    **dict.fromkeys(("wait_for", "wait_for_selector"), "give the site a `wait_for` in --sites"),
    "timeout": "give the site a `timeout` in --sites",
    "ssl_no_verify": "pagetide always checks certificates",
}
# These make text of a document, or lay it out, as pagetide does by itself.
_TO_TEXT = ("html2text", "pdf2text", "pypdf", "csv2text")
_LAYOUT = ("beautify", "format-json", "format-xml", "pretty-xml", "absolute_links", "striplines")
_BY_ATTRIBUTE = {"element-by-id": "id", "element-by-class": "class", "element-by-style": "style"}
# The name of the one value that a filter may be given without a name.
_MAIN_OPTION = {
    "css": "selector",
    "xpath": "path",
    "jq": "query",
    "element-by-tag": "tag",
    "re.sub": "pattern",
    "grepi": "re",
    "delete_lines_containing": "text",
    **_BY_ATTRIBUTE,
}
_SELECTING = ("css", "xpath", "jq", "element-by-tag", *_BY_ATTRIBUTE)


class _JobLoader(yaml.SafeLoader):
    """When urlwatch saves its list, it writes a job's tags as a Python object."""


def _frozenset(loader: _JobLoader, node: Any) -> Any:
    return next(iter(loader.construct_sequence(node, deep=True)), [])


_JobLoader.add_constructor("tag:yaml.org,2002:python/object/apply:builtins.frozenset", _frozenset)


def read_jobs(file: Path) -> ImportedList:
    """With the defaults of a configuration that lies beside it. Raises ValueError."""
    found, jobs = ImportedList("urlwatch or webchanges"), _documents(file)
    kinds = {"url", "navigate", "command"}
    if not any(isinstance(job, dict) and kinds & job.keys() for job in jobs):
        raise ValueError(f"{file}: it has no job of urlwatch or webchanges, with a `url`")
    defaults = _defaults(file, found.notes)
    for number, job in enumerate(jobs, 1):
        found.watches.append(watch := ImportedWatch(f"job {number}"))
        if not isinstance(job, dict) or not (url := job.get("url") or job.get("navigate")):
            name = job.get("name") if isinstance(job, dict) else None
            watch.address += f" ({name})" if name else ""
            watch.note("left out: it has no URL, and pagetide runs no commands")
            continue
        is_drawn = bool("navigate" in job or job.get("use_browser")) or job.get("kind") == "browser"
        for kind in ("browser" if is_drawn else "url", "all"):
            job = _with(job, defaults.get(kind))
        try:
            if watch.set_url(_with_query(str(url), job.get("params"))):
                watch.set("render", is_drawn)
                _convert(job, watch)
        except (TypeError, ValueError) as error:
            watch.note(f"not all of its settings could be read: {error}")
    found.notes += [
        "its interval was cron's, and its reporters are not copied: see --every and --notify",
        "pagetide obeys robots.txt, and alerts on each page that it forbids: see --sites",
        "earlier snapshots are not imported, so each page's history starts anew",
    ]
    return found


def _documents(file: Path) -> list[Any]:
    def parse(text: str) -> list[Any]:
        try:
            return [document for document in yaml.load_all(text, _JobLoader) if document]
        except yaml.MarkedYAMLError as error:
            line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
            raise ValueError(f"{line}its YAML can't be read: {error.problem}") from None
        except (yaml.YAMLError, RecursionError):
            raise ValueError("it is not valid YAML") from None

    return read_file(file, parse)


def _defaults(jobs: Path, notes: list[str]) -> Job:
    """Each tool has its own pair of names, and one folder may hold both."""
    names = _CONFIG_FILES[::-1] if jobs.name == "jobs.yaml" else _CONFIG_FILES
    for file in filter(Path.is_file, map(jobs.with_name, names)):
        try:
            for document in _documents(file):
                return _mapping(_mapping(document).get("job_defaults"))
        except ValueError as error:
            notes.append(f"job_defaults are not converted: {error}")
    notes.append(f"no {' or '.join(names)} was read beside it, so there are no job_defaults")
    return {}


def _with(job: Job, defaults: object) -> Job:
    merged = _mapping(defaults) | {key: value for key, value in job.items() if value is not None}
    for key, usual in _mapping(defaults).items():
        if isinstance(usual, dict) and isinstance(merged[key], dict):
            merged[key] = usual | merged[key]
    return merged


def _with_query(url: str, params: Any) -> str:
    if not params:
        return url
    parts, query = urlsplit(url), params if isinstance(params, str) else urlencode(params, True)
    return parts._replace(query="&".join(filter(None, (parts.query, query)))).geturl()


def _convert(job: Job, watch: ImportedWatch) -> None:
    watch.set("name", " ".join(str(job.get("name") or "").split()))
    tags = job.get("tags")
    watch.add("tags", texts(sorted(tags, key=str) if isinstance(tags, set) else tags))
    watch.set("paused", job.get("enabled") is False)
    cookies = "; ".join(f"{name}={value}" for name, value in dict(job.get("cookies") or {}).items())
    own = {"Cookie": cookies, "User-Agent": job.get("useragent"), "Referer": job.get("referer")}
    headers = own | dict(job.get("headers") or {})
    watch.add_headers({name: value for name, value in headers.items() if value not in (None, "")})
    watch.pause_unless_get(job.get("method"), bool(job.get("data")))
    for key, value in job.items():
        if key not in _CONVERTED and not str(key).startswith("_") and value not in (None, False):
            watch.note(f"{key} is not converted{f': {_ADVICE[key]}' if key in _ADVICE else ''}")
    _convert_filters(list(_filters(job.get("filters") or job.get("filter"))), watch)


def _filters(chain: Any) -> Iterator[tuple[str, Job]]:
    """The oldest form is one text, such as "css:.price,html2text"."""
    if isinstance(chain, str):
        chain = [dict([each.partition(":")[::2]]) for each in chain.split(",")]
    for step in [chain] if isinstance(chain, dict) else chain or ():
        for kind, options in step.items() if isinstance(step, dict) else [(step, None)]:
            main = {_MAIN_OPTION.get(kind, ""): options} if options else {}
            yield str(kind).strip(), options if isinstance(options, dict) else main


def _convert_filters(chain: list[tuple[str, Job]], watch: ImportedWatch) -> None:
    """Each filter works on what the one before gave. A selector means the same to pagetide only
    while that is still the document, and a pattern only once it is text."""
    selected: list[tuple[str, str | None]] = []
    is_document = True
    for n, (kind, options) in enumerate(chain):
        main = str(options.get(_MAIN_OPTION.get(kind, "")) or "")
        is_markup = any(later in ("html2text", *_SELECTING) for later, _ in chain[n + 1 :])
        if kind in _LAYOUT or (kind == "strip" and not options.get("chars")):
            continue
        if kind in _SELECTING and is_document:
            selected.append((f"{kind}: {main}", _selector(kind, main) if main else None))
            watch.add("ignore", (_selector(kind, x) or x for x in texts(options.get("exclude"))))
            for key in options.keys() - {_MAIN_OPTION[kind], "exclude", "method"}:
                watch.note(f"{key} of the filter {kind} is not converted")
                # Without its namespaces, a path finds nothing.
                selected += [(f"{kind}: {main}", None)] * (key == "namespaces")
        elif not is_markup and (pattern := _ignored(kind, options)):
            watch.add("ignore_text", [pattern])
        elif kind not in _TO_TEXT:
            watch.note(f"the filter {kind}{f' {main!r}' if main else ''} is not converted")
        is_document &= kind in (*_SELECTING, "re.sub")
    if selected:
        source, selector = selected[0]
        for inner_source, inner in selected[1:]:
            if selector and inner and (both := _within(selector, inner)):
                source, selector = f"{source}, {inner_source}", both
            elif inner_source == source:
                selector = None
            else:
                watch.note(f"the filter {inner_source!r} is not converted: the one before it is")
        watch.narrow({source: selector})


def _selector(kind: str, text: str) -> str | None:
    if kind in _BY_ATTRIBUTE:
        quoted = text.replace("\\", "\\\\").replace('"', '\\"')
        return f'[{_BY_ATTRIBUTE[kind]}="{quoted}"]'
    return from_xpath(text) if kind == "xpath" else from_jq(text) if kind == "jq" else text.strip()


def _within(outer: str, inner: str) -> str | None:
    """
    >>> _within("main", "p, li"), _within("$.a", "$.b"), _within("main", "//p")
    (':is(p, li):is(main, main *)', '$.a.b', None)
    """
    if outer.startswith("$") and inner.startswith("$"):
        return outer + inner[1:]
    if any(each.startswith(("$", "/", "(", "xpath:")) for each in (outer, inner)):
        return None
    inside = f":is({outer})" if "," in outer else outer
    return f":is({inner}):is({outer}, {inside} *)"


def _ignored(kind: str, options: Job) -> str | None:
    """Not for re.sub, which leaves the rest of a line to be compared."""
    if kind in ("grepi", "delete_lines_containing"):
        return str(options.get("re") or literal(str(options.get("text") or "")))
    return None


def _mapping(value: object) -> Job:
    return value if isinstance(value, dict) else {}
