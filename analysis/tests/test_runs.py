import runpy
import shutil
from pathlib import Path

import pytest

import gridrace_analysis as ga
from gridrace_analysis.program import call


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


def test_every_figure_of_every_kind_is_a_table(fixtures):
    for run in ga.load_all(*fixtures.iterdir(), *(fixtures.parent / "job-format-2").iterdir()):
        figures, curves = run.figures(), run.curves()
        assert figures or run.games().empty, run.directory
        assert not any(table.empty for table in figures.values()), run.directory
        assert len(curves) == sum(len(figures[name]) for name in set(curves["figure"]))
        assert list(run.races().columns[:4]) == ["generation", "candidate", "look", "score"]
        assert len(run.patterns()) == len(run.summary.get("patterns") or [])


def test_races_ratings_parameters_and_curves_agree_with_the_summary(runs, fixtures, tuned_program):
    run = ga.load(runs / "hall")
    races = run.races()
    assert (races["verdict"] == "accepted").sum() == run.summary["accepted"] == len(run.patterns()) > 0
    assert ((races["low"] <= races["score"]) & (races["score"] <= races["high"])).all()
    strength = run.curves().query("figure == 'strength-by-games'")
    # A milestone has more games than this run's validation, so the curve shows it.
    assert strength["y"].iloc[-1] == pytest.approx(100 * run.events("milestone")["score"].iloc[-1])
    match = ga.load(fixtures / "match")
    assert list(match.ratings()["name"]) == [player["name"] for player in match.summary["players"]]
    assert ga.load(tuned_program).parameters().loc[0, ["name", "value", "start"]].tolist() == ["x", 1, 5]


def test_a_game_is_stepped_through_whether_it_was_stored_or_not(runs):
    run = ga.load(runs / "default")
    for number, series in [(0, None), (9, None), (7, run.games()["series"].iloc[0])]:
        game = run.game(number, series)
        assert [board.moves for board in game] == [game.moves[:count] for count in range(len(game.moves) + 1)]
        assert (game[0].result, game[-1].result) == (None, f"{game.winner[0].upper()}+")
        assert game.sgf.count(";B[") + game.sgf.count(";W[") == len(game.moves) > 5
    with pytest.raises(ga.GridraceError, match="there is no game 999999"):
        run.game(999_999)


def test_the_games_of_new_players_take_the_place_of_the_old(tmp_path):
    (tmp_path / "events").mkdir()
    (tmp_path / "job.toml").write_text("")
    result = '{"event":"result","series":"a","first":%d,"results":"%s"}\n'
    start = '{"event":"start","has_new_players":true}\n'
    lines = [result % (4, "WW"), result % (0, "WW"), result % (1, "LD"), start, result % (0, "L")]
    (tmp_path / "events/0001.jsonl").write_text("".join(lines))
    games = ga.load(tmp_path).games()
    assert dict(zip(games["game"], games["score"], strict=True)) == {0: 0, 1: 1, 2: 0.5, 4: 1, 5: 1}


def test_a_game_of_go_begins_with_its_handicap_and_ends_with_the_runs_own_count(tmp_path):
    job = "kind = 'match'\ngame = { name = 'go', size = 7, handicap = 2 }\nmatch.games = 4\n"
    call("run", "-", f"--out={tmp_path}", stdin=job + "players = [{ playouts = 5 }, { playouts = 5 }]")
    run = ga.load(tmp_path)
    endings = run.events("result").sort_values("first")["endings"].sum()
    for game, ending in zip(map(run.game, range(4)), endings, strict=True):
        assert (len(game[0].moves), game[0].to_move, game[-1].result) == (2, "white", ending)
