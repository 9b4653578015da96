"""The manual's links, and the files that it names."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", ROOT / "schemas" / "README.md", *MANUAL]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def broken_links(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchors(target).count(anchor) != 1):
            broken.append(link)
    return broken


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_each_link_leads_to_a_file_and_to_one_heading(page):
    assert broken_links(page) == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    (page := tmp_path / "a.md").write_text("# A page's end\n[a](#a-pages-end) [b](#b) [c](c.md)")
    assert broken_links(page) == ["#b", "c.md"]


def test_the_readme_lists_each_page_once():
    table = prose(ROOT / "README.md").partition("## Manual")[2].partition("\n## ")[0]
    assert sorted(re.findall(r"\(docs/(.+?)\)", table)) == [page.name for page in MANUAL]


def test_the_files_that_the_architecture_names_exist():
    paths = re.findall(r"`(\w+/[\w/.]*)`", prose(ROOT / "docs" / "architecture.md"))
    missing = [
        p for p in paths if not any((at / p).exists() for at in (ROOT, ROOT / "streams/pagetide"))
    ]
    assert (len(paths) > 30, missing) == (True, [])


def test_the_pages_that_the_code_names_exist():
    texts = (file.read_text("utf-8") for file in ROOT.glob("streams/**/*.py"))
    named = {name for text in texts for name in re.findall(r"docs/([\w-]+\.md)", text)}
    assert set() < named <= {page.name for page in MANUAL}
