"""Plots the bounds of each accepted candidate as its race went on. Copy it, and edit it.

python race.py runs/first race.pdf
"""

import sys

import matplotlib.pyplot as plt

import gridrace_analysis as ga


def main(directory: str, picture: str) -> None:
    looks = ga.load(directory).events("look")
    if looks.empty:
        sys.exit(f"{directory} has no races yet")
    figure, axes = plt.subplots(figsize=(6, 3.5), layout="constrained")
    for (generation, _), own in looks.groupby(["generation", "candidate"]):
        if own["verdict"].iloc[-1] == "accepted":
            (line,) = axes.plot(own["games"], 100 * own["low"], marker="^", label=f"generation {generation}")
            axes.plot(own["games"], 100 * own["high"], marker="v", color=line.get_color())
    axes.axhline(50, color="grey", linewidth=1, label="even")
    axes.set(xscale="log", xlabel="Games", ylabel="Bounds on the score (%)")
    axes.legend(frameon=False)
    figure.savefig(picture)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2])
