//! Screens, patterns in playouts, ablations and the champions.

use crate::support::{Desk, assert_has, number, responses};

const SCREEN: &str = r#"kind = "rbgp"
game.size = 5
agent.playouts = 20
[rbgp]
method = "screen"
charge_time = true
max_games = 2500
validation_games = 200
screen = { pool = 20, round_games = 192 }
"#;

#[test]
fn a_screen_makes_a_stronger_agent_the_same_on_any_threads_and_its_games_replay() {
    let desk = Desk::new(SCREEN);
    desk.succeed("gridrace run job.toml --threads 1 --set rbgp.max_games=500");
    desk.succeed("gridrace run job.toml --threads 1 --set rbgp.max_games=2500");
    desk.succeed("gridrace run job.toml --threads 3 --out runs/wide");
    assert_eq!(desk.read("runs/job/agent.toml"), desk.read("runs/wide/agent.toml"));
    let summary = desk.summary("wide");
    assert!(number(&summary["validation"]["low"]) > 0.5, "{summary}");
    assert_eq!(summary["bundles"][0]["method"], "betting");
    assert_eq!(number(&summary["games"]), number(&summary["search_games"]) + 200.0);
    desk.succeed("gridrace report runs/job");
    let curve = desk.read("report/figures/strength-by-games.csv");
    assert!(
        curve.lines().skip(2).all(|row| !row.ends_with(',')),
        "a baseline lacks its interval:\n{curve}"
    );
    let exported = desk.succeed("gridrace export runs/wide --out games --games 70,300,500").stdout;
    assert_has(
        &exported,
        &format!("a table of {} games and 3 SGF files (3 replayed)", summary["games"]),
    );
}

#[test]
fn a_screen_with_nothing_to_try_ends() {
    let desk = Desk::new(SCREEN);
    desk.succeed("gridrace run job.toml --set game.size=1 --set rbgp.screen.playout_trials=0");
    assert_eq!(desk.summary("job")["stop_reason"], "no_candidates");
}

#[test]
fn keys_that_do_not_go_with_the_method_or_the_game_are_refused() {
    for (setting, cause) in [
        ("rbgp.method=race", "rbgp.screen"),
        (
            "rbgp.candidates=[{diagram='@',playout=9}] --set rbgp.screen.rounds=first",
            "can tell 0 apart",
        ),
        ("rbgp.lambda=4", "a screen races one bundle"),
        ("rbgp.screen.round_games=100", "must be a multiple of 32"),
        ("rbgp.screen.rounds=[]", "must list 1 to 1,000 opponents"),
        ("agent.patterns=[{diagram='*W',playout=50}]", "cannot see all the cells"),
        ("agent.patterns=[{diagram='*X',playout=101}]", "agent.patterns.0.playout"),
        ("agent.file=go9-champion", "this agent plays go, not nogo"),
    ] {
        assert_has(
            &Desk::new(SCREEN).expect(2, &format!("gridrace run job.toml --set {setting}")).stderr,
            cause,
        );
    }
}

#[test]
fn an_ablation_tells_a_pattern_that_matters_from_one_that_never_fires() {
    let patterns = "[{diagram = '@', playout = 100}, {diagram = '#*#', weight = 9}]";
    let desk = Desk::new(format!(
        "kind = 'ablation'\ngame.size = 6\nablation.games = 128\nagent.patterns = {patterns}"
    ));
    assert_has(&desk.succeed("gridrace run job.toml").stdout, "1 of 2 patterns");
    let rows = &desk.summary("job")["patterns"];
    assert!(number(&rows[0]["low"]) > 0.6 && rows[0]["is_clear"] == true);
    assert!(rows[1]["score"] == 0.5 && rows[1]["is_clear"] == false);
    assert_has(
        &desk.expect(2, "gridrace run job.toml --out other --set agent.patterns=[]").stderr,
        "no pattern to leave out",
    );
}

#[test]
fn the_go_and_hex_champions_beat_longer_searches_of_their_baselines() {
    for (game, size, playouts) in [("go", 9, 100), ("hex", 11, 5000)] {
        let players = format!(
            "[{{ agent = '{game}{size}-champion', playouts = 30 }}, {{ playouts = {playouts} }}]"
        );
        let desk = Desk::new(format!(
            "kind = 'match'\ngame = {{ name = '{game}', size = {size} }}\nmatch = {{ games = 60, random_moves = 2 }}\nplayers = {players}"
        ));
        desk.succeed("gridrace run job.toml");
        assert!(
            number(&desk.summary("job")["players"][0]["low"]) > 0.5,
            "{:#}",
            desk.summary("job")
        );
    }
}

#[test]
fn champions_play_by_name_and_a_run_keeps_its_copy() {
    let players = "[{name = 'champion', agent = 'NoGo9-Champion', playouts = 100}, {name = 'baseline', playouts = 100}]";
    let desk = Desk::new(format!("kind = 'match'\nmatch.games = 64\nplayers = {players}"));
    desk.succeed("gridrace run job.toml --set match.games=32");
    desk.succeed("gridrace run job.toml");
    assert!(number(&desk.summary("job")["players"][0]["low"]) > 0.7);
    assert_eq!(
        desk.read("runs/job/inputs/players.0.agent.toml"),
        include_str!("../../agents/nogo9-champion.toml")
    );
    assert_eq!(
        desk.read("runs/job/inputs/players.0.model.json"),
        include_str!("../../agents/nogo9-champion.json")
    );
    desk.succeed("gridrace run runs/job/job.toml --out runs/job");

    let line = "gridrace gtp --game nogo --agent nogo9-champion --playouts 1 --threads 1";
    assert!(!responses(&desk, line, "lz-genmove_analyze b 100\n")[0].contains("prior 10000"));
    let answers = responses(
        &desk,
        "gridrace gtp --game go --agent go9-champion --playouts 50",
        "genmove b\n",
    );
    assert!(answers[0].starts_with("= ") && answers[0].len() == 4, "{answers:?}");
}
