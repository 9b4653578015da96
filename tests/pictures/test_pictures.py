"""Which screenshots an alert gets, and how long they are kept."""

import asyncio
import time
from contextlib import suppress
from datetime import timedelta
from io import BytesIO

import pytest
from PIL import Image

from pagetide import Engine, Fetch
from pagetide.delivery.attachments import pictures_of
from pagetide.model.records import Alert
from pagetide.pictures.boxes import BOX_ATTRIBUTE, without_boxes
from pagetide.pictures.changes import sides_of
from pagetide.pictures.marking import marked_picture
from pagetide.pictures.store import PictureProblem, Pictures, Screenshot
from pagetide.services.picture_upkeep import PictureUpkeep
from tests.support.views import START

URL = "https://example.org/#/jobs"
JOBS = [f"{job} wanted for the ferry, from May" for job in ("Cook", "Mate", "Pilot", "Steward")]


@pytest.fixture
def pictures(tmp_path):
    return Pictures(tmp_path / "pictures")


def screenshot(lines, step=100, around="ul"):
    """Each line is `step` pixels under the one before."""
    items = (f'<li {BOX_ATTRIBUTE}="0 {step * n} 300 20">{line}' for n, line in enumerate(lines))
    Image.new("RGB", (400, 500), "white").save(file := BytesIO(), "JPEG")
    return Screenshot(file.getvalue(), f"<h1>Jobs</h1><{around}>{''.join(items)}".encode())


def last_alert(pictures, *shots, unkept=()):
    """Of a page that shows these an hour apart."""
    engine, records = Engine(), []
    for hour, shot in enumerate(shots):
        at = START + timedelta(hours=hour)
        if hour not in unkept:
            pictures.put(URL, at.timestamp(), shot)
        records += engine.process(Fetch(URL, at, without_boxes(shot.markup), rendered=True))
    return [each for each in records if isinstance(each, Alert) and each.type == "content"][-1]


def tops(pictures, alert):
    return [sorted(box.y for box in side.boxes if box) for side in sides_of(pictures, alert)]


def test_what_went_is_marked_before_and_what_came_after(pictures):
    alert = last_alert(pictures, screenshot(JOBS), screenshot([*JOBS[1:], "A new kind of work"]))
    assert tops(pictures, alert) == [[0], [300]]
    sizes = [
        Image.open(BytesIO(marked_picture(pictures, alert, s))).width for s in ("both", "after")
    ]
    assert sizes == [816, 400]


def test_an_element_that_has_moved_down_is_found_by_its_text(pictures):
    edited = ["A new kind of work", JOBS[0], JOBS[1].replace("May", "June"), *JOBS[2:]]
    assert tops(pictures, last_alert(pictures, screenshot(JOBS), screenshot(edited))) == [
        [100],
        [0, 200],
    ]


def test_an_error_page_in_between_is_passed_over(pictures):
    error = screenshot([])._replace(markup=b"<h1>Access denied</h1>")
    alert = last_alert(pictures, screenshot(JOBS[:3]), error, screenshot(JOBS))
    assert sides_of(pictures, alert)[0].at == START.timestamp()


def test_a_change_that_no_screenshot_shows_has_no_picture(pictures, tmp_path):
    shots = [screenshot(JOBS[:n]) for n in (2, 3, 4)]
    assert marked_picture(pictures, last_alert(pictures, *shots, unkept=[2])) is None
    pictures, far = Pictures(tmp_path / "far"), [screenshot(JOBS[:n], 900) for n in (3, 4)]
    assert marked_picture(pictures, last_alert(pictures, *far)) is None


def test_a_mail_goes_without_a_picture_that_is_damaged(pictures, tmp_path, caplog):
    alert = last_alert(pictures, screenshot(JOBS[:3]), screenshot(JOBS))
    assert pictures_of([alert], pictures)[alert.id].name == "example.org-jobs-20260105-010000-1.jpg"
    for file in tmp_path.rglob("*.gz"):
        file.write_bytes(b"damaged")
    assert pictures_of([alert], pictures) == {}
    assert "A mail goes without its pictures" in caplog.text


def test_they_expire_as_versions_do_and_go_with_a_forgotten_page(pictures, tmp_path):
    async def keep_up():
        upkeep = PictureUpkeep(pictures, keep_s=150)
        upkeep.forget("https://example.org/gone", now - 50)
        task = asyncio.create_task(upkeep.run())
        while len(pictures.times(URL)) > 2:
            await asyncio.sleep(0.01)
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task

    now = round(time.time())
    for url, ages in {URL: (300, 200, 100), "https://example.org/gone": (100, 10)}.items():
        for age in ages:
            pictures.put(url, now - age, screenshot(JOBS))
    (other := tmp_path / "pictures" / "holiday.jpg").write_bytes(b"")
    asyncio.run(asyncio.wait_for(keep_up(), 60))
    assert pictures.times(URL) == [now - 200, now - 100]
    assert pictures.times("https://example.org/gone") == [now - 10]
    assert (other.exists(), len([*tmp_path.rglob("*.gz")])) == (True, 3)


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").write_text("")
    with pytest.raises(
        PictureProblem, match=r"can't use the pictures in .*file/x: Not a directory"
    ):
        Pictures(tmp_path / "file" / "x").put(URL, 0, screenshot(JOBS))
