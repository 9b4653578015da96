"""`pagetide forget`"""

import time

import click

from pagetide.archive.folder import ArchiveFolder
from pagetide.cli.options.archive import archive_option
from pagetide.cli.options.common import option
from pagetide.cli.options.kafka import kafka_options
from pagetide.cli.options.stores import pictures_option
from pagetide.kafka.client.producer import Producer
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.reading import TopicReader, require_topics
from pagetide.kafka.topics import FETCHES
from pagetide.model.codec import checked
from pagetide.model.errors import BadInput
from pagetide.model.events import Forget
from pagetide.pictures.store import PictureProblem, Pictures


@click.command()
@click.argument("urls", nargs=-1, metavar="[URL]...")
# No variable: one left in the environment would change what is erased.
@click.option("--visitor", help="Erase only this visitor: from the pages named, or from all.")
@option("--hash-key", help="The key that the producer hashed visitor ids with, if it did.")
@pictures_option("Erase the screenshots here too, with no fetcher running")
@archive_option("Erase the pages' responses in this archive too.")
@kafka_options
def command(
    urls: tuple[str, ...],
    visitor: str | None,
    hash_key: str | None,
    pictures: Pictures | None,
    archive: ArchiveFolder | None,
    kafka: KafkaConfig,
) -> None:
    """Erase all that the workers keep of a page, or of one visitor.

    The order is queued with the fetches, and takes effect when a worker reaches it.
    """
    if not urls and visitor is None:
        raise click.UsageError("name the pages to forget, or a --visitor")
    require_topics(kafka, [FETCHES])
    try:
        # All are checked before any is sent.
        orders = {checked(Forget(url, visitor)) for url in urls or _known_pages(kafka)}
    except BadInput as error:
        raise click.ClickException(error.message) from None
    with Producer(kafka, hash_key=hash_key) as producer:
        for order in orders:
            producer.send(order)
    pages = f"{len(orders):,} page{'s' * (len(orders) != 1)}"
    what = pages if visitor is None else f"the visitor on {pages}"
    click.echo(f"Told the workers to forget {what}.", err=True)
    try:
        for order in orders:
            if archive and visitor is None:
                archive.erase(order.url)
            if pictures and visitor is None:
                pictures.erase(order.url, time.time())
    except PictureProblem as problem:
        raise click.ClickException(str(problem)) from None
    except OSError as error:
        raise click.ClickException(f"can't erase {error.filename}: {error.strerror}") from None


def _known_pages(kafka: KafkaConfig) -> list[str]:
    with TopicReader(kafka, ["pages"]) as reader:
        alive = {message.url: message.value is not None for message in reader.to_end()}
    return [url for url, known in alive.items() if known]
