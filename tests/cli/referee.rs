//! How outside engines are set up, timed, counted and ended.

use serde_json::json;

use crate::engines::GNU_GO;
use crate::support::*;

/// Black leads by 1.5, but only if the white stone at A7 is dead.
pub const ONE_DEAD_STONE: &str = "(;SZ[9]AB[ea:ei][bc][ad]AW[fa:fi][ge:ie][ac])";

/// Two games of Go between `one` and `two`, scripted engines in directories of those names.
fn scripted(game: &str, settings: &str, [one, two]: [&str; 2]) -> Desk {
    let player = |name, keys| {
        format!("[[players]]\nname = '{name}'\ncommand = ['{SCRIPTED}']\ncwd = '{name}'\n{keys}\n")
    };
    let desk = Desk::new(format!(
        "kind = 'match'\ngame = {{ name = 'go', {game} }}\n[match]\ngames = 2\n{settings}\n{}{}",
        player("one", one),
        player("two", two)
    ));
    desk.write("one/heard", "");
    desk.write("two/heard", "");
    desk.write("opening.sgf", ONE_DEAD_STONE);
    desk
}

const RUN: &str = "gridrace run job.toml --threads 1";

fn endings(desk: &Desk) -> serde_json::Value {
    desk.events("job", "result")[0]["endings"].clone()
}

#[test]
fn gnu_gos_dead_stones_are_taken_off_before_the_count() {
    let command = [
        GNU_GO,
        "--mode",
        "gtp",
        "--level",
        "1",
        "--seed",
        "1",
        "--chinese-rules",
        "--never-resign",
    ];
    let desk = scripted("size = 9", "openings = 'opening.sgf'", ["", ""]);
    desk.write(
        "job.toml",
        desk.read("job.toml").replace(&format!("['{SCRIPTED}']"), &format!("{command:?}")),
    );
    desk.succeed(RUN);
    assert_eq!(
        (endings(&desk), &desk.summary("job")["disputed_games"]),
        (json!(["B+1.5", "B+1.5"]), &json!(0))
    );
}

#[test]
fn a_game_on_which_the_engines_disagree_is_marked() {
    let lists =
        ["env = { KNOWS = 'final_status_list', DEAD = 'a7' }", "env.KNOWS = 'final_status_list'"];
    let desk = scripted("size = 9", "openings = 'opening.sgf'", lists);
    assert_has(&desk.succeed(RUN).stderr, "warning: 2 games ended in a dispute about dead stones");
    assert_eq!(
        (endings(&desk), &desk.summary("job")["disputed_games"]),
        (json!(["B+1.5", "B+1.5"]), &json!(2))
    );
    let dispute =
        json!({ "game": 0, "black": "A7", "white": "", "referee": "A7", "is_decisive": true });
    assert_eq!(desk.events("job", "result")[0]["disputes"][0], dispute);
}

#[test]
fn a_handicap_goes_through_the_command_that_an_engine_lists() {
    for (knows, sent) in [
        ("set_free_handicap fixed_handicap", "set_free_handicap C3 G7\n"),
        ("fixed_handicap", "fixed_handicap 2\n"),
        ("", "play B C3\nplay B G7\n"),
    ] {
        let desk = scripted("size = 9, handicap = 2", "", [&format!("env.KNOWS = '{knows}'"), ""]);
        desk.succeed(RUN);
        let heard = desk.read("one/heard");
        assert_eq!(
            (heard.matches(sent).count(), heard.contains("play B C3")),
            (2, knows.is_empty()),
            "{heard}"
        );
    }
}

#[test]
fn an_opening_says_who_moves_first_and_is_then_no_handicap() {
    let keys = "env = { MOVE = 'resign', KNOWS = 'set_free_handicap' }";
    let desk = scripted("size = 9", "openings = 'opening.sgf'", [keys; 2]);
    desk.write("opening.sgf", "(;SZ[9]AB[cc][gg]PL[B])");
    desk.succeed(RUN);
    assert_eq!(endings(&desk), json!(["W+R", "W+R"]));
    assert_has(&desk.read("one/heard"), "play B C7\nplay B G3\ngenmove B");
}

#[test]
fn an_engine_gets_its_setup_once_and_time_to_quit() {
    let desk = scripted("size = 5", "", ["setup = ['visits 40', 'ponder off']", ""]);
    desk.succeed(&format!("{RUN} --set players.0.env.MOVE=resign"));
    let heard = desk.read("one/heard");
    assert!(
        heard.starts_with("start \nlist_commands \nvisits 40\nponder off\nboardsize 5\n"),
        "{heard}"
    );
    assert!(heard.ends_with("quit \nsaved\n") && heard.matches("visits").count() == 1, "{heard}");
    assert_eq!(endings(&desk), json!(["W+R", "B+R"]));

    let refused =
        desk.expect(1, &format!("{RUN} --out runs/refused --set players.0.setup=['nonsense']"));
    assert_has(&refused.stderr, "refused `nonsense`");
    let two_lines =
        desk.expect(2, &format!("{RUN} --out runs/lines --set players.0.setup=[\"a\\nquit\"]"));
    assert_has(&two_lines.stderr, "must be one GTP command");
    assert_has(
        &desk.expect(1, &format!("{RUN} --out runs/away --set players.0.cwd=nowhere")).stderr,
        "failed in nowhere",
    );
}

