use std::cell::RefCell;

use super::*;
use crate::common::{Halt, IdleThreads};
use crate::engine::games::GameName;
use crate::engine::model::chunk::{Chunk, Chunks, add_times, dot};
use crate::engine::model::layout::{Layout, PASS};
use crate::engine::model::shape::{Head, Shape};
use crate::engine::model::targets::{Target, Targets};
use crate::engine::model::tests::of_width;

/// A game of Go that has a pass, and an end that gives each point its owner.
fn lesson(copies: usize, channels: usize) -> Lesson {
    let rules = Rules::new(GameName::Go, "3x5".parse().unwrap());
    let (moves, mut targets) = ("B2 D2 C2 D1 B1 D3 C3 pass pass".to_owned(), Targets::default());
    let target = Target { score: Some(0.3), policy: vec![(0, 0.25), (15, 0.75)] };
    (0..9).for_each(|_| targets.push(&target, Seed::new(0)));
    let games = vec![StudiedGame { moves, opening: 0, half_points: Some(2), targets }; copies];
    let model = of_width(&rules, 2, channels).into();
    Lesson { rules, model, games, shares: 4, learning_rate: 0.02, seed: Seed::new(1) }
}

/// The network and its loss as their formulas have them, with no rounding.
fn naive_loss(shape: Shape, layout: &Layout, weights: &[Chunk<f32>], example: &Example) -> f64 {
    let (channels, stride) = (shape.channels, layout.stride);
    let at = |part: &std::ops::Range<usize>, row: usize, channel: usize| {
        f64::from(weights[part.clone()].as_flattened()[row * channels + channel])
    };
    let mut sums = vec![vec![0.0; channels]; layout.cells];
    for (feature, cells) in example.features.iter().enumerate() {
        for (&cell, tap, channel) in cells
            .iter()
            .flat_map(|cell| (0..25 * channels).map(move |n| (cell, n / channels, n % channels)))
        {
            sums[cell + tap / 5 * stride + tap % 5 - 2 * stride - 2][channel] +=
                at(&shape.first_layer(), 25 * feature + tap, channel);
        }
    }
    let clip =
        |sums: &Vec<Vec<f64>>| {
            let ceiling = |cell: usize| if layout.is_a_point[cell] { 127.0 / 32.0 } else { 0.0 };
            Vec::from_iter((0..layout.cells).map(|cell| {
                Vec::from_iter(sums[cell].iter().map(|sum| sum.clamp(0.0, ceiling(cell))))
            }))
        };
    for layer in 0..shape.layers {
        let inputs = clip(&sums);
        for (&cell, output) in
            layout.points.iter().flat_map(|cell| (0..channels).map(move |output| (cell, output)))
        {
            let term = |row: usize| {
                let tap = row / channels;
                inputs[cell + tap / 3 * stride + tap % 3 - stride - 1][row % channels]
                    * at(&shape.kernel(layer), row, output)
            };
            sums[cell][output] +=
                at(&shape.bias(layer), 0, output) + (0..9 * channels).map(term).sum::<f64>();
        }
    }
    let (last, count) = (clip(&sums), layout.points.len() as f64);
    let pooled = |row: usize| {
        let all = last.iter().map(|cell| cell[row % channels]);
        if row < channels { 4.0 * all.sum::<f64>() / count } else { all.fold(0.0, f64::max) }
    };
    let hidden = Vec::from_iter((0..channels).map(|unit| {
        let sum: f64 =
            (0..2 * channels).map(|row| pooled(row) * at(&shape.hidden(), row, unit)).sum();
        (sum + at(&shape.head(Head::HiddenBias), 0, unit)).max(0.0)
    }));
    let head = |head, inputs: &[f64]| {
        (0..channels).map(|own| inputs[own] * at(&shape.head(head), 0, own)).sum::<f64>()
    };
    let logit = |&cell: &usize| {
        if cell == PASS { head(Head::Pass, &hidden) } else { head(Head::Policy, &last[cell]) }
    };
    let all = example.moves.iter().map(|cell| logit(cell).exp()).sum::<f64>().ln();
    let policy = example
        .moves
        .iter()
        .zip(&example.policy)
        .map(|(cell, &share)| f64::from(share) * (all - logit(cell)));
    let (value, target) = (head(Head::Value, &hidden), f64::from(example.value.unwrap()));
    let owner = |&cell: &usize| {
        (head(Head::Ownership, &last[cell]) - f64::from(example.owners[cell])).powi(2)
    };
    policy.sum::<f64>() + value.exp().ln_1p() - target * value
        + 2.5 * layout.points.iter().map(owner).sum::<f64>() / count
}

