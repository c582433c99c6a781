use rand::RngExt;

use super::any::AnyModel;
use super::chunk::{CHUNK, Chunk, Chunks};
use super::inference::Inference;
use super::layer::ByteKernel;
use super::network::Network;
use super::own::Model;
use super::shape::Head;
use super::weights::Weights;
use crate::common::Seed;
use crate::common::config::Input;
use crate::engine::games::connect4::Connect4;
use crate::engine::games::nogo::NoGo;
use crate::engine::games::{
    GameName, PointSet, Points, Position, Rules, Symmetry, WithGame, random_game,
};
use crate::engine::lanes::Simd;

/// An untrained model's heads are all zero. These are not.
pub fn random_model(rules: &Rules, layers: usize) -> Model {
    of_width(rules, layers, 32)
}

pub fn of_width(rules: &Rules, layers: usize, channels: usize) -> Model {
    let mut model = Model::untrained(rules, layers, channels, Seed::new(1));
    let (mut chunks, mut signs) = (model.weights.as_floats(), Seed::new(2).signs(0.8));
    for weight in chunks[model.shape.head(Head::Policy).start..].as_flattened_mut() {
        *weight = 0.05 * signs.next().unwrap() as f32;
    }
    model.weights = Weights::of_floats(&chunks);
    model
}

#[test]
fn an_evaluation_is_the_same_on_every_instruction_set_and_after_any_other() {
    struct Check(Rules, usize);
    impl WithGame for Check {
        type Output = ();

        fn call<G: Position>(self) {
            let network = Network::new(&of_width(&self.0, 2, self.1));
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
        for (size, channels) in [("1", 32), ("3x5", 128), ("7", 48), ("9", 32), ("19", 16)] {
            let rules = Rules::new(game, size.parse().unwrap());
            rules.with_game(Check(rules, channels));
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
    let mut chunks = model.weights.as_floats();
    chunks[model.shape.first_layer()].as_flattened_mut().fill(0.25);
    for (channel, weight) in [1.0, -1.0, 0.3, -0.3].into_iter().enumerate() {
        let rows = chunks[model.shape.kernel(0)].as_flattened_mut().chunks_mut(32);
        rows.for_each(|row| row[channel * 7] = weight);
    }
    model.weights = Weights::of_floats(&chunks);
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

#[test]
fn a_model_that_has_grown_says_what_it_did() {
    type Small = Connect4<7, 1>;
    let rules = Rules::new(GameName::Connect4, "6x7".parse().unwrap());
    let mut small = of_width(&rules, 2, 16);
    // As a stored model that sees only the first eight features.
    small.weights.0.drain(8 * 25 * 16..20 * 25 * 16);
    let small = small.with_weights(small.weights.clone()).unwrap();
    let large = small.grown_into(Model::untrained(&rules, 4, 48, Seed::new(3)));
    assert_eq!([small.shape.features, large.shape.features, large.shape.channels], [8, 20, 48]);
    for position in random_game::<Small>(&rules, Seed::new(1)).iter().take(9) {
        let [one, other] = [&small, &large].map(|model| {
            let network = Network::new(model);
            let (mut inference, legal) =
                (Inference::new(&network), position.legal(position.to_move()));
            (
                inference.evaluate(&network, Simd::best(), position, legal),
                inference.logits().to_vec(),
            )
        });
        assert!(one == other && one.0 != 0.5, "{one:?} {other:?}");
    }
}

#[test]
fn a_rounded_kernel_is_run_as_before_and_nearly_always_holds_the_weights_that_are_run() {
    let run = |weights: &[Chunk<i16>]| {
        let ByteKernel { steps, step } = ByteKernel::new(weights);
        Chunks::converted(&steps, |steps| 32 * i16::from(steps) * i16::from(step)).to_vec()
    };
    let mut rng = Seed::new(1).rng();
    let is_rounded = |most: &i16| {
        let mut weights = [(); 9].map(|()| [(); CHUNK].map(|()| rng.random_range(-most..=*most)));
        let before = run(&weights);
        ByteKernel::round(&mut weights);
        assert_eq!(run(&weights), before);
        weights[..] == before
    };
    let rounded = (1..=4000).filter(is_rounded).count();
    assert!((3950..4000).contains(&rounded), "{rounded}");
}

#[test]
fn safetensors_are_read_back_and_a_fault_names_its_tensor() {
    use safetensors::tensor::TensorView;
    use safetensors::{Dtype, SafeTensors, serialize};

    let rules = Rules { komi: 0.3, ..Rules::new(GameName::Go, "3x5".parse().unwrap()) };
    let model = of_width(&rules, 2, 48);
    let bytes = model.safetensors();
    let read = |bytes: &[u8], game| {
        AnyModel::read(&Input { path: "m.SafeTensors".into(), bytes: bytes.into() }, game)
    };
    assert_eq!(**read(&bytes, GameName::Go).unwrap().own().unwrap(), model.as_run());

    let with = |name: &str, dtype, shape: &[usize], value: f32| {
        let file = SafeTensors::deserialize(&bytes).unwrap();
        let values = vec![value; shape.iter().product()];
        let own = TensorView::new(dtype, shape.into(), bytemuck::cast_slice(&values)).unwrap();
        let others = file.iter().filter(|(other, _)| *other != name);
        serialize(others.chain((!shape.is_empty()).then_some((name, own))), None).unwrap()
    };
    for (bytes, cause) in [
        (with("layers.1.bias", Dtype::F32, &[48], f32::NAN), "tensor `layers.1.bias` holds NaN"),
        (
            with("hidden.weight", Dtype::F32, &[96, 48], 0.0),
            "`hidden.weight` has the shape [96, 48], and must have [48, 96]",
        ),
        (with("layers.0.weight", Dtype::F32, &[48, 48, 3, 3], 1.5), "`layers.0.weight` holds 1.5"),
        (
            with("first.weight", Dtype::F32, &[40, 19, 5, 5], 0.0),
            "`first.weight` has the shape [40, 19, 5, 5]",
        ),
        (with("value.weight", Dtype::I32, &[1, 48], 0.0), "`value.weight` is of type I32"),
        (with("value.weight", Dtype::F32, &[], 0.0), "`value.weight` is missing"),
        (with("norm.weight", Dtype::F32, &[48], 0.0), "`norm.weight` is no part"),
        (with("about", Dtype::F32, &[5], 2.0), "`about` gives format 2"),
        (bytes[..bytes.len() - 9].into(), "cut short, in tensor `value.weight`"),
        (bytes[..99].into(), "cut short or damaged"),
    ] {
        let error = read(&bytes, GameName::Go).unwrap_err().to_string();
        assert!(error.starts_with("m.SafeTensors: ") && error.contains(cause), "{error}");
    }
    assert!(
        read(&bytes, GameName::Hex).unwrap_err().to_string().contains("must have [48, 21, 5, 5]")
    );
}
