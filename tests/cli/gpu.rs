//! With the feature `gpu`, these run the real shaders on Mesa's CPU driver.

use crate::support::{Desk, SMALL_MATCH};

const MINIMAX: &str = r#"kind = "minimax"
minimax = { scoring = "gpu", depth = [7], order = "bfs", keys = [], runs = 1 }
"#;

#[cfg(feature = "gpu")]
const ON_MESA: &str = "env WGPU_ADAPTER_NAME=llvmpipe gridrace";

#[test]
fn with_no_gpu_the_error_says_what_is_missing() {
    let cause = if cfg!(feature = "gpu") { "Vulkan driver" } else { "--features gpu" };
    let run = "env VK_ICD_FILENAMES=none VK_DRIVER_FILES=none WGPU_BACKEND=vulkan gridrace run";
    let desk = Desk::new(SMALL_MATCH);
    assert!(desk.expect(2, &format!("{run} job.toml --gpu")).stderr.contains(cause));
    assert!(!desk.path("runs").exists());
    assert!(Desk::new(MINIMAX).expect(1, &format!("{run} job.toml")).stderr.contains(cause));
}

#[cfg(feature = "gpu")]
#[test]
fn software_is_no_gpu_and_a_wrong_name_is_told_the_right_ones() {
    let only_mesa = "env VK_LOADER_DRIVERS_SELECT=*lvp*";
    for (name, cause) in [("", "software on the CPU"), ("nonesuch", "is \"nonesuch\", but")] {
        let run = format!("{only_mesa} WGPU_ADAPTER_NAME={name} gridrace run job.toml");
        let flagged = Desk::new(SMALL_MATCH).expect(2, &format!("{run} --gpu"));
        for error in [flagged.stderr, Desk::new(MINIMAX).expect(1, &run).stderr] {
            assert!(error.contains(cause) && error.contains("llvmpipe"), "{error}");
        }
    }
}

#[cfg(feature = "gpu")]
#[test]
fn a_race_gives_the_same_agent_and_games_with_a_gpu() {
    let desk = Desk::new(
        r#"kind = "rbgp"
seed = 3
game = { name = "nogo", size = 5 }
agent = { playouts = 8 }
rbgp = { lambda = 8, max_games = 3000, validation_games = 64 }
"#,
    );
    desk.succeed("gridrace run job.toml --out runs/cpu");
    let output = desk.succeed(&format!("{ON_MESA} run job.toml --out runs/gpu --gpu --threads 6"));
    assert!(!output.stderr.contains("GPU"), "{}", output.stderr);
    assert!(desk.read("runs/cpu/agent.toml").contains("diagram"));
    assert_eq!(desk.read("runs/cpu/agent.toml"), desk.read("runs/gpu/agent.toml"));
    assert_eq!(desk.summary("cpu")["validation"], desk.summary("gpu")["validation"]);
}

#[cfg(feature = "gpu")]
#[test]
fn minimax_compares_cpu_gpu_and_hybrid_scoring() {
    let desk = Desk::new(MINIMAX);
    desk.succeed(&format!("{ON_MESA} run job.toml"));
    let searches = desk.summary("job")["searches"].as_array().unwrap().clone();
    let scorings = Vec::from_iter(searches.iter().map(|row| row["scoring"].as_str().unwrap()));
    assert_eq!(scorings, ["gpu", "hybrid", "cpu", "cpu"]);
    // The positions of 1 to 7 moves, in OEIS A212693.
    assert!(searches.iter().all(|row| row["states"] == 76_958));
    desk.succeed("gridrace report runs/job --out report");
}
