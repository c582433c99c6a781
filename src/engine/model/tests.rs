use super::file::Model;
use super::inference::Inference;
use super::network::Network;
use super::shape::{CHANNELS, Row};
use super::weights::Weights;
use crate::common::Seed;
use crate::common::config::Input;
use crate::engine::games::nogo::NoGo;
use crate::engine::games::{
    GameName, PointSet, Points, Position, Rules, Symmetry, WithGame, random_game,
};
use crate::engine::lanes::Simd;

/// An untrained model's heads are all zero. These are not.
pub fn random_model(rules: &Rules, layers: usize) -> Model {
    let mut model = Model::untrained(rules, layers, Seed::new(1));
    let (mut rows, mut signs) = (model.weights.as_floats(), Seed::new(2).signs(0.8));
    for row in &mut rows[model.shape.hidden().end + 1..] {
        row.0 = row.0.map(|_| 0.05 * signs.next().unwrap() as f32);
    }
    model.weights = Weights::of_rows(&rows);
    model
}

#[test]
fn an_evaluation_is_the_same_on_every_instruction_set_and_after_any_other() {
    struct Check(Rules);
    impl WithGame for Check {
        type Output = ();

        fn call<G: Position>(self) {
            let network = Network::new(&random_model(&self.0, 2));
            let (mut used, mut values) = (Inference::new(&network), Vec::new());
            for position in random_game::<G>(&self.0, Seed::new(3)).iter().step_by(5).take(12) {
                let legal = position.legal(position.to_move());
                let value = used.evaluate(&network, Simd::best(), position, legal);
                assert_eq!(used.logits().len() as u32, legal.len());
                for simd in Simd::available() {
                    let mut fresh = Inference::new(&network);
                    assert_eq!(fresh.evaluate(&network, simd, position, legal), value);
                    assert_eq!(fresh.logits(), used.logits());
                }
                values.push(value);
            }
            assert!(values.len() == 1 || values[0] != values[1]);
        }
    }
    for game in GameName::BUILT_IN {
        for size in ["1", "3x5", "9", "19"] {
            let rules = Rules::new(game, size.parse().unwrap());
            rules.with_game(Check(rules));
        }
    }
}

#[test]
fn the_images_of_a_position_have_its_evaluation_and_share_its_place_in_the_cache() {
    type Small = NoGo<9, 2>;
    let rules = Rules::new(GameName::NoGo, "9".parse().unwrap());
    let [network, other] = [2, 1].map(|layers| Network::new(&random_model(&rules, layers)));
    let moves = ["B1", "C4", "H7", "E5", "A6"].map(|mv| mv.parse().unwrap());
    let (mut used, mut results) = (Inference::<Small>::new(&network), Vec::new());
    for symmetry in Symmetry::all(&rules) {
        let image = |mv| Points::<9, 2>::slot_of(symmetry.apply(mv, rules.size)).unwrap();
        let position =
            moves.iter().fold(Small::new(&rules), |position, &mv| position.after(image(mv)));
        let legal = position.legal(position.to_move());
        let place = legal.slots().position(|slot| slot == image("D2".parse().unwrap())).unwrap();
        let mut fresh = Inference::new(&network);
        results.push((
            fresh.evaluate(&network, Simd::best(), &position, legal),
            fresh.logits()[place],
        ));
        // If the cache lacked an image, the other network would give another answer.
        let network = if symmetry.0 == 0 { &network } else { &other };
        results
            .push((used.evaluate(network, Simd::best(), &position, legal), used.logits()[place]));
    }
    assert_eq!(results, [results[0]; 16]);
}

#[test]
fn the_largest_weights_overflow_no_sum() {
    let rules = Rules::new(GameName::NoGo, "5".parse().unwrap());
    let (mut model, position) = (random_model(&rules, 2), NoGo::<7, 1>::new(&rules));
    let mut rows = model.weights.as_floats();
    rows[model.shape.first_layer()].fill(Row([0.25; CHANNELS]));
    for (channel, weight) in [1.0, -1.0, 0.3, -0.3].into_iter().enumerate() {
        rows[model.shape.kernel(0)].iter_mut().for_each(|row| row.0[channel * 7] = weight);
    }
    model.weights = Weights::of_rows(&rows);
    let network = Network::new(&model);
    let logits = |simd| {
        let mut inference = Inference::new(&network);
        inference.evaluate(&network, simd, &position, position.empty());
        inference.logits().to_vec()
    };
    assert!(Simd::available().all(|simd| logits(simd) == logits(Simd::Portable)));
}

#[test]
fn a_file_is_read_back_however_it_is_saved_and_refused_if_it_is_damaged_or_for_another_game() {
    let model = random_model(&Rules::new(GameName::Hex, "5".parse().unwrap()), 1);
    let read =
        |text: &str, game| Model::read(&Input { path: "m.json".into(), bytes: text.into() }, game);
    let text = model.text();
    assert_eq!(
        read(&format!("\u{feff}{}", text.replace('\n', "\r\n")), GameName::Hex).unwrap(),
        model
    );
    let (start, end) = text.split_at(text.len() / 2);
    let other_letter = if end.starts_with('A') { 'B' } else { 'A' };
    for (text, game, cause) in [
        (text.clone(), GameName::Go, "m.json: this model plays hex, not go"),
        (start.into(), GameName::Hex, "is damaged"),
        (format!("{start}{other_letter}{}", &end[1..]), GameName::Hex, "checksum"),
        (text.replace("\"size\": \"5\"", "\"size\": \"6\""), GameName::Hex, "checksum"),
        (text.replace("\"layers\": 1", "\"layers\": 99999999999"), GameName::Hex, "checksum"),
        (text.replace("\"format\": 1", "\"format\": 2"), GameName::Hex, "newer gridrace"),
    ] {
        let error = read(&text, game).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_model_fits_only_the_komi_and_the_board_that_it_learned_on() {
    let [go, nogo] = [GameName::Go, GameName::NoGo].map(|game| Rules::new(game, game.usual_size()));
    let misfit = |own: Rules, other: Rules| {
        let bytes = random_model(&own, 0).text().into();
        Model::read(&Input { path: "m.json".into(), bytes }, own.game).unwrap().misfit(&other)
    };
    let (even, hollow) = (Rules { komi: 0.5, ..go }, Rules { hollow: true, ..nogo });
    assert_eq!(misfit(go, even).unwrap(), "this model is for komi 7.5, not 0.5");
    assert_eq!(misfit(even, go).unwrap(), "this model is for komi 0.5, not 7.5");
    assert!(misfit(nogo, hollow).is_some() && misfit(hollow, nogo).is_some());
    for (own, other) in [(even, even), (hollow, hollow), (nogo, Rules { komi: 0.5, ..nogo })] {
        assert_eq!(misfit(own, other), None);
    }
}
