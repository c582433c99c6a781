"""Prints the source code on stdin with one decimal number changed. The last argument is the seed."""

import random
import re
import sys


def main() -> None:
    generator = random.Random(int(sys.argv[-1]))
    source = sys.stdin.read()
    number = generator.choice(list(re.finditer(r"\d+\.\d+", source)))
    changed = float(number[0]) * generator.lognormvariate(0, 1)
    sys.stdout.write(f"{source[: number.start()]}{changed:.4f}{source[number.end() :]}")


if __name__ == "__main__":
    main()
