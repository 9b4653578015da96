"""Keep a full-text index in step with pagetide's passages, and search it. It uses SQLite's FTS5.

python examples/search_index.py index.db load results/passages.jsonl
python examples/search_index.py index.db follow --bootstrap 127.0.0.1:9092
python examples/search_index.py index.db search "refund within 14 days"
"""

import argparse
import json
import sqlite3

from pagetide import KafkaConfig, TopicSubscriber, to_json

SCHEMA = """
CREATE TABLE IF NOT EXISTS ids (row INTEGER PRIMARY KEY, id TEXT UNIQUE);
CREATE VIRTUAL TABLE IF NOT EXISTS passages USING fts5(url UNINDEXED, title, headings, text);
"""


def apply(db: sqlite3.Connection, record: dict) -> None:
    """Replace or delete one passage. A record that comes twice does no harm."""
    db.execute("INSERT OR IGNORE INTO ids (id) VALUES (?)", [record["id"]])
    (row,) = db.execute("SELECT row FROM ids WHERE id = ?", [record["id"]]).fetchone()
    db.execute("DELETE FROM passages WHERE rowid = ?", [row])
    if record.get("deleted"):
        db.execute("DELETE FROM ids WHERE row = ?", [row])
    else:
        db.execute(
            "INSERT INTO passages (rowid, url, title, headings, text) VALUES (?, ?, ?, ?, ?)",
            [row, record["url"], record["title"], " > ".join(record["headings"]), record["text"]],
        )


def load(db: sqlite3.Connection, args: argparse.Namespace) -> None:
    with db, open(args.file, "rb") as lines:
        for line in lines:
            apply(db, json.loads(line))


def follow(db: sqlite3.Connection, args: argparse.Namespace) -> None:
    kafka = KafkaConfig(args.bootstrap, args.prefix)
    with TopicSubscriber(args.group, kafka, topic="passages") as subscriber:
        # A record counts as handled when the next is asked for, so each is committed before that.
        for record in subscriber.records(args.idle):
            with db:
                apply(db, json.loads(to_json(record)))


def search(db: sqlite3.Connection, args: argparse.Namespace) -> None:
    words = " ".join('"{}"'.format(word.replace('"', '""')) for word in args.words.split())
    query = """SELECT url, headings, snippet(passages, 3, '[', ']', '...', 16)
        FROM passages(?) ORDER BY rank LIMIT 10"""
    for url, headings, snippet in db.execute(query, [words or '""']):
        print(f"{url}  {headings}\n    {' '.join(snippet.split())}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("index")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("load").add_argument("file")
    commands.add_parser("search").add_argument("words")
    following = commands.add_parser("follow")
    following.add_argument("--bootstrap", default="127.0.0.1:9092")
    following.add_argument("--prefix", default="pagetide.")
    following.add_argument("--group", default="search-index", help="a new index needs a new one")
    following.add_argument("--idle", type=float, help="stop after so many seconds of quiet")
    args = parser.parse_args()
    db = sqlite3.connect(args.index)
    db.execute("PRAGMA journal_mode = WAL")
    db.executescript(SCHEMA)
    {"load": load, "follow": follow, "search": search}[args.command](db, args)


if __name__ == "__main__":
    main()
