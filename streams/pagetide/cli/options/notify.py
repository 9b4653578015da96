"""The options of `notify` and `watch` that say where alerts go."""

from pathlib import Path
from urllib.parse import urlsplit

import click

from pagetide.cli.options.common import option, option_group
from pagetide.cli.progress import printable
from pagetide.delivery.courier import send
from pagetide.delivery.receivers import Receiver, Undelivered, Webhook, services
from pagetide.delivery.routes import Route, read_routes
from pagetide.services.notify_part import NotifyPlan


def _plan(
    webhook: tuple[str, ...],
    webhook_secret: str | None,
    notify: tuple[str, ...],
    routes: Path | None,
    dashboard_url: str | None,
) -> NotifyPlan:
    if dashboard_url and urlsplit(dashboard_url).scheme not in ("http", "https"):
        raise ValueError("--dashboard-url must be an http or https URL")
    receivers: list[Receiver] = [Webhook(url, webhook_secret) for url in webhook]
    try:
        receivers += (each for url in notify for each in services(url))
    except ValueError as error:
        raise ValueError(f"--notify: {error}") from None
    try:
        of_file = read_routes(routes) if routes else []
    except ValueError as error:
        raise ValueError(printable(str(error))) from None
    dashboard = f"{dashboard_url.rstrip('/')}/" if dashboard_url else None
    return NotifyPlan([Route(receiver) for receiver in receivers], of_file, routes, dashboard)


notify_options = option_group(
    "notify_plan",
    _plan,
    {
        "--webhook": {"multiple": True, "metavar": "URL", "help": "Post each alert's JSON here."},
        "--webhook-secret": {"help": "Sign those posts with it. Prefer the variable."},
        "--notify": {
            "multiple": True,
            "metavar": "URL",
            "help": "Send messages for people to an Apprise URL: mailto://, slack://, ntfy://...",
        },
        "--routes": {
            "type": click.Path(exists=True, dir_okay=False, path_type=Path),
            "help": "A TOML file that says which alerts go where.",
        },
        "--dashboard-url": {"metavar": "URL", "help": "Where messages link to."},
    },
)
test_option = option(
    "--test", is_flag=True, envvar=None, help="Send a sample alert to each receiver, and end."
)


def require_routes(plan: NotifyPlan) -> None:
    if not plan.routes:
        raise click.UsageError("give --webhook, --notify, or --routes with at least one route")


def send_samples(plan: NotifyPlan) -> None:
    from pagetide.delivery.sample import sample

    require_routes(plan)
    entry, failed = sample(), 0
    for route in {route.receiver.key: route for route in plan.routes}.values():
        receiver = route.receiver
        try:
            send(route, [entry], plan.dashboard)
            click.echo(printable(f"Sent a sample to {receiver.name}"), err=True)
        except Undelivered as failure:
            click.echo(printable(f"Could not send to {receiver.name}: {failure}"), err=True)
            failed += 1
    if failed:
        raise SystemExit(1)
