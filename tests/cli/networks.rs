//! A researcher's own network: samples, safetensors and ONNX. examples/pytorch made the files of
//! tests/fixtures/networks, for 4x4 NoGo.

use std::io::Read;
use std::path::Path;

use crate::support::*;

fn with_networks(job: &str) -> Desk {
    let desk = Desk::new(job);
    desk.copy_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/networks/."), ".");
    desk
}

fn duel([one, other]: [&str; 2], size: u8, games: u64) -> String {
    format!(
        "kind = 'match'\ngame.size = {size}\nmatch = {{ games = {games}, random_moves = 2 }}\nplayers = [{{ model = '{one}', playouts = 8 }}, {{ model = '{other}', playouts = 8 }}]"
    )
}

fn moves(desk: &Desk, run: &str) -> Vec<String> {
    let mut results = desk.events(run, "result");
    results.sort_by_key(|result| result["first"].as_u64());
    results
        .iter()
        .flat_map(|result| result["moves"].as_array().unwrap())
        .map(ToString::to_string)
        .collect()
}

/// The shape and the values.
fn array(desk: &Desk, file: &str, name: &str) -> (Vec<u64>, Vec<f32>) {
    let (mut zip, mut bytes) =
        (zip::ZipArchive::new(std::fs::File::open(desk.path(file)).unwrap()).unwrap(), Vec::new());
    zip.by_name(&format!("{name}.npy")).unwrap().read_to_end(&mut bytes).unwrap();
    let array = npyz::NpyFile::new(&bytes[..]).unwrap();
    (array.shape().into(), array.into_vec().unwrap())
}

#[test]
fn the_samples_of_a_training_run_have_a_policy_over_the_legal_moves_and_the_movers_value() {
    let desk = Desk::new(
        "kind = 'train'\ngame = { name = 'connect4', size = '4x5' }\ntrain = { games = 64, max_generations = 14, validation_games = 2 }",
    );
    desk.succeed("gridrace run job.toml");
    desk.succeed("gridrace export runs/job --out out --samples");
    let [(shape, features), (moves, policy), (count, value)] =
        ["features", "policy", "value"].map(|name| array(&desk, "out/samples-0001.npz", name));
    assert_eq!((shape, moves), (vec![count[0], 20, 4, 5], vec![count[0], 21]));
    assert!(count[0] > 500 && !desk.path("out/game-000000.sgf").exists());
    let (mut wins, mut soft) = (0, 0);
    for ((planes, policy), &value) in features.chunks(20 * 20).zip(policy.chunks(21)).zip(&value) {
        let has = |plane: usize, point: usize| planes[20 * plane + point] == 1.0;
        let is_legal = |point| point < 20 && has(0, point) && !has(2, point);
        assert!(
            (0..20).all(
                |point| is_legal(point) == (has(0, point) && (point < 5 || !has(0, point - 5)))
            )
        );
        assert!((policy.iter().sum::<f32>() - 1.0).abs() < 1e-4 && value.abs() <= 1.0);
        assert!((0..21).all(|point| policy[point] == 0.0 || is_legal(point)));
        if (0..20).any(|point| is_legal(point) && has(5, point)) {
            assert!(value == 1.0 && (0..20).any(|point| policy[point] == 1.0 && has(5, point)));
            wins += 1;
        }
        soft += usize::from(policy.iter().all(|&share| share < 0.9));
    }
    assert!(wins > 0 && soft > 50, "{wins} {soft}");
}

#[test]
fn the_samples_of_a_match_have_the_moves_played_and_the_result() {
    let desk = Desk::new("kind = 'match'\ngame.size = '1x2'\nmatch.games = 4\nplayers = [{}, {}]");
    desk.succeed("gridrace run job.toml");
    assert_has(
        &desk.succeed("gridrace export runs/job --out out --samples").stdout,
        "4 samples from 4 games",
    );
    assert_eq!(array(&desk, "out/samples-0001.npz", "value").1, [1.0; 4]);
    let policy = array(&desk, "out/samples-0001.npz", "policy").1;
    let played = policy.chunks(3).map(|row| if row[0] == 1.0 { "\"A1\"" } else { "\"B1\"" });
    assert_eq!(Vec::from_iter(played), moves(&desk, "job"));
}

#[test]
fn the_samples_of_a_match_leave_out_its_book_and_its_random_moves() {
    let desk = Desk::new(
        "kind = 'match'\ngame.size = 5\nplayers = [{ playouts = 4 }, { playouts = 4 }]\n\
         match = { games = 6, openings = 'book.sgf', random_moves = 2 }",
    );
    desk.write("book.sgf", "(;SZ[5];B[cc];W[bb];B[dd])");
    desk.succeed("gridrace run job.toml");
    desk.succeed("gridrace export runs/job --out out --samples");
    let all: usize = moves(&desk, "job").iter().map(|game| game.split(' ').count()).sum();
    assert_eq!(array(&desk, "out/samples-0001.npz", "value").0, [all as u64 - 6 * 5]);
}

#[test]
fn a_champion_as_safetensors_plays_the_same_games() {
    let desk = Desk::new(duel(["nogo9-champion"; 2], 9, 4));
    desk.succeed("gridrace export nogo9-champion --out out");
    desk.succeed("gridrace run job.toml");
    desk.succeed(
        "gridrace run job.toml --set players.0.model=out/model.safetensors --out runs/back",
    );
    assert_eq!(moves(&desk, "job"), moves(&desk, "back"));
}

#[cfg(not(feature = "onnx"))]
#[test]
fn a_build_without_onnx_says_how_to_get_it() {
    let desk = with_networks(&duel(["net.onnx", "net.safetensors"], 4, 2));
    assert_has(&desk.expect(2, "gridrace run job.toml").stderr, "--features onnx");
}

