import os
import re
import subprocess
import sys

import psutil
import pytest
from playwright.sync_api import expect

from tests.support.views import read_folder


def demo(tmp_path, **env):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    env = os.environ | {"TMPDIR": str(scratch)} | env
    command = [sys.executable, "-m", "pagetide", "demo"]
    run = subprocess.run(
        command, capture_output=True, text=True, cwd=tmp_path, env=env, timeout=400
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout.count("● content") == 3
    assert re.search(r"New: \w.*\n(?:.*\n){1,2} +\+ \w.*https://news.example/story/", run.stdout)
    assert (tmp_path / "pagetide-demo" / "items.jsonl").stat().st_size
    assert "peak at the knot" in run.stdout
    assert "visitors come for what stays" in run.stdout
    assert run.stdout.rstrip().endswith("pagetide serve pagetide-demo")
    assert (
        sum(page["fetches"] > 0 for page in read_folder(tmp_path / "pagetide-demo", "pages")) == 3
    )
    assert "clicks    100% of 187" in run.stdout
    assert (tmp_path / "pagetide-demo" / "highlight.html").as_uri() in run.stdout
    assert list(scratch.iterdir()) == []
    commands = (" ".join(p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"]))
    assert not any(str(scratch) in command for command in commands)
    return run.stderr


def test_the_demo_runs_through_kafka_and_leaves_nothing_running(broker, tmp_path):
    assert "Stopped the worker and the broker" in demo(tmp_path)


def test_without_java_the_demo_says_so_in_one_line_and_runs_without_a_broker(tmp_path):
    (line,) = [
        line
        for line in demo(tmp_path, PATH=str(tmp_path), JAVA_HOME="").splitlines()
        if "Java" in line
    ]
    assert line.endswith("Running the same engine without a broker.")


@pytest.mark.browser
def test_its_page_marks_the_headlines_since_a_last_visit(tmp_path, tab):
    demo(tmp_path, PATH=str(tmp_path), JAVA_HOME="")
    tab.goto((tmp_path / "pagetide-demo" / "highlight.html").as_uri())
    expect(tab.locator("[data-pagetide]")).to_have_text(
        tab.locator("#latest li").all_inner_texts()[:4]
    )
    tab.get_by_role("link", name="0 hours ago").click()
    expect(tab.locator("[data-pagetide]")).to_have_count(0)
