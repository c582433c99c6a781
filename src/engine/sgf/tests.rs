use super::*;
use crate::common::Result;
use crate::common::config::Input;
use crate::engine::games::{Board, Color, GameName, Rules};
use crate::testing::{reference, reference_path, sorted_moves};

fn parse(text: impl Into<Vec<u8>>) -> Result<Vec<Record>> {
    read(&Input { path: "a.sgf".into(), bytes: text.into() })
}

#[test]
fn reference_files_agree_and_survive_a_round_trip() {
    for case in reference("go/sgf/expected.jsonl") {
        let name = case["file"].as_str().unwrap();
        let records = read(&Input::read(&reference_path("go/sgf").join(name)).unwrap()).unwrap();
        let record = &records[0];
        assert_eq!(
            (case["games"].as_u64(), case["size"].as_u64()),
            (Some(records.len() as u64), Some(record.size.rows().into())),
            "{name}"
        );
        assert_eq!(record.komi, case["komi"].as_f64(), "{name}");
        assert_eq!(
            record.names.each_ref().map(Option::as_deref),
            [case["player_black"].as_str(), case["player_white"].as_str()]
        );
        let moves: Vec<_> =
            record.moves().map(|step| format!("{} {}", step.color.letter(), step.mv)).collect();
        assert_eq!(moves.join(","), case["moves"], "{name}");

        let written = parse(record.to_string()).unwrap().remove(0);
        assert_eq!((&written.names, written.komi), (&record.names, record.komi));
        for record in [record, &written] {
            let board =
                Board::replay(Rules::new(GameName::Go, record.size), &record.plays(usize::MAX))
                    .unwrap();
            assert_eq!(board.stones(Color::Black), sorted_moves(&case["black"]), "{name}");
            assert_eq!(board.stones(Color::White), sorted_moves(&case["white"]), "{name}");
        }
    }
}

#[test]
fn a_name_stays_text() {
    let record = Record {
        names: [Some("a];B[aa]\\".into()), Some("(é)".into())],
        ..Record::new("3x5".parse().unwrap())
    };
    assert!(record.to_string().contains("SZ[5:3]"));
    assert_eq!(parse(record.to_string()).unwrap(), [record]);
}

#[test]
fn setup_stones_leave_the_right_side_to_move() {
    let plays = |text: &str, moves| {
        crate::testing::go_notation().game_text(&parse(text).unwrap()[0].plays(moves))
    };
    assert_eq!(plays("A title (of sorts)\r\n(;SZ[3]AW[aa]AB[bb:bc]AE[bc])", 9), "B2 A3");
    assert_eq!(plays("(;SZ[3]AB[bb]AW[aa]PL[W])", 9), "W:A3 B2");
    assert_eq!(plays("(;SZ[3]AB[bb][cc](;W[aa];B[tt];W[ab])(;W[ac]))", 2), "B2 B:C1 A3 pass");
}

#[test]
fn the_side_to_move_is_the_one_that_the_record_says() {
    for (text, moves, turn) in [
        ("AB[cc][gg]PL[B]", 9, Color::Black),
        ("AB[cc][gg]", 9, Color::White),
        ("PL[W]", 9, Color::White),
        ("AW[cc]PL[2]", 9, Color::White),
        ("AB[cc][gg];B[aa]", 0, Color::Black),
        ("PL[B];B[aa]", 9, Color::White),
        (";B[aa];W[bb];PL[W]", 9, Color::White),
        (";B[aa];W[bb];AW[cc];B[dd];AB[ee]PL[B]", 9, Color::Black),
    ] {
        let record = parse(format!("(;SZ[9]{text})")).unwrap().remove(0);
        for game in [GameName::Go, GameName::NoGo] {
            assert_eq!(
                record.board(Rules::new(game, record.size), moves).unwrap().to_move(),
                turn,
                "{text}"
            );
        }
        assert_eq!(parse(record.to_string()).unwrap()[0].to_move, record.to_move);
    }
}

