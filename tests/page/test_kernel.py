"""The compiled kernel against its twins in Python."""

import os
import shutil
from random import Random

import psutil
import pytest

from pagetide import BadInput
from pagetide.devtools.simulation.site import simulate
from pagetide.page import kernel
from pagetide.page.readers.html import cut, document
from pagetide.page.snapshot import BLOCK_TAGS
from pagetide.page.text import UNSPACED
from tests.support import fuzz_kernel
from tests.support.fuzz_kernel import check_twins, read
from tests.support.markup import random_page

pytestmark = pytest.mark.usefixtures("compiled_kernel")


def test_any_markup_reads_the_same():
    rng = Random(1)
    for n in range(600):
        check_twins(random_page(rng), 1 + n % 3)


def test_each_tag_and_each_odd_character_reads_the_same():
    for tag in {*BLOCK_TAGS, *cut.IMAGE_TAGS, *cut.VOID_TAGS, *cut._FORMATS, "a", "label"}:
        check_twins(f"<table><td>a<{tag} src=p href=q>b</{tag}>c<svg><{tag}>d</{tag}>e")
    edges = [chr(ord(edge) + n) for edge in UNSPACED.replace("-", "") for n in (-1, 0, 1)]
    odd = [c for c in map(chr, range(1, 0x10000)) if c.isspace() or "\u2000" <= c <= "\u2070"]
    check_twins("".join(f"<p><b>a{c}b</b><p>{c}" for c in (*edges, *odd, *"\xad\ufeff\x7f")))


def test_simulated_pages_read_the_same():
    for event in simulate(days=1).events():
        if getattr(event, "body", None):
            check_twins(event.body)


def test_more_names_than_the_kernels_tables_hold_are_all_kept():
    page = read("".join(f"<x-{n} role=r{n}>a</x-{n}>" for n in [*range(5000)] * 2))[1]
    assert page.tags[2:] == [f"x-{n}" for n in range(5000)] * 2
    assert page.labels[2:] == [f"@r{n}" for n in range(5000)] * 2


@pytest.mark.parametrize(
    ("html", "texts"),
    [
        ("<xmp><b>a &amp; b</xmp>", ["<b>a &amp; b"]),
        ("<svg><source>a</source><text>b</text></svg><p>c", ["a", "b", "c"]),
        ("<p>a<input type=submit value=Go>b", ["a Go b"]),
        ("<p>a<!-- <p> -->b<?c>", ["ab"]),
    ],
)
def test_what_the_parser_writes_irregularly_is_read_rightly(html, texts):
    assert read(html)[1].texts == texts


@pytest.mark.parametrize("inner", ["<b>x</b>y", "<img src=a>"])
def test_both_refuse_traits_past_the_limit(monkeypatch, inner):
    monkeypatch.setattr(cut, "MAX_READ_CHARACTERS", 1000)
    for compiled in (kernel.compiled, None):
        monkeypatch.setattr(kernel, "compiled", compiled)
        with pytest.raises(BadInput, match="characters when read"):
            read(f"<a href=/{'a' * 100}>{inner * 20}")


def test_an_element_that_the_parser_copies_often_does_not_make_the_markup_huge():
    html = f"<p><b title={'a' * 100_000}>{'<p>x' * 3000}"
    assert len(document._markup(document.parse(html, None).find("body"))) < 20 * len(html)


def test_it_keeps_no_memory_also_when_it_gives_up():
    markup = '<p class="a">Café <a href="/手"><b>x</b><img src="a"></a></p>'.encode() * 300

    def resident(times):
        for _ in range(times):
            assert kernel.compiled.cut(markup, True, True, 10**6)
            assert kernel.compiled.cut(markup, True, True, 3000) is None
            assert kernel.compiled.gate(markup)
            assert kernel.compiled.gate(markup + b"<!--") is None
            assert kernel.compiled.word_ids(markup + b"\n")
        return psutil.Process(os.getpid()).memory_info().rss

    assert -resident(100) + resident(3000) < 4_000_000


def test_the_sanitizers_find_no_fault():
    result = fuzz_kernel.run(150)
    assert result.returncode == 0, result.stderr[-3000:]
    assert "150 rounds" in result.stdout


def test_the_sanitizers_find_a_read_past_the_end(tmp_path):
    sources = shutil.copytree(fuzz_kernel.SOURCES, tmp_path / "native")
    header = sources / "bytes.h"
    header.write_text(header.read_text().replace(">= strlen(text) &&", "> 0 &&"))
    assert "heap-buffer-overflow" in fuzz_kernel.run(150, sources=sources).stderr
