use proptest::prelude::*;

use super::*;
use crate::common::Seed;
use crate::engine::games::{GameName, Rules, Size, light_playouts, random_game};
use crate::testing::{color, reference, replay, seeded};

type UsualHex = Hex<11, 3>;

fn rules(size: &str) -> Rules {
    Rules::new(GameName::Hex, size.parse().unwrap())
}

#[test]
fn every_reference_game_ends_on_its_last_move_with_its_winner() {
    for game in reference("hex/random_11x11.jsonl") {
        let rules = rules("11");
        // A board refuses any move after the end.
        let board = replay(rules, game["moves"].as_str().unwrap()).unwrap();
        assert_eq!(board.outcome(), Some(Outcome::Win(color(&game["winner"]))));
        assert_eq!(rules.game_text(board.moves()), game["moves"]);
    }
}

#[test]
fn the_first_player_wins_its_true_share_of_random_games() {
    let playouts = light_playouts(&UsualHex::new(&rules("11")), (0..1_000_000).map(Seed::new));
    let wins = playouts.iter().filter(|end| end.outcome == Outcome::Win(Color::Black)).count();
    assert!((521_000..525_000).contains(&wins), "{wins}");
}

#[test]
fn a_swap_mirrors_blacks_stone_once_and_only_under_the_rule() {
    let with_swap = Rules { swap: true, ..rules("5") };
    let board = replay(with_swap, "d1 swap-pieces").unwrap();
    assert_eq!(with_swap.move_list(board.stones(Color::White)), "a4");
    assert_eq!((board.stones(Color::Black).len(), board.to_move()), (0, Color::Black));
    for (rules, moves) in
        [(rules("5"), "d1 swap"), (with_swap, "swap"), (with_swap, "d1 swap a1 swap")]
    {
        assert!(replay(rules, moves).is_err(), "{moves}");
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    /// The twin places the same stones one by one, under the rules.
    #[test]
    fn a_fill_has_each_colours_share_and_the_winner_of_its_moves(rows in 1..=11u8, columns in 1..=11u8, seed: u64) {
        let game = random_game::<UsualHex>(&Rules::new(GameName::Hex, Size::new(rows, columns).unwrap()), Seed::new(seed));
        let start = |(&position, i): (&UsualHex, u64)| Start { position, first: position.legal(position.turn).first(), seed: Seed::new(seed).child(i) };
        let starts: Vec<_> = game.iter().zip(0..).step_by(3).map(start).collect();
        let mut playouts = Vec::new();
        UsualHex::play_out(Simd::best(), PlayoutPolicy::Light, &starts, &mut playouts);
        for (start, playout) in starts.iter().zip(playouts) {
            let (mut position, mut left) = (start.position, playout.played);
            prop_assert_eq!(left[position.turn].len(), position.empty.len().div_ceil(2));
            while position.winner.is_none() {
                let slot = left[position.turn].first().unwrap();
                left[position.turn] = left[position.turn] - Points::single(slot);
                position = position.after(slot);
            }
            prop_assert_eq!(position.outcome(), Some(playout.outcome));
        }
    }
}

#[test]
fn distances_follow_bridges_until_one_is_cut() {
    let rules = rules("7");
    let to_the_top = |moves: &str| {
        let moves = rules.parse_game(moves).unwrap().into_iter();
        let after = |position: UsualHex, (color, mv)| {
            position.with_turn(color).after(Points::<11, 3>::slot_of(mv).unwrap())
        };
        let (position, mut sets) = (moves.fold(UsualHex::new(&rules), after), Vec::new());
        distances::each(&position, Color::Black, &mut |cells| sets.push(cells));
        let cell = Points::<11, 3>::slot_of(rules.parse_move("b6").unwrap()).unwrap();
        sets[..4].iter().position(|cells| cells.contains(cell))
    };
    assert_eq!(["", "d2", "d2 B:c4", "d2 B:c4 c3 W:d3"].map(to_the_top), [2, 1, 0, 3].map(Some));
}
