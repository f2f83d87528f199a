"""The page, in Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support import installed, read_wav, tone, wav
from voicebox.models.kokoro import KOKORO
from voicebox.models.whisper import WHISPERS

HTML = '<img src=x onerror="window.hacked=1">'
FLAGS = (
    "--disable-background-networking",
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def visit(browser):
    """Whatever a test does, no script may fail, be injected or call another server."""
    pages, faults = [], []

    def visit(api, view="", **options):
        pages.append(page := browser.new_page(**options))
        own = (f"{api.http.base_url}/", "blob:")
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(f"{api.http.base_url}/#{view}")
        return page

    yield visit
    for page in pages:
        assert not page.locator("main img").count()
        page.close()
    assert not faults


def press(page, name):
    page.get_by_role("button", name=name).filter(visible=True).first.click()


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, f"Download {name}")
    return download.value.path().read_bytes()


def test_only_browsers_get_the_page(api):
    assert api.http.get("/", headers={"Accept": "text/html,*/*;q=0.8"}).text.startswith("<!doctype")
    assert api.ok("GET", "/")["message"] == "voicebox API"
    assert api.http.get("/web/..%2fcli.py").status_code == 404


@pytest.mark.frozen
def test_by_keyboard_a_preset_is_heard_with_its_words_marked_and_downloaded(start_api, visit):
    installed(KOKORO)
    page = visit(api := start_api())
    expect(page.get_by_role("combobox", name="Voice")).to_have_value("af_heart")
    for _ in range(5):
        page.keyboard.press("Tab")
    page.keyboard.type("🎉 Good morning, dear listener.")
    page.keyboard.press("Control+Enter")
    page.wait_for_function("() => document.querySelector('mark').textContent === 'listener'")
    expect(page.locator("#status")).to_have_text("Saved in History.")
    (item,) = api.ok("GET", "/history")["items"]
    assert read_wav(downloaded(page, "WAV")).seconds == item["duration"]
    assert float(page.locator("#position").get_attribute("max")) == pytest.approx(item["duration"])
    assert "Good morning, dear listener." in downloaded(page, "SRT").decode()
    ink = "c => c.getContext('2d').getImageData(0, 0, c.width, c.height / 3).data.some(n => n)"
    assert page.locator("canvas").evaluate(ink)
    with page.expect_response("**/v1/audio/speech") as preview:
        press(page, "Preview")
    assert preview.value.ok and api.ok("GET", "/history")["total"] == 1
    expect(page.get_by_role("button", name="Preview")).not_to_have_attribute(
        "aria-disabled", "true"
    )
    expect(page.get_by_role("alert")).to_be_hidden()


def test_it_plays_while_the_rest_is_made_and_can_be_cancelled(api, visit):
    profile_id, page = api.preset(name=f"{HTML} live"), visit(api)
    slow = {"options": {"fault": "hang", "fault_chunk": 1}}
    page.route(
        "**/generate/live",
        lambda route: route.continue_(post_data=route.request.post_data_json | slow),
    )
    page.get_by_role("combobox", name="Voice").select_option(profile_id)
    page.get_by_label("Text").fill("One two three four five.\n\nNever said.")
    press(page, "Speak")
    expect(page.locator("#clock")).to_have_text(re.compile("0:01 / 0:0"))
    expect(page.locator("#status")).to_contain_text("Generating")
    press(page, "Cancel")
    expect(page.locator("#status")).to_have_text("It was not finished.")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_history_shows_markup_as_text_on_a_phone(api, visit):
    text = f"{HTML} {'W' * 80} findable"
    api.finish(api.preset(name=f"{HTML} {'W' * 60}"), text, options={"word_seconds": 2})
    page = visit(api, "history", viewport={"width": 320, "height": 640}, color_scheme="dark")
    page.get_by_label("Search").fill("findable")
    expect(page.locator("#generations li")).to_have_text([re.compile(re.escape(text))])
    press(page, "Play: ")
    expect(page.locator("#words")).to_have_text(text)
    press(page, "Pause")
    page.get_by_label("Position").press("End")
    expect(page.locator("#clock")).to_have_text(re.compile(r"(\d:\d\d) / \1"))
    for view in ("Speak", "Voices", "Models", "History"):
        page.get_by_role("link", name=view).click()
        expect(page.locator(f"[data-view={view.lower()}] :is(li, option)").first).to_be_attached()
        assert page.evaluate("document.documentElement.scrollWidth") <= 320
    press(page, "Delete: ")
    expect(page.locator("#generations li")).to_have_count(0)


def test_a_dropped_file_becomes_the_text_or_is_refused_with_advice(api, visit):
    page = visit(api)

    def drop(content):
        script = """bytes => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([new Uint8Array(bytes)], "a.txt"));
            document.dispatchEvent(new DragEvent("drop", {dataTransfer}));
        }"""
        page.evaluate(script, list(content))

    for encoding in ("utf-8-sig", "utf-16"):
        drop(f"Café {encoding}".encode(encoding))
        expect(page.get_by_label("Text")).to_have_value(f"Café {encoding}")
    drop("Café".encode("windows-1252"))
    expect(page.get_by_role("alert")).to_contain_text("Save it as that")
    page.locator("#text-file").set_input_files(
        {"name": "b.md", "mimeType": "text/plain", "buffer": b"Opened"}
    )
    expect(page.get_by_label("Text")).to_have_value("Opened")


def test_cloning_needs_consent_and_a_good_sample_and_models_download(
    start_api, hub, visit, tmp_path
):
    api = start_api(HF_ENDPOINT=hub.url, VOICEBOX_MODELS_DIR=tmp_path / "models")
    page = visit(api, "voices")
    expect(page.get_by_label("Language")).to_have_value("en")
    page.get_by_label("Name").fill(HTML)
    page.get_by_label("What it says").fill("A steady tone, and then another.")
    short = {"name": "a.wav", "mimeType": "audio/wav", "buffer": wav(tone(1))}
    page.get_by_label("Or choose a recording").set_input_files(short)
    press(page, "Create voice")
    expect(page.get_by_role("checkbox")).to_be_focused()
    page.get_by_role("checkbox").check()
    press(page, "Create voice")
    expect(page.get_by_role("alert")).to_contain_text("it must be 2 to 30 s")
    assert api.ok("GET", "/profiles") == []
    press(page, "Record")
    press(page, "Stop (4 s)")
    press(page, "Create voice")
    expect(page.locator("#profiles li")).to_contain_text([HTML])
    assert api.ok("GET", "/profiles")[0]["sample_count"] == 1

    page.get_by_role("link", name="Models").click()
    expect(page.locator("#device-reason")).to_contain_text(
        api.ok("GET", "/health")["device_reason"]
    )
    row, model = page.get_by_role("listitem").filter(has_text="Whisper Tiny"), WHISPERS["tiny"]
    press(page, "Download: Whisper Tiny")
    expect(row).to_contain_text("404")
    for name in model.files:
        hub.offer(model, name, bytes(2**21))
    hub.flowing.clear()
    press(page, "Download: Whisper Tiny")
    expect(row).to_contain_text("1 MB of 10 MB")
    hub.flowing.set()
    expect(row.get_by_role("button")).to_have_text("Delete")


def test_it_asks_for_the_key_and_says_when_the_server_is_gone(start_api, visit):
    page = visit(api := start_api(VOICEBOX_API_KEY="sésame"))
    for key in ("wrong", "sésame"):
        page.get_by_label("API key", exact=True).fill(key)
        page.keyboard.press("Enter")
        expect(page.locator("#key-hint")).to_contain_text("not accepted")
    expect(page.get_by_role("combobox", name="Voice")).to_have_value("af_heart")
    api.server.stop()
    page.get_by_role("link", name="History").click()
    expect(page.get_by_role("alert")).to_contain_text("Check that it is running")