#[test]
fn foxs_komi_is_read_in_points() {
    for (text, komi) in [
        ("KM[375]AP[foxwq]", 7.5),
        ("KM[325]AP[GNU Go:3.8]AP[foxwq]", 6.5),
        ("KM[650]AP[foxwq]", 6.5),
        ("KM[0]AP[foxwq]", 0.0),
        ("KM[7.5]AP[foxwq]", 7.5),
        ("KM[750]", 7.5),
        ("KM[300]", 300.0),
    ] {
        assert_eq!(parse(format!("(;{text})")).unwrap()[0].komi_in_points(), Some(komi), "{text}");
    }
}

#[test]
fn a_hex_record_has_its_own_size_and_special_moves() {
    for (text, stones) in [
        (";B[c2];W[swap-pieces];B[d4]", ["d4", "b3"]),
        (";B[c2];W[swap-sides];W[d4]", ["c2", "d4"]),
        (";B[c2];W[d4];B[resign]", ["c2", "d4"]),
        (";B[c2];W[d4];B[Forfeit]", ["c2", "d4"]),
        ("AB[k11][a1]AE[a1]AW[i9]", ["k11", "i9"]),
    ] {
        let record = parse(format!("(;GM[11]{text})")).unwrap().remove(0);
        assert_eq!(record.size.rows(), 11);
        let rules = Rules { swap: true, ..Rules::new(GameName::Hex, record.size) };
        let board = record.board(rules, usize::MAX).unwrap();
        assert_eq!(
            [Color::Black, Color::White].map(|color| rules.move_list(board.stones(color))),
            stones
        );
    }
}

#[test]
fn an_unknown_charset_is_refused_where_it_could_change_the_moves() {
    // In Shift JIS, these characters end with the bytes of `\` and of `]`.
    for comment in [b"\x94\\", b"\x83]"] {
        let game = |root: &[u8]| [b"(;SZ[9]", root, b";B[ee]C[", comment, b"];W[cc])"].concat();
        for before in [&b""[..], b"(;CA[Latin1]SZ[9])"] {
            let error = parse([before, &game(b"")].concat()).unwrap_err().to_string();
            assert!(error.contains("convert the file to UTF-8"), "{error}");
        }
        assert_eq!(parse(game(b"CA[Shift_JIS]")).unwrap()[0].steps.len(), 2);
    }
    for sound in [&b"(;PB[Jos\xe9]C[a\\]];B[ee])"[..], "(;C[é\\]];B[ee])".as_bytes()] {
        assert_eq!(parse(sound).unwrap()[0].steps.len(), 1);
    }
}

#[test]
fn a_faulty_game_hides_no_other_and_its_variations_are_not_games() {
    let sound = "(;GM[1];B[aa](;W[bb])(;W[cc]))";
    for faulty in
        ["(;SZ[9];B[aa];W[", "(;SZ[9];B[aa]", "(;SZ[9]!(;B[aa])(;B[bb]))", "(;SZ[9];B[zz])"]
    {
        let mut moves = Vec::new();
        read_each(format!("{sound}{faulty}\n{sound}").as_bytes(), |record| {
            moves.push(record.ok().map(|record| record.steps.len()));
            true
        });
        assert_eq!(moves, [Some(2), None, Some(2)], "{faulty}");
    }
}

#[test]
fn a_fault_is_named_with_its_place() {
    for (text, message) in [
        ("hello", "a.sgf:1:1: this is not SGF"),
        ("(;SZ[9]\n;B[aa];W[jj])", "a.sgf:2:9: W[jj]: this is not a point of a board of size 9"),
        ("(;SZ[25])", "a.sgf:1:5: SZ: a board has 1 to 19 rows and columns"),
        ("(;C[é\\", "a.sgf:1:4: this `[` is never closed"),
        ("(;B[aa]", "a.sgf:1:1: this game has no closing `)`"),
        ("(;b[aa])", "a.sgf:1:4: this value has no property name"),
        ("(;GM[3])", "not a record of Go"),
        (
            &format!("(;{}", "(;B[]".repeat(200_000) + &")".repeat(200_001)),
            "the limit is 5000 moves",
        ),
        (
            &format!("(;AB{})", "[aa:ss]".repeat(200_000)),
            "a.sgf:1:96: AB[aa:ss]: the limit is 5000",
        ),
        (&"(;AB[aa:ss])".repeat(30_000), "the limit is 10000000 moves and setup stones"),
    ] {
        let error = parse(text).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
