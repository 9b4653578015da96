"""PDF, as its paragraphs in reading order."""

from pagetide.page.readers.builder import Builder
from pagetide.page.readers.pdf_paragraphs import paragraphs
from pagetide.page.readers.plain import read_bytes
from pagetide.page.readers.reader import Reader
from pagetide.page.snapshot import BODY, Snapshot
from pagetide.page.traits import picture
from pagetide.pdfium.process import Unreadable, extract


class PdfReader(Reader):
    def read(self) -> Snapshot:
        source = self.source
        try:
            pages = extract(source.raw)
        except Unreadable as why:
            return read_bytes(source.digest, str(why))
        if not any(page.lines for page in pages):
            return read_bytes(source.digest, "the PDF is scanned, or has no text")
        builder = Builder("pdf")
        for number, page in enumerate(pages, 1):
            node = builder.node(BODY, "page", str(number))
            for text in paragraphs(page.lines):
                builder.block(builder.node(node, "p"), text)
            if page.pictures:
                builder.block(builder.node(node, "img"), "", picture(f"scan:{page.pictures}"))
        return builder.finish()
