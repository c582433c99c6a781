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

#[test]
fn a_go_session_has_handicaps_ko_passes_and_scores() {
    assert_session(
        "gridrace gtp --game go --playouts 500 --threads 1 --seed 1",
        &[
            "fixed_handicap 10 -> ? invalid number of stones",
            "fixed_handicap 3 -> = C3 G7 C7",
            "undo -> ? cannot undo",
            "set_free_handicap A1 B1 -> ? board not empty",
            "gogui-rules_side_to_move -> = white",
            "boardsize 4 2 -> =",
            "set_free_handicap A1 A1 -> ? bad vertex list",
            "set_free_handicap A1 B2 -> =",
            "play w B1 -> =",
            "play w C2 -> =",
            "play w D1 -> =",
            "play b C1 -> =",
            "play w B1 -> ? illegal move",
            "gogui-rules_board -> = \n.XO.\nX.XO",
            "gogui-rules_captured_count -> = 1 0",
            "komi 0.25 -> =",
            "final_status_list dead -> = D1 C2",
            "final_score -> = B+7.75",
            "play w pass -> =",
            "gogui-rules_final_result -> = unknown",
            "genmove b -> = pass",
            "gogui-rules_legal_moves -> =",
            "gogui-rules_final_result -> = B+7.75",
            "loadsgf gone.sgf -> ? cannot load file: cannot read gone.sgf: No such file or directory (os error 2)",
        ],
    );
}

#[test]
fn fixed_handicaps_are_gnu_gos() {
    let commands: String = (6..=19)
        .flat_map(|size| {
            (1..=10).map(move |count| {
                format!("boardsize {size}\nclear_board\nfixed_handicap {count}\n")
            })
        })
        .collect();
    let [theirs, ours] =
        [&format!("{} --mode gtp", crate::engines::GNU_GO), "gridrace gtp --game go"].map(|line| {
            let sorted = |answer: String| {
                answer.strip_prefix('=').map(|stones| {
                    stones.split(' ').map(String::from).collect::<std::collections::BTreeSet<_>>()
                })
            };
            responses(&Desk::new(""), line, &commands).into_iter().map(sorted).collect::<Vec<_>>()
        });
    for (step, (theirs, ours)) in theirs.iter().zip(&ours).enumerate() {
        assert_eq!(theirs, ours, "{} stones on size {}", step / 3 % 10 + 1, step / 30 + 6);
    }
}

#[test]
fn it_captures_dead_stones_before_passing_and_resigns_a_lost_game() {
    let desk = Desk::new("");
    desk.write("a game.sgf", "(;SZ[7]KM[0.5]AB[da:dg][ab:cb]AW[ea:eg][fd:gd][be];B[cc];W[])");
    let answers = responses(
        &desk,
        "gridrace gtp --game go --playouts 3000 --threads 1 --seed 1",
        "loadsgf a game.sgf\nfinal_status_list dead\ngenmove b\nkomi 40\ngenmove b\nloadsgf a game.sgf 1\nall_legal w\nclear_board\nplace_free_handicap 11\n",
    );
    assert_eq!((answers[1].as_str(), answers[4].as_str()), ("= B3", "= resign"), "{answers:?}");
    assert!(answers[2].len() == 4 && answers[6].contains("C5"), "{answers:?}");
    assert_eq!(answers[8].split(' ').count(), 1 + 11);
}

#[test]
fn every_result_takes_off_the_stones_that_it_calls_dead() {
    let desk = Desk::new("");
    desk.write("a.sgf", crate::referee::ONE_DEAD_STONE);
    let commands = "loadsgf a.sgf\nplay b pass\nplay w pass\nfinal_status_list dead\nfinal_score\ngogui-rules_final_result\n";
    let answers = responses(&desk, "gridrace gtp --game go", commands);
    assert_eq!(answers[3..], ["= A7", "= B+1.5", "= B+1.5"]);
}

#[test]
fn a_model_or_a_book_is_refused_where_it_does_not_fit_and_never_dropped() {
    let desk =
        Desk::new("game.size = 7\nkind = 'match'\nplayers = [{ agent = 'nogo9-champion' }, {}]");
    desk.write("small.sgf", "(;SZ[7])");
    let line = "gridrace gtp --game nogo --playouts 5 --threads 1";
    let champion = format!("{line} --agent nogo9-champion");
    for line in ["gridrace run job.toml", &format!("{champion} --size 7")] {
        assert_has(&desk.expect(2, line).stderr, "such as `nogo9-patterns`");
    }
    let answers =
        responses(&desk, &champion, "boardsize 7\nloadsgf small.sgf\ngogui-rules_board_size\n");
    answers[..2].iter().for_each(|answer| assert_has(answer, "size 9, not 7"));
    assert_eq!(answers[2], "= 9");

    // A session may begin under other rules, and then come to the book's one command at a time.
    let positions = "[{ \"moves\": \"\", \"play\": \"A1\" }]";
    desk.write(
        "book.json",
        format!(
            r#"{{ "format": 1, "game": "go", "size": "5", "komi": 2.5, "positions": {positions} }}"#
        ),
    );
    let commands = "genmove b\nlz-analyze\nboardsize 5\nplace_free_handicap 2\nkomi 2.5\nkomi 3.5\ngenmove b\n";
    let answers = responses(&desk, "gridrace gtp --game go --book book.json", commands);
    let is_refused = answers.iter().map(|answer| answer.starts_with("? this book is for size 5"));
    assert_eq!(Vec::from_iter(is_refused), [true, true, false, true, false, true, false]);
    assert!(["= A1", "= A5", "= E1", "= E5"].contains(&&*answers[6]), "{answers:?}");
}

