use super::*;
use crate::config::Input;
use crate::error::Result;
use crate::games::{Board, GameName, Rules};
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
    ] {
        let error = parse(text).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
