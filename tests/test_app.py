"""Both tabs, in a real browser."""

import re
import sys
from pathlib import Path

import openpyxl
import pytest
import requests
from playwright.sync_api import expect

from amr_sarcasm import Scorer

from .helpers import AMR, ROOT, free_port, listening, wait_until, write_csv
from .stand_in_hub import Repository

expect.set_options(timeout=60_000)
WIDTHS = pytest.mark.parametrize("width", [1280, 390])


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("app")


@pytest.fixture(scope="module")
def app(scratch):
    port = free_port()
    with listening([*AMR, "app", "--port", port, "--no_browser"], port, {"TMPDIR": str(scratch)}, cwd=scratch) as url:
        yield url
    assert not list(scratch.glob("amr-app-*"))


def visit(browser, url, width=1280):
    page = browser.new_page(viewport={"width": width, "height": 900})
    page.outside = []
    page.on(
        "request", lambda request: request.url.startswith((url, "data:", "blob:")) or page.outside.append(request.url)
    )
    page.goto(url)
    return page


def check_and_picture(page, path):
    page.screenshot(path=path, full_page=True)
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    assert not page.outside


@WIDTHS
def test_trying_a_reply(browser, app, width, tmp_path):
    page = visit(browser, app, width)
    reply, verdict = page.get_by_label("Reply to judge"), page.locator("#verdict")
    expect(reply).to_have_value("")
    reply.fill("Oh wonderful, <b>thanks</b> /s")
    reply.press("Control+Enter")
    expect(verdict).to_contain_text("Probably sarcastic")
    expect(verdict.locator(".typed")).to_have_text("Oh wonderful, <b>thanks</b> /s")
    reply.press("x")
    expect(verdict).not_to_contain_text("sarcas")
    reply.fill("so " * 14_000)
    page.get_by_role("button", name="Judge it").click()
    expect(verdict).to_contain_text("up to 40,000 characters")
    page.get_by_role("button", name="after good news").click()
    expect(verdict).to_contain_text("Probably sincere")
    page.get_by_role("button", name="After bad news").click()
    expect(verdict).to_contain_text("Probably sarcastic")
    check_and_picture(page, tmp_path / "reply.png")


@WIDTHS
def test_scoring_a_file(browser, app, scratch, width, tmp_path):
    texts = ["Love waiting all day <img src=x> /s", "The parcel came on Tuesday.", "=1+1 is two", "[deleted]"]
    rows = [
        {"Shop": ["North", "South"][at % 2], "Ticket": "Where is my order?", "Answer": text}
        for at, text in enumerate(texts * 5)
    ]
    page = visit(browser, app, width)
    page.get_by_role("tab", name="Score a file").click()
    (tmp_path / "broken.xlsx").write_bytes(b"PK\x03\x04 and no more")
    page.locator("input[type=file]").set_input_files(tmp_path / "broken.xlsx")
    expect(page.get_by_role("alert").first).to_contain_text(re.compile("^broken.xlsx is truncated"))
    page.get_by_role("button", name="Clear").click()
    page.locator("input[type=file]").set_input_files(write_csv(tmp_path / "mine.csv", rows))

    def choose(label, name):
        page.get_by_label(label).click()
        page.get_by_role("option", name=name).click()
        expect(page.get_by_role("option")).to_have_count(0)  # the list fades out

    choose("Column to judge", "Answer")
    page.get_by_role("button", name="Score the file").click()
    expect(page.locator("#summary")).to_contain_text("20 rows")
    expect(page.locator("#summary table").last.locator("tr").nth(1)).to_contain_text(re.compile("<img src=x> /s.*/s"))
    choose("Group by", "Shop")
    expect(page.locator("#groups tr").nth(1)).to_contain_text("North10")
    check_and_picture(page, tmp_path / "file.png")
    with page.expect_download() as download:
        page.get_by_text("Download as Excel").click()
    download.value.save_as(tmp_path / "scored.xlsx")
    scored = list(openpyxl.load_workbook(tmp_path / "scored.xlsx").active.values)[1:5]
    assert [row[2] for row in scored] == texts
    assert [row[4] for row in scored] == pytest.approx(
        [each["probability"] for each in Scorer().predict(None, texts)], abs=1e-5
    )

    (stored,) = scratch.rglob("mine.csv")
    assert requests.get(f"{app}/gradio_api/file={stored}").status_code == 403
    page.close()
    wait_until(lambda: not list(scratch.rglob("mine*")))


@pytest.mark.parametrize(("model", "shown"), [("tester/sarcasm", "Probably sarcastic"), ("tester/absent", None)])
def test_the_spaces_entry_takes_its_model_from_the_hub(browser, hub, trained, tmp_path, model, shown):
    hub.repositories["tester/sarcasm"] = Repository(
        files={path.name: path.read_bytes() for path in Path(trained).iterdir()}
    )
    env = hub.env | {"AMR_MODEL": model, "GRADIO_SERVER_PORT": str(port := free_port()), "TMPDIR": str(tmp_path)}
    with listening([sys.executable, ROOT / "examples" / "app" / "app.py"], port, env, cwd=tmp_path) as url:
        page = visit(browser, url)
        if shown:
            page.get_by_label("Reply to judge").fill("oh great train")
            page.get_by_role("button", name="Judge it").click()
            expect(page.locator("#verdict")).to_contain_text(shown)
        else:
            expect(page.get_by_label("could not be loaded")).to_have_value(re.compile("found no folder tester/absent"))
        page.close()
