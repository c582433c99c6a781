"""Tells gridrace the rules, by GoGui's commands."""

from breakthrough import BLACK, WHITE, Board, serve, text_of

NAMES = {BLACK: "black", WHITE: "white"}


def main() -> None:
    board = Board()
    serve(
        board,
        {
            "gogui-rules_side_to_move": lambda _: NAMES[board.to_move],
            "gogui-rules_legal_moves": lambda _: " ".join(map(text_of, board.moves())),
            "gogui-rules_final_result": lambda _: "unknown" if board.moves() else NAMES[-board.to_move],
        },
    )


if __name__ == "__main__":
    main()
