//! Fits to teachers whose rules are known.

use std::cell::RefCell;

use rand::RngExt;

use super::*;
use crate::common::{Checkpoint, Halt, Seed};
use crate::engine::games::{
    Board, GameName, History, Move, PlayoutPolicy, PointSet, Position, Rules, WithGame,
};
use crate::engine::model::StudiedGame;
use crate::engine::patterns::{Diagram, Matcher, Mutation, Pattern};

/// Games of a teacher that picks a move with odds of e to a tenth of the weights of its patterns.
struct Teacher<'a>(Rules, &'a [Pattern], u64);

impl WithGame for Teacher<'_> {
    type Output = Vec<StudiedGame>;

    fn call<G: Position>(self) -> Self::Output {
        let Self(rules, patterns, games) = self;
        let (matcher, mut rng) = (Matcher::<G>::new(patterns, &rules), Seed::new(7).rng());
        let game = |_| {
            let (mut position, mut moves) = (G::new(&rules), Vec::new());
            while moves.len() < rules.size.points() {
                let matches = matcher.matches(&position, &[]);
                let odds = |&slot: &_| {
                    let own = matches.iter().filter(|(_, moves)| moves.contains(slot));
                    (own.map(|(weight, _)| weight).sum::<i32>() as f64 / 10.0).exp()
                };
                let legal =
                    Vec::from_iter((position.legal(position.to_move()) & position.empty()).slots());
                let mut left = rng.random::<f64>() * legal.iter().map(odds).sum::<f64>();
                let is_drawn = |slot: &&_| {
                    left -= odds(slot);
                    left <= 0.0
                };
                let Some(&slot) = legal.iter().find(is_drawn) else { break };
                let mv = (position.to_move(), G::Points::move_at(slot));
                if Board::replay(rules, &[&moves[..], &[mv]].concat()).is_err() {
                    break;
                }
                moves.push(mv);
                position = position.after(slot);
            }
            StudiedGame { moves: rules.game_text(&moves), ..StudiedGame::default() }
        };
        (0..games).map(game).collect()
    }
}

fn mining(game: GameName, size: &str, patterns: &[Pattern], games: u64) -> Mining {
    let rules = Rules::new(game, size.parse().unwrap());
    Mining {
        rules,
        games: rules.with_game(Teacher(rules, patterns, games)),
        knowledge: 0.0,
        model: None,
        policy: Some(PlayoutPolicy::Light),
        mutation: Mutation { min_share: 0.0, ..Mutation::for_game(game) },
        max_patterns: 30,
        seed: Seed::new(1),
    }
}

fn mined(mining: &Mining) -> Mined {
    mining.mine(&Halt::default(), &mut Checkpoint::none()).unwrap().unwrap()
}

fn rules_of_a_teacher() -> [Pattern; 2] {
    [("XO/?*", 20), ("O*O", -15)].map(|(text, weight)| Pattern::new(text.parse().unwrap(), weight))
}

#[test]
fn a_fit_finds_the_teachers_own_patterns_and_their_weights() {
    let truth = rules_of_a_teacher();
    let mining = mining(GameName::NoGo, "7", &truth, 200);
    let mined = mined(&mining);
    let found = &mined.sets[0][0];
    assert_eq!(found.pattern.images(GameName::NoGo), truth[0].images(GameName::NoGo));
    assert!(found.pattern.weight.abs_diff(truth[0].weight) <= 3, "{}", found.pattern);
    assert!((0.05..0.15).contains(&found.share.unwrap()));
    let shown = found.illustration.as_ref().unwrap();
    assert!(
        shown.instead.is_some()
            && mining.games.iter().any(|game| game.moves.starts_with(&shown.moves))
    );
    // Neither cell of the second says much alone, so the beam may find only its special cases.
    let is_a_case = |own: &&MinedPattern| {
        let has_it = |image: &Diagram| {
            truth[1].diagram.cells().all(|cell| image.cells().any(|other| other == cell))
        };
        own.pattern.images(GameName::NoGo).iter().any(has_it)
    };
    assert!(mined.sets[0].iter().filter(is_a_case).map(|own| own.pattern.weight).min() < Some(-10));
    assert!(mined.sets[0].len() <= 8 && mined.loss[1] < mined.loss[0] - 0.2);
    assert!(
        mined.guides.iter().all(|own| own.pattern.can_guide(GameName::NoGo, PlayoutPolicy::Light))
    );
    assert!(!mined.guides.is_empty());
}

#[test]
fn a_teacher_that_plays_at_random_teaches_next_to_nothing() {
    for (game, size) in [(GameName::NoGo, "6"), (GameName::Hex, "5"), (GameName::Go, "1x2")] {
        let mined = mined(&mining(game, size, &[], 100));
        assert!(mined.sets[0].len() <= 1 && mined.loss[0] - mined.loss[1] < 0.01, "{game}");
    }
}

#[test]
fn a_fit_that_resumes_from_any_save_is_the_same() {
    let mining = mining(GameName::NoGo, "5", &rules_of_a_teacher(), 150);
    let saves = RefCell::new(Vec::new());
    let keep = |state| saves.borrow_mut().push(state);
    let mut checkpoint = Checkpoint::new(None, &keep, Halt::default()).with_no_period();
    let straight = mining.mine(&Halt::default(), &mut checkpoint).unwrap().unwrap();
    assert!(saves.borrow().len() >= 2);
    for save in saves.take() {
        let mut checkpoint = Checkpoint::new(Some(save), &drop, Halt::default());
        let resumed = mining.mine(&Halt::default(), &mut checkpoint).unwrap().unwrap();
        assert_eq!((&resumed.sets, resumed.loss), (&straight.sets, straight.loss));
    }
}

struct MatchesAsTheSearchDoes(Mining);

impl WithGame for MatchesAsTheSearchDoes {
    type Output = ();

    fn call<G: Position>(self) {
        let mining = self.0;
        let (examples, rules) = (mining.examples(&Halt::default()).unwrap(), mining.rules);
        let texts = ["#??*", "X/?/?/*", "*??O", "#?/?*", "L*", "@T", "E/*/F", "2*W", "C?/?*", "!"];
        for pattern in texts.map(|text| Pattern::new(text.parse().unwrap(), 1)) {
            let matcher = Matcher::<G>::new(std::slice::from_ref(&pattern), &rules);
            let (matches, mut history) = (examples.matches(&pattern), History::<G>::new(&rules));
            for (position, &(game, ply)) in examples.sources.iter().enumerate() {
                let moves = rules.parse_game(&mining.games[game].moves).unwrap();
                history.follow(&moves[..ply]);
                let (first, mut found) = (position * examples.words, Vec::<Move>::new());
                let own = &matches[first..][..examples.words];
                examples::each_point(own, first, |point| found.push(examples.move_at(point)));
                let expected = matcher.matches(&history.position_for(moves[ply].0), &[])[0].1;
                assert_eq!(found, expected.moves(), "{pattern} in {}", rules.size);
            }
        }
    }
}

#[test]
fn the_long_board_matches_what_the_search_does() {
    for (game, size) in
        [(GameName::Go, "19"), (GameName::Go, "4x9"), (GameName::NoGo, "7"), (GameName::Hex, "3")]
    {
        let mut mining = mining(game, size, &[], 1);
        mining.mutation.radius = 3;
        mining.rules.clone().with_game(MatchesAsTheSearchDoes(mining));
    }
}
