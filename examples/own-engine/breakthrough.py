"""Breakthrough on a small board, and the part of GTP that the engine and the referee share.

A piece steps one row forward, straight or diagonally, and captures only diagonally. The first side to reach
the far row wins, and a side with no move loses. A move is written as its two squares, such as `a2b3`.
"""

import sys
from collections.abc import Callable

Square = tuple[int, int]
Move = tuple[Square, Square]
Command = Callable[[list[str]], str]

BLACK, WHITE = 1, -1


class Board:
    """A side is also the direction in which its pieces move."""

    def __init__(self) -> None:
        self.size = 5
        self.clear()

    def clear(self) -> None:
        rows = {0: BLACK, 1: BLACK, self.size - 2: WHITE, self.size - 1: WHITE}
        self.pieces = {(column, row): side for row, side in rows.items() for column in range(self.size)}
        self.to_move = BLACK
        self.is_won = False

    def moves(self) -> list[Move]:
        side, moves = self.to_move, []
        for (column, row), owner in self.pieces.items():
            if owner == side and not self.is_won:
                for step in (-1, 0, 1):
                    target = (column + step, row + side)
                    found = self.pieces.get(target)
                    if 0 <= target[0] < self.size and (found is None or (step != 0 and found != side)):
                        moves.append(((column, row), target))
        return moves

    def play(self, move: Move) -> None:
        self.pieces[move[1]] = self.pieces.pop(move[0])
        self.is_won = move[1][1] in (0, self.size - 1)
        self.to_move = -self.to_move


def text_of(move: Move) -> str:
    return "".join(f"{chr(ord('a') + column)}{row + 1}" for column, row in move)


def move_of(text: str) -> Move:
    start, end = ((ord(text[at].lower()) - ord("a"), int(text[at + 1]) - 1) for at in (0, 2))
    return start, end


def serve(board: Board, own_commands: dict[str, Command]) -> None:
    """Answers GTP commands until the input ends."""

    def act(name: str, arguments: list[str]) -> str:
        if name == "boardsize" and arguments[0] in list("56789"):
            board.size = int(arguments[0])
        elif name == "clear_board":
            board.clear()
        elif name == "play":
            board.play(move_of(arguments[1]))
        elif name == "list_commands":
            return "\n".join(["boardsize", "clear_board", "play", "quit", *own_commands])
        elif name != "quit":
            return own_commands[name](arguments)
        return ""

    for line in sys.stdin:
        name, *arguments = line.split("#")[0].split() or [""]
        try:
            if name:
                print(f"= {act(name, arguments)}\n", flush=True)
        except (LookupError, ValueError):
            print("? cannot do that\n", flush=True)
        if name == "quit":
            break
