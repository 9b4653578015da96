"""The files in pdfs/ are one document as three producers wrote it, and one with a password."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagetide import compare
from pagetide.page.body import Body
from pagetide.pdfium import process
from tests.support.pages import Watch, told_of
from tests.support.pdfs import pdf

PDFS = Path(__file__).with_name("pdfs")
PARAGRAPHS = [
    "Harbour fees",
    "A berth may be taken for one night or for the whole season, and the harbour master decides "
    "which berth each boat is given when it arrives. The fee for one night is 24 euros, which "
    "includes water, electricity and the use of the showers in the café building.",
    "Length Night Season",
    "Small 12 400",
    "Large 36 900",
    "Boats that stay longer than a week must show proof of insurance at the office, and must leave "
    "a key and a telephone number there.",
    "Dinghies may be kept on the slipway free of charge, provided that they carry the name of the "
    "boat that they belong to.",
    "Fees are paid on arrival.",
]


def texts(body):
    return Body(body, "application/pdf").snapshot.texts


@pytest.mark.parametrize("producer", ["chromium", "libreoffice", "reportlab"])
def test_paragraphs_rows_and_columns_come_in_reading_order(producer):
    assert texts((PDFS / f"{producer}.pdf").read_bytes()) == PARAGRAPHS


def fees(euros, stamp=""):
    return pdf([(72, 760, "Fees")], [(72, 760, f"One night costs {euros} euros.")], stamp=stamp)


@pytest.mark.parametrize("served_as", ["application/pdf", "application/octet-stream", "text/html"])
def test_a_file_made_anew_is_quiet_and_a_new_fee_gives_its_sentence(served_as):
    assert told_of(fees(24), fees(24, "made anew"), fees(26), content_type=served_as) == [
        "“One night costs 24 euros.” → “One night costs 26 euros.”"
    ]


def test_the_path_is_the_page():
    assert compare(fees(24), fees(26)).elements[0].path == "page 2"


@settings(max_examples=8)
@given(st.permutations(range(6)))
def test_the_order_of_drawing_does_not_change_the_text(order):
    lines = [(72, 760 - 40 * n, f"Paragraph number {n}.") for n in order]
    assert texts(pdf(lines)) == [f"Paragraph number {n}." for n in range(6)]


def scan(shade):
    return b"100 0 0 100 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID %c EI" % shade


def test_a_scanned_page_among_text_is_compared_as_a_picture():
    first, second = (pdf([(72, 760, "Annex")], scan(shade)) for shade in (1, 200))
    assert [(e.path, e.aspect) for e in compare(first, second).elements] == [("page 2", "image")]


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ((PDFS / "encrypted.pdf").read_bytes(), "encrypted"),
        (pdf(scan(1)), "scanned"),
        (b"%PDF-1.4\nnothing more\n%%EOF", "damaged"),
        (pdf(*[[(72, 760, "Page")]] * 1001), "over 1,000 pages"),
        (pdf(b"BT /F 1 Tf (a) Tj ET " * 3_000_000, compress=True), "limits on time and memory"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_pdf_that_can_not_be_read_is_compared_as_bytes_and_says_why(body, why, monkeypatch):
    monkeypatch.setattr(process, "MAX_PDF_CPU_S", 2)
    watch = Watch()
    for version in (fees(24), body):
        watch.send(version, content_type="application/pdf")
    (alert,) = watch.alerts
    assert (alert.summary, why in alert.reason) == ("The file changed", True)


def test_a_file_that_breaks_off_is_no_baseline():
    whole, watch = fees(24), Watch()
    for body in (whole, whole[: len(whole) // 2], whole):
        watch.send(body, content_type="application/pdf")
    assert [alert.type for alert in watch.alerts] == ["failing", "recovered"]


def test_an_error_page_in_place_of_a_pdf_is_a_failure():
    watch = Watch()
    bodies = fees(24), b"<h1>Ei saatavilla</h1>", fees(24)
    kinds = [watch.send(body, content_type="application/pdf").kind for body in bodies]
    assert kinds == ["new", "failed", "unchanged"]