#[test]
fn loading_at_the_first_move_loses_no_game_and_slow_thought_still_does() {
    for (habit, forfeits) in [("LOAD", 0), ("THINK", 1)] {
        let desk = scripted("size = 5", "main_time = '2s'", [&format!("env.{habit} = 3"), ""]);
        desk.succeed(RUN);
        assert_eq!(desk.summary("job")["forfeits"], forfeits);
    }
}

#[cfg(feature = "mpi")]
#[test]
fn an_engine_that_fails_on_one_rank_alone_stops_the_run_and_has_its_host_named() {
    let desk = scripted("size = 5", "", ["env.THINK = 0.05", "env.CRASH = ''"]);
    let run = format!("{RUN} --set match.games=40");
    let stderr = desk.expect(1, &format!("mpirun -n 2 {run} : -n 1 env CRASH=1 {run}")).stderr;
    let host = desk.status("job")["ranks"][2]["host"].as_str().unwrap().to_owned();
    assert_has(&stderr, &format!("In the last, on {host}, it ended during"));
}

#[test]
fn a_resume_notices_that_an_engines_program_or_script_has_changed() {
    for command in
        ["['./engine']", "['sh', '-e', 'engine']", "['nice', '-n', '1', 'env', 'A=b', './engine']"]
    {
        let desk = scripted("size = 5", "", ["", ""]);
        desk.write(
            "job.toml",
            desk.read("job.toml").replacen(&format!("['{SCRIPTED}']"), command, 1),
        );
        desk.copy_in(SCRIPTED.as_ref(), "one/engine");
        desk.succeed(RUN);
        let hash = desk.succeed("sha256sum one/engine").stdout;
        assert_eq!(desk.events("job", "start")[0]["programs"]["one"], hash[..64]);
        assert!(!desk.succeed(&format!("{RUN} --set match.games=4")).stderr.contains("changed"));

        desk.write("one/engine", desk.read("one/engine") + "# version 2\n");
        assert_has(
            &desk.expect(2, &format!("{RUN} --set match.games=6")).stderr,
            "the program of player `one`",
        );
        // An older run has the hash in its log alone.
        std::fs::remove_file(desk.path("runs/job/inputs/players.0.command.json")).unwrap();
        assert_has(&desk.expect(2, RUN).stderr, "the program of one has changed");
    }
}

/// The sides claim three cells. It is a referee, or an engine that takes the last free one.
const CELLS: &str = r#"
while read -r command color move; do
    answer=
    case $command in
        list_commands) answer='gogui-rules_board_size' ;;
        boardsize) [ "$color $move" = '3 ' ] || exit 4 ;;
        clear_board) free=' 1 2 3' turn=Black ;;
        genmove) move=${free##* }; answer=${move:=pass} ;;
        *board_size) answer='3 3 hex' ;;
        *side_to_move) answer="$turn to move" ;;
        *legal_moves) answer="$free $1" ;;
        *final_result) answer=$2; [ -z "$free" ] || answer='Still playing' ;;
    esac
    case $command in play | genmove)
        case $free in *" $move"*) free=${free%% $move*}${free#* $move} ;; esac
        turn=Black; [ "$color" = W ] || turn=White
        [ "$command" = play ] || echo "$move" >> chosen
    esac
    printf '= %s\n\n' "$answer"
done"#;

/// `extra` is always among the referee's legal moves.
fn cells(extra: &str, result: &str, random_moves: usize) -> Desk {
    let desk = Desk::new(format!(
        "kind = 'match'\nmatch = {{ games = 2, random_moves = {random_moves} }}
        game = {{ name = 'external', referee = ['sh', 'cells.sh', '{extra}', '{result}'] }}
        players = [{{ command = ['sh', 'cells.sh'] }}, {{ command = ['sh', 'cells.sh'] }}]"
    ));
    desk.write("cells.sh", CELLS);
    desk
}

#[test]
fn a_referee_may_answer_in_goguis_words_and_list_a_pass_for_ever() {
    let desk = cells("pass", "Black wins by 1 point.", 0);
    desk.succeed(RUN);
    assert_eq!(endings(&desk), json!(["B+", "B+"]));
    assert_eq!(desk.events("job", "result")[0]["moves"][0], "B 3 W 2 B 1 W pass B pass");
}

#[test]
fn a_game_that_its_referee_never_ends_stops_the_run_and_is_no_draw() {
    let desk = cells("pass", "unknown", 0);
    assert_has(&desk.expect(1, RUN).stderr, "did not end a game in 10000 moves");
    assert!(desk.events("job", "result").is_empty());
}

#[test]
fn a_random_opening_neither_passes_nor_ends_an_external_game() {
    for (extra, chosen_moves) in [("", 2), ("pass", 6)] {
        let desk = cells(extra, "white", 9);
        desk.succeed(RUN);
        assert_eq!(endings(&desk), json!(["W+", "W+"]));
        // In each game, the engines are left the last cell and any passes.
        let chosen = desk.read("chosen");
        assert_eq!(
            (chosen.lines().count(), chosen.matches("pass").count()),
            (chosen_moves, chosen_moves - 2)
        );
    }
}
