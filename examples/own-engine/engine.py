"""A GTP engine that adds up the weights of each move's features, and plays the best.

Its arguments are the file of weights, and then any settings as `name=value`:

    noise    the largest random change to a move's score
    style    plain, bold (it likes to advance) or cautious (it avoids squares that are attacked)
    caution  how much a cautious player avoids them
"""

import random
import sys

from breakthrough import Board, Move, serve, text_of


def features(board: Board, move: Move) -> dict[str, float]:
    (_, start), (column, row) = move
    side, last = board.to_move, board.size - 1
    advance = (row if side > 0 else last - row) / last
    is_taken = (column, row) in board.pieces
    return {
        "advance": advance,
        "capture": is_taken,
        "defend": is_taken and advance <= 1 / last,
        "attacked": any(board.pieces.get((column + step, row + side)) == -side for step in (-1, 1)),
        "leave_home": start in (0, last),
        "win": advance == 1,
    }


def main() -> None:
    with open(sys.argv[1]) as file:
        weights = {name: float(weight) for name, weight in map(str.split, file)}
    settings = dict(argument.split("=") for argument in sys.argv[2:])
    noise, board = float(settings.get("noise", 1)), Board()
    weights["advance"] += 2 if settings.get("style") == "bold" else 0
    weights["attacked"] -= float(settings.get("caution", 0))

    def score(move: Move) -> float:
        own = sum(weights[name] * value for name, value in features(board, move).items())
        return own + random.uniform(0, noise)

    def genmove(_: list[str]) -> str:
        move = max(board.moves(), key=score)
        board.play(move)
        return text_of(move)

    serve(board, {"genmove": genmove})


if __name__ == "__main__":
    main()
