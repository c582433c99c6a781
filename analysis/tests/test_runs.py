import runpy
import shutil
from pathlib import Path

import pytest

import gridrace_analysis as ga


def test_the_games_of_a_match_give_its_score(fixtures):
    run = ga.load(fixtures / "match")
    games = run.games()
    assert len(games) == run.summary["games"]
    assert games["score"].mean() == run.summary["players"][0]["score"]


def test_a_programs_evaluations_have_their_parameters_and_scores(tuned_program):
    run = ga.load(tuned_program)
    table = run.evaluations()
    assert len(table) == run.summary["evaluations"]
    failed = table["failure"].notna()
    assert set(table[failed]["parameters.x"]) == {3}
    assert (table[~failed]["score"] == table[~failed]["parameters.x"]).all()


def test_every_stored_kind_loads(fixtures):
    runs = ga.load_all(*fixtures.iterdir())
    assert len(runs) >= 8
    assert all(len(run.events("start")) > 0 for run in runs)
    assert all(list(run.games().columns) == ["series", "game", "score"] for run in runs)
    assert all(run.evaluations().empty for run in runs)


def test_a_sweep_is_a_frame_and_time_runs_on_over_starts(runs):
    sweep = ga.load_all(runs / "sweep")
    frame = ga.summaries(sweep)
    assert list(frame["seed"]) == [1, 2]
    assert frame["validation.score"].between(0, 1).all()
    results = sweep[0].events("result")
    assert results["run_seconds"].is_monotonic_increasing
    assert results["run_core_hours"].iloc[-1] == pytest.approx(results["core_seconds"].sum() / 3600)


def test_only_the_lines_that_count_are_read(runs, tmp_path):
    run = ga.load(shutil.copytree(runs / "default", tmp_path / "run"))
    first, second = sorted(run.directory.glob("events/*"))
    first.write_text(first.read_text() + '{"event":"late","t":9}\n')
    second.write_text(second.read_text() + '{"event":"late"')
    assert run.events("late").empty
    first.write_text("".join(first.read_text().splitlines(keepends=True)[:3]))
    with pytest.raises(ga.LogError, match="0001.jsonl:4: the file is cut short"):
        run.games()
    first.unlink()
    with pytest.raises(ga.LogError, match="0001.jsonl is missing"):
        run.games()


def test_the_example_draws(runs, tmp_path, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "Agg")
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples/race.py"))
    example["main"](str(runs / "default"), str(tmp_path / "race.svg"))
    assert "generation " in (tmp_path / "race.svg").read_text()
