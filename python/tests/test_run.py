import os
import pty
import signal
import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pytest

import gridrace


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_dict_and_a_file_are_one_job_and_a_call_resumes_the_other(match):
    first = gridrace.run(match, threads=1)
    assert first.directory == Path("runs/match").absolute()
    second = gridrace.run(first.directory / "job.toml", Path("runs/match"), set={"match.games": np.int64(64)})
    assert len(second.events("start")) == 2
    straight = gridrace.run(match | {"match": {"games": 64}}, "straight")
    assert len(second.games()) == 64 and second.games().equals(straight.games())


def test_numpy_values_paths_and_times_are_taken(match):
    Path("my agent.toml").write_text("playouts = 7")
    match["players"][0] = {
        "name": 'say "\\hi"',
        "agent": Path("my agent.toml"),
        "exploration": np.float32(0.1),
    }
    match |= {"width": None, "sweep": {"seed": np.arange(1, 3)}}
    runs = gridrace.run(match, threads=np.int32(1), walltime=timedelta(minutes=5), progress=False)
    assert [run.values for run in runs] == [{"seed": 1}, {"seed": 2}]
    player = runs[0].job["players"][0]
    assert (player["name"], player["playouts"], player["exploration"]) == ('say "\\hi"', 7, 0.1)
    with pytest.raises(TypeError, match="game.size: a job cannot hold a value of type set"):
        gridrace.run(match | {"game": {"size": {5}}})


def test_a_bad_job_raises_with_the_commands_own_message():
    Path("bad.toml").write_text("kind = 'rbgp'\nrbgp.lamda = 3")
    said = subprocess.run(
        [sys.executable, "-m", "gridrace", "run", "bad.toml"], capture_output=True, text=True
    )
    with pytest.raises(gridrace.GridraceError, match="lambda") as error:
        gridrace.run("bad.toml")
    assert (f"error: {error.value}\n", error.value.exit_code) == (said.stderr, 2)


def test_a_stopped_run_is_not_taken_for_a_finished_one(match):
    gridrace.run(match)
    subprocess.run([sys.executable, "-m", "gridrace", "stop", "runs/match"], check=True)
    with pytest.raises(gridrace.GridraceError, match="stop --undo"):
        gridrace.run(match, set={"match.games": 64})


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_terminal_shows_progress_and_an_interrupt_or_a_kill_leaves_no_process(match, stop):
    match["match"]["games"] = 10**9
    reader, terminal = pty.openpty()
    # A shell's background job ignores SIGINT, and so would its children.
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    script += f"import gridrace; gridrace.run({match}, threads=1)"
    python = subprocess.Popen([sys.executable, "-c", script], stderr=terminal)
    try:
        shown = b""
        while shown.count("\r░".encode()) < 3:
            shown += os.read(reader, 4096)
            assert b"Traceback" not in shown
        live = gridrace.load("runs/match")
        wait_until(lambda: len(live.games()) > 0)
        assert len(live.figures()["players"]) == 2
        python.send_signal(stop)
        assert python.wait(60) == -stop
    finally:
        python.kill()
    if stop == signal.SIGKILL:
        wait_until(lambda: len(live.events("stop")) > 0)
    assert list(live.events("stop")["reason"]) == ["signal"]


def test_the_notebook_runs_to_its_plot():
    notebook = nbformat.read(Path(__file__).parents[2] / "examples/quickstart.ipynb", as_version=4)
    for cell in notebook.cells:
        cell.source = cell.source.replace("10_000", "600")
    nbclient.NotebookClient(notebook, timeout=300).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert {"image/png", "image/svg+xml", "text/html"} <= {
        kind for own in outputs for kind in own.get("data", [])
    }
    assert any("░" in own.get("text", "") for own in outputs)
