import signal
from pathlib import Path

import numpy as np
import pytest

import gridrace
from gridrace import Engine, GridraceError


@pytest.mark.parametrize(("game", "size"), [("nogo", 4), ("go", 4), ("hex", (3, 4)), ("connect4", None)])
def test_a_game_is_played_to_its_end_and_taken_back(game, size):
    def play(engine):
        while engine.result is None:
            legal = engine.legal_moves()
            assert engine.genmove() in [*legal, "resign"]
        return engine.board.moves

    with Engine(game, size, playouts=np.int64(30), seed=1) as engine:
        empty, moves = engine.board, play(engine)
        assert engine.result[0] in "BW0" and engine.legal_moves() == []
        for late in [engine.genmove, lambda: engine.play("resign")]:
            with pytest.raises(GridraceError, match="the game is over"):
                late()
        while engine.board.moves:
            engine.undo()
        assert engine.board == empty and engine._repr_svg_().startswith("<svg")
    assert play(Engine(game, size, playouts=30, seed=1)) == moves


def test_an_analysis_has_a_row_a_move_and_plays_nothing():
    with Engine("go", size=9, agent="go9-champion", playouts=100) as engine:
        engine.play("e5")
        table = engine.analyze()
        assert list(table.columns[:4]) == ["move", "visits", "score", "prior"]
        assert 90 <= table["visits"].sum() <= 100 and 0.1 < table["prior"].sum() <= 1.001
        assert (engine.board.moves, engine.to_move) == (["E5"], "white")
    with Engine("nogo", 9, playouts=3000) as engine:
        table = engine.analyze()
        assert table["prior"].isna().all() and table["score"].between(0, 1).all()


def test_what_is_refused_changes_nothing():
    with Engine("connect4", playouts=10) as engine:
        engine.play(4)
        for move, cause in [
            ("D1", "D1 is illegal for White"),
            ("D2\nquit", "not a move"),
            ("", "not a move"),
        ]:
            with pytest.raises(GridraceError, match=cause):
                engine.play(move)
        assert engine.board.moves == ["D1"]
    with pytest.raises(GridraceError, match="closed"):
        engine.genmove()
    with pytest.raises(GridraceError, match="cannot read absent.toml"):
        Engine("go", agent=Path("absent.toml"))
    with pytest.raises(GridraceError, match="komi"):
        Engine("go", agent="go9-champion", komi=0.5)


def test_an_interrupted_search_leaves_the_game_as_it_was():
    with Engine("hex", 11, time="10m") as engine:
        engine.play("a1")
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with pytest.raises(KeyboardInterrupt):
            engine.genmove()
        assert engine.board.moves == ["a1"]


def test_a_run_gives_its_agent():
    job = {"kind": "rbgp", "game": {"size": 4}, "agent": {"playouts": 9}}
    run = gridrace.run(job | {"rbgp": {"max_games": 64, "validation_games": 2}})
    with Engine("nogo", 4, agent=run) as engine:
        assert engine.analyze()["visits"].sum() in (8, 9)
