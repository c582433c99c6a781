//! `gridrace gtp`.

use crate::support::*;

/// Checks a session, written as each command, ` -> ` and its response.
pub fn assert_session(line: &str, script: &[&str]) {
    let (commands, expected): (Vec<_>, Vec<_>) =
        script.iter().map(|step| step.split_once(" -> ").unwrap()).unzip();
    let answers = responses(&Desk::new(""), line, &commands.join("\r\n"));
    assert_eq!(
        commands.iter().zip(answers.iter().map(String::as_str)).collect::<Vec<_>>(),
        commands.iter().zip(expected).collect::<Vec<_>>()
    );
}

#[test]
fn a_nogo_session_follows_the_protocol_and_the_rules() {
    assert_session(
        "gridrace gtp --game nogo --size 2x3 --playouts 100",
        &[
            "\u{feff}7 protocol_version # a comment -> =7 2",
            "\n\t\nknown_command\tgenmove -> = true",
            "8 frobnicate -> ?8 unknown command",
            "boardsize 20 -> ? unacceptable size",
            "undo -> ? cannot undo",
            "play B a1 -> =",
            "play white B1 -> =",
            "all_legal white -> = C1 B2 C2",
            "play w A2 -> ? illegal move",
            "play b pass -> ? illegal move",
            "play b D1 -> ? illegal move",
            "play red C1 -> ? syntax error",
            "list_stones black -> = A1",
            "showboard -> = \n 2 . . .\n 1 X O .\n   A B C",
            "final_score -> ? cannot score",
            "boardsize 3 1 -> =",
            "genmove b -> = B1",
            "genmove w -> = resign",
            "final_score -> = B+",
            "undo -> =",
            "list_stones b -> =",
            "quit -> =",
        ],
    );
}

#[test]
fn an_endless_line_is_refused_and_the_session_goes_on() {
    let answers = responses(
        &Desk::new(""),
        "gridrace gtp --game nogo",
        &format!("{}\nname\n", "x".repeat(200_000)),
    );
    assert_eq!(answers, ["? a command is at most 65536 bytes", "= gridrace"]);
}

/// Has `line` play a 5x5 NoGo game against itself, and checks that it ends.
pub fn assert_plays_a_whole_game(line: &str) {
    let answers = responses(
        &Desk::new(""),
        line,
        &format!("{}final_score\nquit\n", "genmove b\ngenmove w\n".repeat(13)),
    );
    assert!(
        answers[..10].iter().all(|answer| answer.len() == 4) && answers[25] == "= resign",
        "{answers:?}"
    );
    assert!(["= B+", "= W+"].contains(&answers[26].as_str()), "{answers:?}");
}

#[test]
fn threads_play_a_whole_game_on_a_clock() {
    assert_plays_a_whole_game("gridrace gtp --game nogo --size 5 --time 5ms --threads 3");
}
