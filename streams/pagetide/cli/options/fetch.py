"""The options of `fetch` and `watch` that say what is fetched, and how."""

from pathlib import Path

import click

from pagetide.cli.options.archive import ARCHIVE, archiver_of
from pagetide.cli.options.common import Command, duration, option_group
from pagetide.cli.progress import printable
from pagetide.fetching.browser.options import BrowserOptions, checked_browser, has_playwright
from pagetide.fetching.fetcher import FetchOptions
from pagetide.fetching.hosts import host_pattern
from pagetide.fetching.http import USER_AGENT
from pagetide.fetching.sites import Render, SiteOptions, Sites, checked_proxy
from pagetide.fetching.watches.lists import read_list
from pagetide.model.limits import MIB
from pagetide.services.fetch_part import FetchPlan

_OPTIONS, _SITE, _BROWSER = FetchOptions(), SiteOptions(), BrowserOptions()


def _plan(
    every: float,
    allow: tuple[str, ...],
    max_discovered: int,
    concurrency: int,
    delay: float,
    timeout: float,
    proxy: str | None,
    sites: Path | None,
    user_agent: str,
    render: Render,
    browser: str | None,
    no_browser_sandbox: bool,
    browser_pages: int,
    browser_memory: int,
    archive: Path | None,
) -> FetchPlan:
    given = click.get_current_context().params
    if not (every > 0 and timeout > 0):
        raise ValueError("--every and --timeout must be above 0")
    if not (user_agent.isascii() and user_agent.isprintable()):
        raise ValueError("--user-agent must be printable ASCII")
    try:
        site = SiteOptions(delay, timeout, proxy and checked_proxy(proxy), render=render)
    except ValueError as error:
        raise ValueError(f"--proxy {error}") from None
    try:
        if browser and not has_playwright():
            raise ValueError("needs pagetide's extra [browser]")
        where = checked_browser(browser) if browser else None
    except ValueError as error:
        raise ValueError(printable(f"--browser {error}")) from None
    browsing = BrowserOptions(where, not no_browser_sandbox, browser_pages, browser_memory * MIB)
    try:
        hosts = tuple(host_pattern(each) for text in allow for each in text.split(","))
        options = FetchOptions(every, hosts, max_discovered, concurrency, given["recrawl_budget"])
        listing = read_list(given["pages"])
        plan = FetchPlan(given["pages"], listing, options, Sites(site, sites), user_agent, browsing)
    except ValueError as error:
        raise ValueError(printable(str(error))) from None
    return plan._replace(archiver=archiver_of(archive) if archive else None)


_options = option_group(
    "fetch_plan",
    _plan,
    {
        "--every": duration(_OPTIONS.every_s, "The longest time between two fetches of a page."),
        "--allow": {
            "multiple": True,
            "metavar": "HOST",
            "help": "A further host for redirects, sitemaps and visits to lead to: example.org, "
            "*.example.org or *.",
        },
        "--max-discovered": {
            "type": click.IntRange(0),
            "default": _OPTIONS.max_discovered,
            "help": "The most pages to take from sitemaps and visits. 0 takes none.",
        },
        "--concurrency": {
            "type": click.IntRange(1, 1000),
            "default": _OPTIONS.concurrency,
            "help": "Requests at a time, each to another host.",
        },
        "--delay": duration(_SITE.delay_s, "The rest between two requests to a host."),
        "--timeout": duration(_SITE.timeout_s, "The longest that a request may take."),
        "--proxy": {"metavar": "URL", "help": "For all sites.  [default: https_proxy, http_proxy]"},
        "--sites": {
            "type": click.Path(exists=True, dir_okay=False, path_type=Path),
            "help": "A TOML file with headers, a login, a proxy or a delay for each site.",
        },
        "--user-agent": {"default": USER_AGENT, "help": "Add how to reach you."},
        "--archive": ARCHIVE | {"help": "Keep each changed response here, as WARC."},
        "--render": {
            "type": click.Choice(["auto", "always", "never"]),
            "default": _SITE.render,
            "help": "Which pages a browser draws. auto: those that are served with no content.",
        },
        "--browser": {
            "metavar": "PATH|URL",
            "help": "An executable, or a remote one's address.  [default: Playwright's or the "
            "system's Chromium]",
        },
        "--no-browser-sandbox": {
            "is_flag": True,
            "help": "Run the browser without its sandbox, as root or in a container.",
        },
        "--browser-pages": {
            "type": click.IntRange(1, 100),
            "default": _BROWSER.pages,
            "help": "Pages that are open in the browser at a time.",
        },
        "--browser-memory": {
            "type": click.IntRange(256),
            "default": _BROWSER.memory // MIB,
            "metavar": "MIB",
            "help": "The most memory that a page may take.",
        },
    },
)


def fetch_options(command: Command) -> Command:
    """Give a command its argument `fetch_plan`. It must have the option --recrawl-budget."""
    pages = click.argument("pages", nargs=-1, metavar="FILE|URL...")
    return pages(_options(command))
