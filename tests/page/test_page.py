"""The page of `gridrace serve`, in a real browser. Screenshots go to target/screenshots."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
GRIDRACE = os.environ.get("GRIDRACE", str(ROOT / "target/debug/gridrace"))
NAME = "<img src=x onerror=alert(1)>"
MATCH = f"""kind = "match"
game = {{ name = "nogo", size = 5 }}
players = [{{ name = "{NAME}", playouts = 400 }}, {{ name = "weak", playouts = 20 }}]
"""
RACE = """kind = "rbgp"
game.size = 5
agent.playouts = 10
rbgp = { lambda = 8, max_games = 3000, validation_games = 100 }
"""
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


class Desk:
    def __init__(self, directory, page, width):
        self.directory, self.page, self.width, self.processes = directory, page, width, []
        (directory / "runs").mkdir()
        self.server = self.start("serve", "--port", "0")
        self.address = self.server.stdout.readline().strip()

    def start(self, *arguments, job=""):
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            [GRIDRACE, *arguments], cwd=self.directory, stdin=pipe, stdout=pipe, text=True
        )
        process.stdin.write(job)
        process.stdin.close()
        self.processes.append(process)
        return process

    def do(self, *arguments, job=""):
        assert self.start(*arguments, job=job).wait(120) == 0

    def click(self, role, name):
        self.page.get_by_role(role, name=name, exact=True).first.click()

    def shows(self, text):
        expect(self.page.locator("body")).to_contain_text(text)

    def photograph(self, name):
        assert self.page.evaluate("document.documentElement.scrollWidth") <= self.width
        self.page.screenshot(path=ROOT / f"target/screenshots/{name}-{self.width}.png", full_page=True)


@pytest.fixture(params=[1280, 375])
def desk(request, browser, tmp_path):
    page = browser.new_page(viewport={"width": request.param, "height": 800})
    page.set_default_timeout(60_000)
    desk, faults = Desk(tmp_path, page, request.param), []
    own = (desk.address.split("?")[0], "blob:", "data:")
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    yield desk
    page.close()
    for process in desk.processes:
        process.kill()
        process.wait()
    assert faults == []


def test_a_live_run_is_watched_from_an_empty_folder_to_a_stopped_server(desk):
    page = desk.page
    page.goto(desk.address)
    desk.shows("There are no runs in runs")
    shutil.copytree(ROOT / "tests/fixtures/format-1/sweep", desk.directory / "runs/sweep")
    shutil.copytree(ROOT / "tests/fixtures/format-1/tune", desk.directory / "runs/broken")
    (desk.directory / "runs/broken/events/0001.jsonl").write_text("nonsense\n")
    flags = ["--threads=1", "--set=match.games=1000000", "--elastic", "--listen=127.0.0.1:0"]
    run = desk.start("run", "-", "--out=runs/live", *flags, job=MATCH)
    desk.shows(re.compile(r"of 1,000,000 games · .* a second · at most about .* left · 1 job"))
    desk.shows("This run cannot be read: runs/broken/events/0001.jsonl:1")
    desk.photograph("runs")

    desk.click("link", "runs/live")
    result = page.locator(".report .result")
    expect(result).to_contain_text(f"“{NAME}” scores")
    expect(result).not_to_have_text(result.inner_text())
    page.get_by_text("Jobs (1)").click()
    desk.photograph("report")
    desk.do("set", "runs/live", "match.games=100")
    assert run.wait(60) == 0
    expect(page.locator(".state")).to_have_text("finished")
    expect(result).to_contain_text("in 100 games")
    with page.expect_download() as download:
        page.locator("#elo").get_by_role("link", name="PDF").click()
    assert download.value.path().read_bytes().startswith(b"%PDF")

    desk.server.kill()
    desk.shows("The server does not answer")


def test_a_game_that_was_not_stored_is_found_replayed_saved_and_taken_over(desk):
    page = desk.page
    desk.do("run", "-", "--out=runs/race", job=RACE)
    page.goto(desk.address)
    desk.click("link", "runs/race")
    expect(page.locator("#sample-games svg")).to_have_count(4)
    desk.photograph("race")
    desk.click("link", "Games")
    page.get_by_label("Player").select_option("baseline 0")
    page.get_by_label("Result").select_option("lost")
    desk.click("button", "Next games")
    expect(page.get_by_label("From game")).not_to_have_value("0")
    desk.photograph("games")
    page.locator("td a").last.click()

    status, stones = page.locator("p[role=status]"), page.locator(".board circle[r='8.5']")
    expect(status).to_contain_text(re.compile(r"Move (\d+) of \1:"))
    with page.expect_download() as download:
        desk.click("link", "Save its SGF")
    assert len(re.findall(r";[BW]\[", download.value.path().read_text())) == stones.count()
    for key in ["Home", *["ArrowRight"] * 6, "ArrowLeft"]:
        page.keyboard.press(key)
    expect(status).to_contain_text("Move 5 of")
    expect(stones).to_have_count(5)
    desk.photograph("game")

    desk.click("link", "Take over from here")
    desk.shows("Your move")
    expect(stones).to_have_count(5)
    expect(page.get_by_label("You play")).to_have_value("white")
    page.get_by_label("Show").select_option("patterns")
    page.locator("button.pattern").first.click()
    expect(page.locator(".mark").first).to_be_visible()
    desk.photograph("patterns")
    play_to_the_end(desk)


def play_to_the_end(desk):
    status = desk.page.locator(".result[role=status]")
    while True:
        expect(status).to_contain_text(re.compile("Your move|The game is over"))
        before = status.inner_text()
        if "is over" in before:
            return
        desk.page.locator(".place").last.click()
        expect(status).not_to_have_text(before)


def test_a_champion_is_played_in_each_game_with_undo_and_either_colour(desk):
    page, stones = desk.page, desk.page.locator(".board circle[r='8.5']:not(.mark)")
    page.goto(desk.address)
    desk.click("link", "Play")
    for game, agent, point in [
        ("go", "go9-champion", "C4"),
        ("nogo", "nogo9-champion", "A1"),
        ("hex", "hex11-champion", "b9"),
    ]:
        page.get_by_label("Game").select_option(game)
        expect(page.get_by_label("Agent")).to_have_value(agent)
        page.get_by_label("It thinks for").select_option("0.1")
        desk.click("button", point)
        desk.shows("White played")
        for overlay in ["visits", "score", "prior"]:
            page.get_by_label("Show").select_option(overlay)
            expect(page.locator(".mark-label").first).to_have_text(
                re.compile(r"\dk?$" if overlay == "visits" else "%")
            )
        expect(stones).to_have_count(2)
        desk.photograph(game)
        desk.click("button", "Undo")
        expect(stones).to_have_count(0)

    page.get_by_label("Game").select_option("connect4")
    expect(page.get_by_label("Agent")).to_have_value("baseline")
    page.get_by_label("You play").select_option("white")
    desk.shows("Black played")
    play_to_the_end(desk)
    desk.shows("Black wins")
    desk.photograph("connect4")
