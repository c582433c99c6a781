import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
GRIDRACE = os.environ.get("GRIDRACE", str(ROOT / "target/debug/gridrace"))

os.environ["GRIDRACE"] = GRIDRACE

JOB = """kind = "rbgp"
game.size = 5
agent.playouts = 10
[rbgp]
max_games = 3000
validation_games = 100
"""
SETTINGS = {
    "default": "lambda = 6\ncandidate_cap = 512",
    "report": "preset = 'report'\nlambda = 3\ndiscard_below = 0.6",
    "bernstein": "bound = 'bernstein'\nlambda = 2\nvalidation_playouts = [5]",
    "betting": "bound = 'betting'\nlambda = 4\ncandidate_cap = 300",
    "screen": "method = 'screen'\nscreen = { pool = 10, round_games = 128 }",
    "wide": "method = 'screen'\nfirst_look = 64\nscreen = { pool = 10, round_games = 64 }",
    "mine": "method = 'mine'\nlambda = 2\nmine = { teacher_games = 64, sift_games = 16 }",
    "hall": "lambda = 16\nhall_of_fame_games = 32\naccept_above = 0.4",
    "elastic": "lambda = 6",
    "sweep": "lambda = 4\n[sweep]\nseed = [1, 2]",
}


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """Real runs of each method, stopped once and extended."""
    directory = tmp_path_factory.mktemp("runs")
    for name, settings in SETTINGS.items():
        (directory / f"{name}.toml").write_text(JOB + settings)
        for games in (1000, 3000):
            command = [GRIDRACE, "run", f"{name}.toml", "--out", name, "--set", f"rbgp.max_games={games}"]
            command += ["--elastic", "--listen", "127.0.0.1:0"] if name == "elastic" else []
            command += ["--set", "width=16"] if name == "wide" else []
            subprocess.run(command, cwd=directory, check=True, capture_output=True, timeout=300)
    return directory


@pytest.fixture
def tuned_program(tmp_path):
    (tmp_path / "job.toml").write_text("""kind = "tune"
program.command = ["sh", "-c", "[ $0 != 3 ] && echo $0", "{x}"]
[tune]
max_evaluations = 40
validation_evaluations = 4
parameters = [{ key = "x", min = 1, max = 9, integer = true }]
""")
    subprocess.run([GRIDRACE, "run", "job.toml"], cwd=tmp_path, check=True, capture_output=True, timeout=300)
    return tmp_path / "runs/job"


@pytest.fixture
def fixtures():
    return ROOT / "tests/fixtures/format-1"