#[test]
fn the_loss_in_bytes_and_the_gradient_of_each_part_are_those_of_the_formulas() {
    for channels in [16, 32, 48] {
        let (Lesson { rules, model, games, .. }, mut example) =
            (lesson(1, channels), Example::default());
        let (shape, layout, mut weights) =
            (model.shape, Layout::new(rules.size), model.weights.as_floats());
        // A unit at 0 leaks, and ties for a maximum are common among small activations.
        weights[shape.head(Head::HiddenBias)].as_flattened_mut().fill(5.0);
        weights[shape.first_layer()].as_flattened_mut().iter_mut().for_each(|own| *own *= 1.5);
        let model = Reversible::new(
            Simd::best(),
            &Model { weights: Weights::of_floats(&weights), ..*model },
        );
        examples(&games, &rules, &model.network.symmetries).unwrap().fill_in(
            7,
            Seed::new(1),
            &mut example,
        );
        let (mut gradients, mut loss) = (Backpropagation::new(&model.network), 0.0);
        for seed in 0..16 {
            loss = gradients.add(Simd::best(), &model, &example, Seed::new(seed)).iter().sum();
        }
        assert!((f64::from(loss) - naive_loss(shape, &layout, &weights, &example)).abs() < 0.03);
        for part in shape.parts() {
            let gradient = &gradients.sums[part.place.clone()];
            let length = dot(gradient, gradient).sqrt();
            let loss_at = |distance: f32| {
                let mut moved = Chunks::clone(&weights);
                add_times(&mut moved[part.place.clone()], distance / length, gradient);
                naive_loss(shape, &layout, &moved, &example)
            };
            let ratio = (loss_at(0.001) - loss_at(-0.001)) / 0.002 / f64::from(length / 16.0);
            assert!(length > 0.1 && (ratio - 1.0).abs() < 0.1, "{channels} {}: {ratio}", part.name);
        }
    }
}

#[test]
fn a_lesson_is_learned_the_same_on_every_instruction_set_on_any_threads_and_from_any_save() {
    let (lesson, saves) = (lesson(60, 32), RefCell::new(Vec::new()));
    let keep = |state| saves.borrow_mut().push(state);
    let learn = |lesson: &Lesson, simd, threads: usize, mut checkpoint| {
        let mut context = WorkerContext::alone(1);
        context.idle = IdleThreads::new(threads, threads - 1).into();
        lesson.learn(simd, &context, &mut checkpoint).unwrap().unwrap()
    };
    let saving = Checkpoint::new(None, &keep, Halt::default()).with_no_period();
    let straight = learn(&lesson, Simd::best(), 1, saving);
    let save = saves.take().remove(0);
    let damaged = save.replacen("\"steps\":1,", "\"steps\":2,", 1);
    assert!(damaged != save);
    for save in [save, damaged] {
        let resumed = Checkpoint::new(Some(save), &drop, Halt::default());
        assert_eq!(learn(&lesson, Simd::best(), 1, resumed).weights, straight.weights);
    }
    for (simd, threads) in Simd::available().zip(2..) {
        assert_eq!(learn(&lesson, simd, threads, Checkpoint::none()).weights, straight.weights);
    }
    let model = lesson.model.with_weights(straight.weights).unwrap().into();
    let again = learn(&Lesson { model, ..lesson.clone() }, Simd::best(), 1, Checkpoint::none());
    assert!(again.policy_loss < straight.policy_loss && again.value_loss < straight.value_loss);
}
