"""Measures `gridrace serve` and the Python module. It needs 1 GB in the folder that it is given."""

import json
import random
import resource
import shutil
import statistics
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import gridrace
from gridrace_analysis.program import program

MATCH = {"kind": "match", "game": {"size": 3}, "players": [{"playouts": 1}, {"playouts": 1}]}
RACE = {"kind": "rbgp", "game": {"size": 5}, "agent": {"playouts": 1}}


def say(what, numbers):
    print(f"{what}: {statistics.median(numbers):.3g} ({min(numbers):.3g} to {max(numbers):.3g})", flush=True)


def timed(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


@contextmanager
def serving(folder):
    """Gives a function that asks until there is an answer, and the server's process id."""
    with subprocess.Popen(
        [program(), "serve", folder, "--port=0"], stdout=subprocess.PIPE, text=True
    ) as server:
        origin, token = server.stdout.readline().strip().split("/?token=")
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def ask(path, **fields):
            while True:
                reply = opener.open(f"{origin}{path}?{urlencode(fields | {'token': token})}")
                if reply.status == 200 and b'"reading"' not in (body := reply.read()):
                    return json.loads(body)

        try:
            yield ask, server.pid
        finally:
            server.kill()


def list_of_runs(desk):
    first = gridrace.run(
        gridrace.example("quickstart"), desk / "one", set={"agent.playouts": 2}, progress=False
    )
    for number in range(200):
        shutil.copytree(first.directory, desk / f"many/{number}", dirs_exist_ok=True)
    times = []
    for _ in range(9):
        with serving(desk / "many") as (ask, _):
            times.append(timed(partial(ask, "/runs")))
    say(f"seconds for a new server to list 200 races of {first.summary['games']} games", times)


def long_runs(desk):
    for job in [MATCH | {"match": {"games": 10**7}}, RACE | {"rbgp": {"max_games": 10**7}}]:
        run = str(gridrace.run(job, desk / job["kind"], progress=False).directory)
        with serving(run) as (ask, pid):
            load = timed(partial(ask, "/games", run=run))
            count = ask("/games", run=run)["count"]
            say(f"seconds to load {count} games of kind {job['kind']}", [load])

            def open_a_game(run=run, ask=ask, count=count):
                found = ask("/games", run=run, result="stored", **{"from": random.randrange(count - 10**5)})
                moves = ask("/game", run=run, **found["games"][0] | {"game": ""})["moves"]
                ask("/position", run=run, moves=" ".join(moves))

            say("seconds to find and open a stored game", [timed(open_a_game) for _ in range(200)])
            peak = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
            say("the server's most MB", [int(peak) / 1024])


def watched_run(desk):
    def seconds(is_watched):
        run = desk / "watched/run"
        shutil.rmtree(run, ignore_errors=True)
        run.mkdir(parents=True)
        with serving(run.parent) as (ask, _):
            (desk / "job.toml").write_text(
                subprocess.check_output([program(), "example", "quickstart"], text=True)
            )
            command = [program(), "run", desk / "job.toml", "--out", run, "--set=rbgp.max_games=4000"]
            started, job = (
                time.perf_counter(),
                subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL),
            )
            while job.poll() is None:
                if is_watched and (run / "events").exists():
                    # As a run's page does.
                    ask("/run", run=run), ask("/report", run=run)
                deadline = time.perf_counter() + (2 if (run / "events").exists() else 0.1)
                while job.poll() is None and time.perf_counter() < deadline:
                    time.sleep(0.01)
            return time.perf_counter() - started

    say(
        "time of a watched run on all cores, over an unwatched one's",
        [seconds(True) / seconds(False) for _ in range(9)],
    )


def python_module(desk):
    with gridrace.Engine("nogo", 9, playouts=1, seed=1) as engine:
        plays, searches = [], []
        for _ in range(50):
            searches += [1e6 * timed(engine.genmove) for _ in range(40)]
            moves = engine.board.moves
            engine.clear()
            plays += [1e6 * timed(partial(engine.play, move)) for move in moves]
            engine.clear()
    say("microseconds for play", plays)
    say("microseconds for genmove with one playout", searches)
    run = gridrace.run(
        MATCH | {"game": {"size": 7}, "match": {"games": 10**6}}, desk / "million", progress=False
    )
    say("seconds to load a million games", [timed(run.games) for _ in range(9)])
    say("Python's most MB", [resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024])


if __name__ == "__main__":
    for benchmark in [python_module, list_of_runs, long_runs, watched_run]:
        if benchmark.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            benchmark(Path(sys.argv[1]).absolute())