#[test]
fn the_librarys_player_refuses_a_board_that_its_model_does_not_fit() {
    use gridrace::{Agent, Board, GameName, Player, Rules};
    let agent = Agent::load("nogo9-champion", GameName::NoGo).unwrap();
    let board = Board::new(Rules::new(GameName::NoGo, "7".parse().unwrap()));
    assert_has(&Player::new(agent, 1).choose(&board).unwrap_err().to_string(), "size 9, not 7");
}

#[test]
fn an_analysis_streams_until_the_next_command() {
    use std::io::{BufRead, BufReader, Write};
    let desk = Desk::new("");
    let mut engine = desk.spawn("gridrace gtp --game go --playouts 100");
    let (mut input, mut lines) = (
        engine.stdin.take().unwrap(),
        BufReader::new(engine.stdout.take().unwrap()).lines().map(Result::unwrap),
    );
    writeln!(input, "5 lz-analyze b 5").unwrap();
    assert_eq!(lines.next().unwrap(), "=5");
    let visits = |line: String| {
        line.split("visits ")
            .skip(1)
            .map(|rest| rest.split(' ').next().unwrap().parse::<u32>().unwrap())
            .sum::<u32>()
    };
    let first = lines.next().unwrap();
    assert_eq!(
        first.split(' ').skip(1).step_by(2).take(7).collect::<Vec<_>>(),
        ["move", "visits", "winrate", "prior", "lcb", "order", "pv"]
    );
    assert!(visits(first) < visits(lines.nth(2).unwrap()));

    writeln!(input, "6 lz-genmove_analyze b 100\nquit").unwrap();
    let rest: Vec<_> = lines.skip_while(|line| !line.is_empty()).collect();
    assert!(
        rest[1] == "=6"
            && rest[2].starts_with("info move")
            && rest[3].starts_with("play ")
            && rest[4].is_empty(),
        "{rest:?}"
    );
    assert!(engine.wait().unwrap().success());
}

#[test]
fn an_analysis_keeps_to_its_avoid_and_allow_clauses_and_the_next_is_free_of_them() {
    let launcher = if cfg!(feature = "mpi") { "mpirun -n 2" } else { "" };
    let clauses = [
        "avoid b B2:D4,pass 1 avoid w A1 30",
        "minmoves 3 allow b B2 1 allow b d4 1 avoid b pass 1",
        "",
        "avoid b Z 1",
    ];
    let commands: String = clauses
        .iter()
        .map(|clause| format!("lz-genmove_analyze b interval 10 {clause}\nundo\n"))
        .collect();
    let line =
        format!("{launcher} gridrace gtp --game go --size 5 --playouts 2000 --threads 1 --seed 1");
    let answers = responses(&Desk::new(""), &line, &commands);
    let moves = |index: usize| {
        let words: Vec<_> = answers[2 * index].split_whitespace().collect();
        let named = words.windows(2).filter(|pair| ["move", "play"].contains(&pair[0]));
        std::collections::BTreeSet::from_iter(named.map(|pair| pair[1]))
    };
    let is_on_the_edge = |mv: &&str| mv.contains(['A', 'E', '1', '5']);
    assert!(moves(0).len() > 1 && moves(0).iter().all(is_on_the_edge), "{}", answers[0]);
    assert_eq!(Vec::from_iter(moves(1)), ["B2", "D4"]);
    assert!(moves(2).contains("C3"), "{}", answers[4]);
    assert_eq!(answers[6], "? syntax error");
}

#[test]
fn gogui_and_lizzie_get_the_answers_that_their_sources_read() {
    assert_session(
        "gridrace gtp --game connect4",
        &[
            concat!("version -> = 0.17.0 (gridrace ", env!("CARGO_PKG_VERSION"), ")"),
            "gogui-rules_board_size -> = 7 6",
            "boardsize 7 -> =",
            "gogui-rules_board_size -> = 7 6",
        ],
    );
    assert_session(
        "gridrace gtp --game hex --size 2",
        &[
            "play B A1 -> =",
            "play W swap-sides -> =",
            "gogui-rules_board -> = \n..\nX.",
            "gogui-rules_legal_moves -> = A2 B2 B1",
        ],
    );
}

#[test]
fn an_analysis_shows_a_proven_loss_and_proves_nothing_from_its_clauses() {
    let lost = "play b 4\nplay w 4\nplay b 5\nplay w 5\nplay b 6\nlz-genmove_analyze w\n";
    assert_has(&responses(&Desk::new(""), "gridrace gtp --game connect4", lost)[5], "winrate 0 ");
    let line = "gridrace gtp --game nogo --size 7 --playouts 500 --threads 1";
    let answer = responses(&Desk::new(""), line, "lz-genmove_analyze b allow b D4 3\n").remove(0);
    assert!(answer.contains("move D4 visits 500") && !answer.contains("winrate 0 "), "{answer}");
}
