"""The two-version measures, against the plainest way to work each one out."""

from array import array
from itertools import pairwise
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Indel

from pagetide import compare
from pagetide.change.measures import script
from pagetide.change.measures.script import Hunk, shortest_script


def page(paragraphs):
    return "<body>" + "".join(f"<p>{' '.join(words)}</p>" for words in paragraphs)


def longest_common(a, b):
    row = [0] * (len(b) + 1)
    for x in a:
        above, row = row, [0]
        for j, y in enumerate(b):
            row.append(above[j] + 1 if x == y else max(above[j + 1], row[j]))
    return row[-1]


PARAGRAPH = st.lists(st.sampled_from(["a", "A", "b", "c", "dd", "ee", "f"]), min_size=1, max_size=7)


@st.composite
def versions(draw):
    pool = draw(st.lists(PARAGRAPH, min_size=1, max_size=10))
    version = st.lists(st.sampled_from(pool) | PARAGRAPH, max_size=10)
    return draw(version), draw(version)


@settings(max_examples=400)
@given(versions())
def test_distance_and_dice(pair):
    old, new = ([word.upper() for words in side for word in words] for side in pair)
    result, common = compare(*map(page, pair)), longest_common(old, new)
    words, total = result.words, len(old) + len(new)
    assert (words.old, words.new) == (len(old), len(new))
    assert (words.removed, words.added) == (len(old) - common, len(new) - common)
    assert result.distance == pytest.approx((total - 2 * common) / (total or 1), abs=1e-6)
    assert result.touched["1"] == result.distance
    sizes = len(set(old)) + len(set(new))
    assert result.dice == pytest.approx(
        2 * len(set(old) & set(new)) / sizes if sizes else 1, abs=1e-6
    )
    assert not result.approximate


@given(st.lists(st.integers(1, 60), min_size=1, max_size=6), st.data())
def test_clusteredness_and_words_touched(lengths, data):
    """With no word used twice, there is only one shortest script."""
    m = sum(lengths)
    deleted = data.draw(st.sets(st.integers(0, m - 1), max_size=8))
    inserted = data.draw(st.sets(st.integers(0, m), max_size=4))
    edges = [sum(lengths[:n]) for n in range(len(lengths) + 1)]
    old = [[f"w{i}" for i in range(a, b)] for a, b in pairwise(edges)]
    new = [
        [
            word
            for i in range(a, b)
            for word in [f"n{i}"] * (i in inserted) + [f"w{i}"] * (i not in deleted)
        ]
        for a, b in pairwise(edges)
    ] + [[f"n{m}"] * (m in inserted)]
    result = compare(page(old), page(new))

    alone = {max(i - 1, 0) for i in inserted if i not in deleted and i - 1 not in deleted}
    for name, starts in (("32", range(0, m, 32)), ("p", edges[:-1])):
        affected = {max(start for start in starts if start <= i) for i in deleted | alone}
        assert result.clusteredness[name] == pytest.approx(
            1 - len(affected) / len(starts), abs=1e-6
        )
    total = 2 * m - len(deleted) + len(inserted)
    for size, touched in result.touched.items():
        shifted = 0
        for i in set(range(m)) - deleted:
            start = i - i % int(size)
            shifted += any(start <= d < i for d in deleted) or any(start < n <= i for n in inserted)
        assert touched == pytest.approx((len(deleted) + len(inserted) + shifted) / total, abs=1e-6)


def test_the_papers_example_of_ten_words_together_or_apart():
    words = [f"w{n}" for n in range(640)]
    together = [f"n{n}" for n in range(10)] + words
    apart = [w for n, word in enumerate(words) for w in [word, f"n{n}"][: 1 + (n % 64 == 5)]]
    first, second = compare(page([words]), page([together])), compare(page([words]), page([apart]))
    assert first.distance == second.distance == pytest.approx(10 / 1290, abs=1e-6)
    assert (first.clusteredness["32"], second.clusteredness["32"]) == (0.95, 0.5)
    # With a single <p> there is one block, and any change is in it.
    assert first.clusteredness["p"] == 0


def test_no_word_in_common_is_distance_one():
    assert compare("<p>a b c", "<p>d e").distance == 1


@pytest.mark.parametrize("seed", range(12))
def test_a_long_repetitive_list_with_moves_stays_exact(seed):
    random = Random(seed)
    rows = [
        [f"item{random.randrange(900)}", "in", "stock", f"${random.randrange(40)}"]
        for _ in range(3000)
    ]
    edited = list(rows)
    for _ in range(25):
        at, size = random.randrange(len(edited)), random.randrange(1, 30)
        moved, edited[at : at + size] = (
            edited[at : at + size],
            [["new", "in", "stock"]] * random.randrange(3),
        )
        to = min(len(edited), at + random.randrange(60))
        edited[to:to] = moved * random.randrange(2)
    result = compare(page(rows), page(edited))
    old, new = ([word for row in side for word in row] for side in (rows, edited))
    assert not result.approximate
    assert result.words.added + result.words.removed == Indel.distance(old, new)


@pytest.mark.parametrize(("most_banded", "exact"), [(10**9, True), (10**4, False)])
def test_past_the_cost_limit_a_script_is_an_upper_bound_and_says_so(
    monkeypatch, most_banded, exact
):
    monkeypatch.setattr(script, "MOST_PAIRS", 5 * 10**6)
    monkeypatch.setattr(script, "MOST_BANDED", most_banded)
    old = array("I", range(9000))
    new = array("I", [9999, *old[1:20], *old[120:-1], 9998])
    found = shortest_script(old, new, [Hunk(0, len(old), 0, len(new))])
    assert found.exact == exact
    assert (sum(hunk.cost for hunk in found.hunks) == Indel.distance(old, new)) == exact
    for hunk in reversed(found.hunks):
        old[hunk.start : hunk.stop] = new[hunk.new_start : hunk.new_stop]
    assert old == new


@pytest.mark.parametrize("kinds", [2, 50, 10**6])
def test_a_long_distance_is_taken_another_way_to_the_same_end(monkeypatch, kinds):
    monkeypatch.setattr(script, "MOST_PAIRS", 1000)
    monkeypatch.setattr(script, "MOST_BANDED", 60_000)
    monkeypatch.setattr(script, "_ROUGH_PIECE", 16)
    for edits in (5, 40, 300):
        rng = Random(edits)
        old = array("I", rng.choices(range(kinds), k=300))
        new = array("I", old)
        for at in rng.sample(range(300), edits):
            new[at] = rng.randrange(kinds)
        scripts = []
        for least in (10**9, 0):
            monkeypatch.setattr(script, "_LONG_BANDED", least)
            scripts.append(shortest_script(old, new, [Hunk(0, 300, 0, 300)]))
        assert scripts[0] == scripts[1]


def test_a_long_text_is_cut_around_each_edit():
    words = [f"word{n}" for n in range(900)]
    edited = [*words[:300], "FIRST", *words[301:700], "SECOND", *words[701:]]
    (element,) = compare(page([words]), page([edited])).elements
    assert element.cut
    assert len(element.after) <= 600
    assert "word299 FIRST word301" in element.after
    assert "word699 SECOND word701" in element.after
    assert "word700" in element.before


def test_a_long_list_of_elements_is_capped_and_says_so():
    result = compare(*(page([[f"row{n}", word] for n in range(250)]) for word in ("old", "new")))
    assert (len(result.elements), result.elements_omitted) == (200, 50)
