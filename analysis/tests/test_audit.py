import json
import shutil

import pytest

from gridrace_analysis import LogError, audit, load
from gridrace_analysis.command import main


@pytest.mark.parametrize(
    "name", ["default", "report", "bernstein", "betting", "screen", "wide", "mine", "elastic"]
)
def test_every_decision_of_a_real_run_is_confirmed(runs, name):
    found, run = audit(runs / name), load(runs / name)
    assert found.looks == len(run.events("look")) > 0
    assert found.accepted == run.summary["accepted"]
    assert found.estimates >= 2


def test_a_stored_run_and_a_sweep_pass(runs, fixtures, capsys):
    assert main([str(fixtures / "rbgp"), str(runs / "sweep")]) == 0
    assert capsys.readouterr().out.count("right in") == 3


def tamper(run, is_wanted, change):
    for path in sorted(run.glob("events/*.jsonl")):
        lines = [json.loads(line) for line in path.read_text().splitlines()]
        for line in filter(is_wanted, lines):
            line.update(change(line))
            path.write_text("".join(json.dumps(line) + "\n" for line in lines))
            return
    pytest.fail("the run has no such line")


def having(**fields):
    return lambda line: fields.items() <= line.items()


def flip_one(line):
    return {"results": {"W": "L"}.get(line["results"][0], "W") + line["results"][1:]}


@pytest.mark.parametrize(
    ("is_wanted", "change", "cause"),
    [
        (having(verdict="racing"), lambda _: {"verdict": "accepted"}, "`verdict` is accepted"),
        (having(verdict="accepted"), lambda line: {"low": line["low"] + 1e-4}, "`low`"),
        (having(event="look"), lambda line: {"delta": 2 * line["delta"]}, "`delta`"),
        (having(event="look"), lambda _: {"counts": [0, 0, 0, 0, 16]}, "`counts`"),
        (having(event="look"), lambda _: {"candidate": 1}, "not the turn"),
        (having(event="look"), lambda _: {"event": "alive"}, "not the turn"),
        (having(series="b0g1c0"), flip_one, "`counts`"),
        (having(series="v2n0"), flip_one, "`counts`"),
        (having(series="b0g1c0"), lambda _: {"event": "alive"}, "the log lacks"),
        (having(series="b0g1c0"), lambda _: {"results": 7}, "malformed"),
        (having(event="validation"), lambda line: {"score": line["score"] + 0.01}, "`score`"),
        (having(event="generation"), lambda line: {"candidates": 2 * line["candidates"]}, "more than λ"),
    ],
)
def test_a_tampered_log_fails_at_its_line(runs, tmp_path, is_wanted, change, cause):
    run = shutil.copytree(runs / "default", tmp_path / "run")
    tamper(run, is_wanted, change)
    with pytest.raises(LogError, match=rf"000\d\.jsonl:\d+: .*{cause}"):
        audit(run)


@pytest.mark.parametrize(
    ("file", "old", "new", "place"),
    [
        ("summary.json", '"accepted": ', '"accepted": 1', "summary.json: `accepted`"),
        ("summary.json", '"weight": ', '"weight": 9, "was": ', "summary.json: `weight`"),
        ("summary.json", '"confidence": 0.95', '"confidence": 0.99', "summary.json: `confidence`"),
        ("events/0002.jsonl", '"event":"validation"', '"event":"alive"', "the log lacks its validation"),
        ("job.toml", "delta = 0.05", "delta = 0.01", "0001.jsonl:1: `delta`"),
    ],
)
def test_a_tampered_summary_or_job_fails(runs, tmp_path, capsys, file, old, new, place):
    run = shutil.copytree(runs / "default", tmp_path / "run")
    (run / file).write_text((run / file).read_text().replace(old, new))
    assert main([str(run)]) == 1
    assert place in capsys.readouterr().err


@pytest.mark.parametrize(("has_new_players", "plays_again"), [(True, True), (True, False), (False, True)])
def test_new_players_start_the_unfinished_race_again(runs, tmp_path, has_new_players, plays_again):
    run = shutil.copytree(runs / "default", tmp_path / "run")
    for path in [run / "summary.json", *run.glob("events/*.jsonl")]:
        path.unlink()
    lines = [json.loads(line) for line in (runs / "default/events/0001.jsonl").read_text().splitlines()]
    look = next(filter(having(event="look", verdict="racing"), lines))
    before = lines[: lines.index(look)]
    results = filter(having(event="result"), before) if plays_again else []
    log = [*before, look, lines[0] | {"has_new_players": has_new_players}, *results, look]
    (run / "events/0001.jsonl").write_text("".join(json.dumps(line) + "\n" for line in log))
    if has_new_players and plays_again:
        assert audit(run).looks == sum(map(having(event="look"), log))
    else:
        with pytest.raises(LogError, match=f"0001.jsonl:{len(log)}: "):
            audit(run)


def test_what_is_no_campaign_is_refused(tmp_path, fixtures, capsys):
    assert (main([str(tmp_path)]), main([str(fixtures / "match")])) == (2, 2)
    assert "no races to audit" in capsys.readouterr().err
