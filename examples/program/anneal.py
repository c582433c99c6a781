"""Simulated annealing for the travelling salesman. It prints the length of its shortest tour."""

import argparse
import math
import random
import runpy

STEPS = 3000


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--cities", type=int, required=True)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--schedule", default="schedule.py")
    parser.add_argument("--heat", type=float, default=1.0)
    parser.add_argument("--move", choices=["swap", "reverse"], default="reverse")
    parser.add_argument("--longest", type=int, default=30)
    options = parser.parse_args()
    temperature = runpy.run_path(options.schedule)["temperature"]
    generator = random.Random(options.seed)
    tour = [(generator.random(), generator.random()) for _ in range(options.cities)]
    best = length = length_of(tour)
    for step in range(STEPS):
        start = generator.randrange(len(tour))
        tour = tour[start:] + tour[:start]
        end = generator.randint(1, min(options.longest, len(tour) - 1))
        if options.move == "reverse":
            changed = tour[end::-1] + tour[end + 1 :]
        else:
            changed = [tour[end], *tour[1:end], tour[0], *tour[end + 1 :]]
        new_length = length_of(changed)
        if new_length - length < options.heat * temperature(step / STEPS) * generator.expovariate(1):
            tour, length, best = changed, new_length, min(best, new_length)
    print(best)


def length_of(tour: list[tuple[float, float]]) -> float:
    return sum(map(math.dist, tour, tour[1:] + tour[:1]))


if __name__ == "__main__":
    main()
