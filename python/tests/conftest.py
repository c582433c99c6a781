import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
os.environ.setdefault("GRIDRACE", str(ROOT / "target/debug/gridrace"))
os.environ["PYTHONPATH"] = str(ROOT / "python")


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def match():
    players = [{"name": "strong", "playouts": 50}, {"name": "weak", "playouts": 5}]
    return {"kind": "match", "game": {"size": 5}, "match": {"games": 32}, "players": players}