#[cfg(feature = "onnx")]
#[test]
fn one_network_has_the_same_priors_as_safetensors_and_as_onnx() {
    let desk = with_networks("");
    // Our own network turns a position to its standard orientation, and this one has that already.
    let priors = |file: &str| {
        desk.write(
            "agent.toml",
            format!("game = 'nogo'\nmodel = '{file}'\nprove = false\ncpuct = 50"),
        );
        let line =
            "gridrace gtp --game nogo --size 4 --agent agent.toml --threads 2 --playouts 100";
        let info =
            responses(&desk, line, "play b A3\nplay w D2\nplay b B3\nlz-genmove_analyze w 100\n")
                .remove(3);
        let field =
            |info: &str, name: &str| Some(info.split_once(name)?.1.split(' ').next()?.to_owned());
        let prior =
            |info| Some((field(info, "move ")?, field(info, "prior ")?.parse::<f64>().ok()?));
        std::collections::BTreeMap::from_iter(info.split("info").filter_map(prior))
    };
    let (own, onnx) = (priors("net.safetensors"), priors("net.onnx"));
    let (least, most) =
        own.values().fold((f64::MAX, 0.0), |(least, most), own| (own.min(least), own.max(most)));
    assert!(own.len() == 13 && most > 1.5 * least, "{own:?}");
    assert!(
        own.iter().all(|(mv, prior)| (onnx[mv] / prior - 1.0).abs() < 0.02),
        "{own:?} {onnx:?}"
    );
}

#[cfg(feature = "onnx")]
#[test]
fn an_onnx_network_plays_matches_and_races_and_its_time_is_counted() {
    let desk = with_networks(&duel(["net.onnx", "net.safetensors"], 4, 128));
    desk.succeed("gridrace run job.toml");
    let score = number(&desk.summary("job")["players"][0]["score"]);
    assert!((score - 0.5).abs() < 0.1, "{score}");
    let cpu = |side: usize| -> f64 {
        desk.events("job", "result")
            .iter()
            .map(|own| number(&own["effort"][side]["cpu_microseconds"]))
            .sum()
    };
    assert!(cpu(0) > cpu(1));
    desk.write("race.toml", "kind = 'rbgp'\ngame.size = 4\nagent = { model = 'net.onnx', playouts = 4 }\nrbgp = { max_games = 64, lambda = 2, validation_games = 4 }");
    desk.succeed("gridrace run race.toml");
    desk.succeed("gridrace gtp --game nogo --size 4 --agent runs/race/agent.toml");
}

#[cfg(feature = "onnx")]
#[test]
fn a_faulty_onnx_file_is_refused_by_the_name_of_its_tensor() {
    let desk = with_networks(&duel(["bad.onnx", "none"], 4, 2));
    let bytes = std::fs::read(desk.path("net.onnx")).unwrap();
    let (mut with_nan, name) = (bytes.clone(), b"layers.0.weight");
    let weights = bytes
        .windows(name.len() + 1)
        .position(|own| own.starts_with(name) && own.ends_with(b"J"))
        .unwrap();
    with_nan[weights + 100..weights + 108].fill(0xff);
    let renamed = bytes.windows(5).enumerate().filter(|(_, own)| own == b"value").fold(
        bytes.clone(),
        |mut all, (at, _)| {
            all[at] = b'w';
            all
        },
    );
    for (bytes, change, cause) in [
        (&with_nan[..], "", "tensor `layers.0.weight` holds NaN"),
        (&bytes[..weights + 100], "", "cut short, in tensor `layers.0.weight`"),
        (&renamed, "", "no output tensor `value`"),
        (b"model", "", "not an ONNX file"),
        (&bytes, "--set game.size=5", "tensor `features` is for a board of size 4x4, not 5"),
        (
            &bytes,
            "--set game.name=hex",
            "tensor `features` has the shape [N, 9, 4, 4], and for hex must have [N, 21,",
        ),
    ] {
        desk.write("bad.onnx", bytes);
        assert_has(&desk.expect(2, &format!("gridrace run job.toml {change}")).stderr, cause);
    }
}

#[cfg(feature = "onnx")]
#[test]
#[ignore = "needs PyTorch, which `make test-long` installs"]
fn the_pytorch_example_goes_from_samples_to_a_match() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let python = root.join("target/pytorch/bin/python").display().to_string();
    let desk = Desk::new(
        "kind = 'train'\ngame.size = 7\ntrain = { max_games = 1024, validation_games = 2 }",
    );
    desk.copy_in(&root.join("examples/pytorch/."), ".");
    let succeed = |line: &str| {
        let output = finish(desk.spawn_within(std::time::Duration::from_secs(900), line));
        assert_eq!(output.code, Some(0), "{line}: {}", output.stderr);
    };
    succeed("gridrace run job.toml");
    succeed("gridrace export runs/job --out export --samples");
    succeed(&format!("{python} learn.py export"));
    succeed("gridrace run match.toml");
    for player in desk.summary("match")["players"].as_array().unwrap() {
        assert!((number(&player["score"]) - 0.5).abs() < 0.2, "{player}");
    }

    succeed("gridrace export nogo9-champion --out champion");
    succeed(&format!("{python} learn.py champion 0"));
    for (run, model, games) in [("own", "nogo9-champion", 8), ("back", "net.safetensors", 8)] {
        desk.write("duel.toml", duel([model, "nogo9-champion"], 9, games));
        succeed(&format!("gridrace run duel.toml --out runs/{run}"));
    }
    assert_eq!(moves(&desk, "own"), moves(&desk, "back"));
}
