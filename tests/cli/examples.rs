//! The programs in examples/, each with the whole command line.

use std::collections::BTreeMap;
use std::path::Path;

use gridrace::{
    AgentSettings, Color, Error, Estimate, Game, JobKind, Matchup, Move, Outcome, PlayoutEnd,
    PlayoutStart, Rules, Size,
};

use crate::support::*;

const OTHELLO: &str = include_str!("../../examples/othello.toml");
const CLIMB: &str = include_str!("../../examples/hill_climb.toml");

fn example(name: &str) -> String {
    let program = Path::new(GRIDRACE).with_file_name("examples").join(name);
    assert!(program.exists(), "build the examples first, as a plain `cargo test` does");
    program.display().to_string()
}

#[test]
fn an_added_game_is_played_resumed_shown_reported_and_exported() {
    let (desk, othello) = (Desk::new(OTHELLO), example("othello"));
    desk.succeed(&format!("{othello} run job.toml --set match.games=20"));
    desk.succeed(&format!("{othello} run job.toml --set match.games=60"));
    let score = number(&desk.summary("job")["players"][0]["score"]);
    assert!(score > 0.7, "{score}");
    if cfg!(feature = "mpi") {
        desk.succeed(&format!(
            "mpirun -n 3 {othello} run job.toml --set match.games=60 --out runs/ranks"
        ));
        assert_eq!(desk.summary("ranks")["pairings"], desk.summary("job")["pairings"]);
    }

    let status: serde_json::Value =
        desk.succeed(&format!("{othello} status --json runs/job")).stdout.parse().unwrap();
    assert_eq!((number(&status["games"]), number(&status["restarts"])), (60.0, 1.0));
    desk.succeed(&format!("{othello} report runs/job"));
    assert_has(&desk.read("report/index.html"), "“strong” scores");
    desk.succeed(&format!("{othello} export runs/job --out games"));
    for part in ["GM[0]", "SZ[6]RU[othello]", "AB[dd][cc]AW[cd][dc]"] {
        assert_has(&desk.read("games/game-000059.sgf"), part);
    }
    desk.succeed(&format!(
        "{othello} check job.toml --out again --set match.openings=games/game-000059.sgf --set match.opening_moves=4"
    ));
    assert_has(&desk.expect(2, "gridrace status runs/job").stderr, "`othello` is not a game");
}

#[test]
fn an_added_game_has_its_passes_its_draws_and_its_own_boards() {
    let (desk, othello) = (Desk::new(OTHELLO), example("othello"));
    desk.succeed(&format!("{othello} run job.toml --set game.size=4 --set players.0.playouts=2 --set players.1.playouts=2"));
    let results = serde_json::Value::from(desk.events("job", "result"));
    let has = |field: &str, part| {
        results.as_array().unwrap().iter().any(|result| result[field].to_string().contains(part))
    };
    assert!(has("moves", "pass") && has("results", "D"));
    let refusal =
        desk.expect(2, &format!("{othello} run job.toml --set game.size=7 --out odd")).stderr;
    assert_has(&refusal, "game.size: Othello is played on 4x4, 6x6 or 8x8");

    let commands = "gogui-rules_legal_moves\nplay b A1\nplay b D3\nboardsize 9\ngenmove w\n";
    let answers =
        responses(&desk, &format!("{othello} gtp --game othello --playouts 50"), commands);
    assert_eq!(answers[..4], ["= D3 C4 F5 E6", "? illegal move", "=", "? unacceptable size"]);
    assert!(["= C3", "= E3", "= C5"].contains(&&*answers[4]), "{answers:?}");
}

#[test]
fn the_methods_work_on_an_added_game() {
    let othello = example("othello");
    for (kind, settings) in
        [("rbgp", "max_games = 256, lambda = 4"), ("book", "max_generations = 2, lambda = 16")]
    {
        let desk = Desk::new(format!(
            "kind = '{kind}'\ngame = {{ name = 'othello', size = 4 }}\nagent.playouts = 10\n{kind} = {{ {settings}, validation_games = 20 }}"
        ));
        desk.succeed(&format!("{othello} run job.toml"));
        assert_eq!(desk.summary("job")["validation"]["games"], 20);
        let answers = responses(
            &desk,
            &format!("{othello} gtp --game othello --size 4 --agent runs/job/agent.toml"),
            "genmove b\n",
        );
        assert!(["= B1", "= A2", "= D3", "= C4"].contains(&&*answers[0]), "{answers:?}");
    }
}

