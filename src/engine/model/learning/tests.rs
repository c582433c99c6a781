use std::cell::RefCell;

use super::*;
use crate::engine::games::go::Go;
use crate::engine::games::{GameName, PointSet, Position};
use crate::engine::model::inference::Inference;
use crate::engine::model::network::Network;
use crate::engine::model::shape::Row;
use crate::engine::model::tests::random_model;

/// A game of Go that has a pass, and an end that gives each point its owner.
fn lesson(copies: usize) -> Lesson {
    let rules = Rules::new(GameName::Go, "3x5".parse().unwrap());
    let moves = "B2 D2 C2 D1 B1 D3 C3 pass pass".to_owned();
    let games = vec![StudiedGame { moves, opening: 0, half_points: Some(2) }; copies];
    Lesson {
        rules,
        model: random_model(&rules, 2).into(),
        games,
        learning_rate: 0.02,
        seed: Seed::new(1),
    }
}

/// The three losses at a move of that game, and their gradient.
fn gradient(weights: &[Row<f32>], ply: usize) -> ([f32; 3], Vec<Row<f32>>) {
    let (Lesson { rules, model, games, .. }, mut example) = (lesson(1), Example::default());
    let examples =
        examples(&games, &rules, &model, Simd::best(), &Halt::default()).unwrap().unwrap();
    let unturned = (0..).map(Seed::new).find(|seed| seed.bits().is_multiple_of(4)).unwrap();
    examples.fill_in(ply, unturned, &mut example);
    let mut gradients = Backpropagation::new(model.shape, Layout::new(rules.size));
    gradients.begin(weights);
    (gradients.add(Simd::best(), weights, &example), gradients.sums)
}

#[test]
fn the_gradient_of_each_part_is_the_slope_of_the_loss() {
    let model = lesson(1).model;
    let (weights, shape) = (model.weights.as_floats(), model.shape);
    let (_, sums) = gradient(&weights, 7);
    let single_rows = [shape.kernel(0).end, shape.kernel(1).end]
        .into_iter()
        .chain(shape.hidden().end..shape.rows());
    let matrices = [shape.first_layer(), shape.kernel(0), shape.kernel(1), shape.hidden()];
    for part in single_rows.map(|row| row..row + 1).chain(matrices) {
        let length = sums[part.clone()].iter().map(|row| row.dot(row)).sum::<f32>().sqrt();
        let loss_at = |distance: f32| {
            let mut moved = weights.clone();
            part.clone().for_each(|row| moved[row].add_times(distance / length, &sums[row]));
            gradient(&moved, 7).0.iter().sum::<f32>()
        };
        let slope = (loss_at(0.001) - loss_at(-0.001)) / 0.002;
        assert!(length > 0.01 && (slope / length - 1.0).abs() < 0.03, "{part:?}: {slope} {length}");
    }
}

#[test]
fn the_network_in_bytes_is_close_to_the_one_in_floats() {
    let Lesson { rules, model, .. } = lesson(1);
    let (network, start) = (Network::new(&model), Go::<9, 2>::new(&rules));
    let (mut inference, legal) = (Inference::new(&network), start.legal(start.to_move()));
    inference.evaluate(&network, Simd::best(), &start, legal);
    let played = legal.moves().iter().position(|&mv| mv == "B2".parse().unwrap()).unwrap();
    let ([loss, ..], _) = gradient(&model.weights.as_floats(), 0);
    let (in_bytes, uniform) = (-inference.priors()[played].ln(), 16_f32.ln());
    assert!((in_bytes - loss).abs() < 0.2 * (loss - uniform).abs(), "{in_bytes} {loss}");
}

#[test]
fn a_lesson_is_learned_the_same_on_every_instruction_set_and_from_any_save() {
    let (lesson, halt, saves) = (lesson(60), Halt::default(), RefCell::new(Vec::new()));
    let keep = |state| saves.borrow_mut().push(state);
    let learn = |lesson: &Lesson, simd, mut checkpoint| {
        lesson.learn(simd, &halt, &mut checkpoint).unwrap().unwrap()
    };
    let straight = learn(
        &lesson,
        Simd::best(),
        Checkpoint::new(None, &keep, Halt::default()).with_no_period(),
    );
    let save = saves.take().remove(0);
    let damaged = save.replacen("\"steps\":1,", "\"steps\":2,", 1);
    assert!(damaged != save);
    for save in [save, damaged] {
        let resumed = Checkpoint::new(Some(save), &drop, Halt::default());
        assert_eq!(learn(&lesson, Simd::best(), resumed).weights, straight.weights);
    }
    for simd in Simd::available() {
        assert_eq!(learn(&lesson, simd, Checkpoint::none()).weights, straight.weights);
    }
    let model = lesson.model.with_mean_of(&[&straight.weights]).unwrap().into();
    let again = learn(&Lesson { model, ..lesson.clone() }, Simd::best(), Checkpoint::none());
    assert!(again.policy_loss < straight.policy_loss && again.value_loss < straight.value_loss);
}
