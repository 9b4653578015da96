"""Writing an Atom feed (RFC 4287)."""

import re
from datetime import datetime
from uuid import NAMESPACE_URL, uuid5
from xml.etree.ElementTree import Element, SubElement, tostring

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def new_feed(key: str, title: str, updated: datetime, author: str) -> Element:
    """`key` is what its id is made from."""
    feed = _headed(Element("feed", xmlns="http://www.w3.org/2005/Atom"), key, title, updated)
    add(SubElement(feed, "author"), "name", author)
    return feed


def add_entry(feed: Element, key: str, title: str, updated: datetime) -> Element:
    return _headed(SubElement(feed, "entry"), key, title, updated)


def add(parent: Element, name: str, text: str | None = None, **attributes: str) -> None:
    fit = {key: _NOT_XML.sub(" ", value) for key, value in attributes.items()}
    SubElement(parent, name, fit).text = text and _NOT_XML.sub(" ", text)


def written(feed: Element) -> bytes:
    document: bytes = tostring(feed, "utf-8", xml_declaration=True)
    return document


def _headed(element: Element, key: str, title: str, updated: datetime) -> Element:
    add(element, "id", uuid5(NAMESPACE_URL, key).urn)
    add(element, "title", title)
    add(element, "updated", updated.isoformat())
    return element