#[test]
fn an_added_job_kind_gains_and_gives_one_answer_however_it_is_run() {
    let (desk, climb) = (Desk::new(CLIMB), example("hill_climb"));
    let launcher = if cfg!(feature = "mpi") { "mpirun -n 3" } else { "" };
    assert_has(
        &desk.succeed(&format!("{launcher} {climb} run job.toml")).stdout,
        "; exploration is ",
    );
    let summary = desk.summary("job");
    assert!(
        number(&summary["state"]["value"]) < 1.0 && number(&summary["validation"]["low"]) > 0.5,
        "{summary}"
    );
    assert_eq!(summary["stop_reason"], "no_matches");

    desk.succeed(&format!("{climb} run job.toml --set climb.max_steps=1 --out runs/extended"));
    assert_eq!(desk.summary("extended")["stop_reason"], "max_steps");
    desk.succeed(&format!("{climb} run job.toml --out runs/extended"));
    assert_eq!(desk.read("runs/extended/agent.toml"), desk.read("runs/job/agent.toml"));

    assert_has(&desk.succeed(&format!("{climb} status runs/job")).stdout, "validation");
    desk.succeed(&format!("{climb} report runs/job"));
    assert_has(&desk.read("report/figures/measure-0.csv"), "Step,exploration");
    desk.succeed(&format!("{climb} export runs/job --out tables"));
    assert_has(&desk.read("tables/log_step.csv"), "state_value");
    assert_eq!(
        desk.read("tables/games.csv").lines().count() as f64,
        1.0 + number(&summary["games"])
    );
}

#[test]
fn an_added_job_kind_refuses_bad_settings_by_their_place() {
    let (desk, climb) = (Desk::new(CLIMB), example("hill_climb"));
    for (change, cause) in [
        ("climb.pears=3", "did you mean `pairs`"),
        ("agent.exploration=0", "must start above 0"),
        ("climb.key=speed", "climb: speed"),
    ] {
        assert_has(
            &desk.expect(2, &format!("{climb} check job.toml --set {change}")).stderr,
            cause,
        );
    }
}

/// A row that the sides fill, with the fault of this number.
#[derive(Clone, PartialEq)]
struct Faulty<const FAULT: usize>(u8);

impl<const FAULT: usize> Game for Faulty<FAULT> {
    const NAME: &'static str = ["off-board", "twice", "endless", "shared-luck", "lopsided"][FAULT];
    const IS_SYMMETRIC: bool = FAULT == 4;
    const SIZE: (u8, u8) = (1, 4);

    fn start(_: Size) -> Self {
        Self(0)
    }

    fn stone(&self, _: u8, column: u8) -> Option<Color> {
        (column < self.0).then_some(Color::Black)
    }

    fn legal_moves(&self, _: Color) -> Vec<Move> {
        let next = (self.0 < if FAULT == 0 { 5 } else { 4 })
            .then_some(Move::Place { row: 0, column: self.0 });
        next.into_iter()
            .chain(next.filter(|_| FAULT == 1))
            .chain((FAULT == 2).then_some(Move::Pass))
            .collect()
    }

    fn play(&mut self, _: Color, mv: Move) {
        self.0 += u8::from(mv != Move::Pass);
    }

    fn outcome(&self, _: Color) -> Outcome {
        Outcome::Draw
    }

    fn play_out(starts: Vec<PlayoutStart<Self>>) -> Vec<PlayoutEnd> {
        let outcome =
            if FAULT == 3 && starts.len() > 1 { Outcome::Win(Color::Black) } else { Outcome::Draw };
        starts.iter().map(|_| PlayoutEnd::new(outcome, Vec::new())).collect()
    }
}

#[test]
fn the_conformance_suite_names_each_fault() {
    fn complaint<G: Game>() -> String {
        let check =
            || gridrace::check_game(Rules::new(gridrace::add_game::<G>(), "1x4".parse().unwrap()));
        let panic = std::panic::catch_unwind(check).unwrap_err();
        panic
            .downcast_ref::<String>()
            .cloned()
            .unwrap_or_else(|| panic.downcast_ref::<&str>().unwrap().to_string())
    }
    assert_has(&complaint::<Faulty<0>>(), "off the board");
    assert_has(&complaint::<Faulty<1>>(), "listed twice");
    assert_has(&complaint::<Faulty<2>>(), "was not over");
    assert_has(&complaint::<Faulty<3>>(), "depends on the others of its batch");
    assert_has(&complaint::<Faulty<4>>(), "mirrored board has other legal moves");
}

/// Has no keys, and keeps each step's score under the step's number.
struct Diary(AgentSettings);

impl JobKind for Diary {
    const NAME: &'static str = "diary";
    type Settings = ();
    type State = BTreeMap<u32, f64>;

    fn new((): (), agent: AgentSettings, _: u64) -> Result<(Self, Self::State), Error> {
        assert_has(&agent.with("threads", 4).unwrap_err().to_string(), "only the job's");
        Ok((Self(agent), BTreeMap::new()))
    }

    fn batch(&self, _: &Self::State) -> Vec<Matchup> {
        vec![Matchup::new(self.0.clone(), self.0.clone(), 1)]
    }

    fn step(&self, state: &Self::State, scores: &[Estimate]) -> Self::State {
        state.clone().into_iter().chain([(state.len() as u32, scores[0].score)]).collect()
    }

    fn best(&self, _: &Self::State) -> AgentSettings {
        self.0.clone()
    }
}

#[test]
fn an_added_kind_may_have_no_keys_and_any_state() {
    gridrace::add_job_kind::<Diary>();
    let desk =
        Desk::new("kind = 'diary'\ngame.size = 4\ndiary = { max_steps = 3, validation_games = 2 }");
    gridrace::Run::new(desk.path("job.toml")).out(desk.path("runs/job")).start().unwrap();
    assert_eq!(desk.summary("job")["state"].as_object().unwrap().len(), 3);
}
