//! Real MPI jobs.

use std::collections::HashSet;

use crate::gtp::assert_plays_a_whole_game;
use crate::support::*;

fn threads(desk: &Desk, run: &str) -> Vec<u64> {
    desk.events(run, "start")[0]["ranks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|rank| rank["threads"].as_u64().unwrap())
        .collect()
}

#[test]
fn three_ranks_all_work_and_give_the_answer_of_one_process() {
    let desk = Desk::new(SMALL_RACE);
    desk.succeed("gridrace run job.toml --out runs/alone");
    desk.succeed("mpirun -n 3 gridrace run job.toml --out runs/three");
    let working: HashSet<_> =
        desk.events("three", "result").iter().map(|result| result["rank"].as_u64()).collect();
    assert_eq!(working.len(), 3);
    assert_eq!(desk.read("runs/three/agent.toml"), desk.read("runs/alone/agent.toml"));
    assert_eq!(desk.summary("three"), desk.summary("alone"));
}

#[test]
fn ranks_of_two_builds_are_refused() {
    let desk = Desk::new(SMALL_MATCH);
    let version = desk.succeed("gridrace --version").stdout;
    let build = &version.split_once("build ").unwrap().1.as_bytes()[..16];
    let mut program = std::fs::read(GRIDRACE).unwrap();
    while let Some(place) = program.windows(16).position(|bytes| bytes == build) {
        program[place..place + 16].fill(b'7');
    }
    // Written by a child, since a file that this process has open may be busy when another test forks.
    desk.write("bytes", program);
    desk.succeed("install bytes other");
    let stderr =
        desk.expect(2, "mpirun -n 2 gridrace run job.toml : -n 1 ./other run job.toml").stderr;
    assert_eq!(stderr.matches("install one build on every node").count(), 1, "{stderr}");
    assert_has(&stderr, "rank 2 on ");
    assert!(!desk.path("runs").exists());
}

#[test]
fn the_launcher_of_another_mpi_is_refused_with_the_cure() {
    let (desk, other) =
        (Desk::new(SMALL_MATCH), if is_mpich() { "mpirun.openmpi" } else { "mpirun.mpich" });
    let output = desk.feed(&format!("{other} -n 2 gridrace run job.toml"), "");
    if output.code == Some(127) {
        return skip(&format!("{other} is not installed"));
    }
    assert_has(&output.stderr, "each is rank 0 of 1: the launcher does not match");
    assert_eq!((output.code, desk.path("runs").exists()), (Some(2), false));
}

#[test]
fn check_shows_each_ranks_threads_and_binding() {
    let text =
        Desk::new(SMALL_MATCH).succeed("mpirun -n 3 gridrace check job.toml --threads 5").stdout;
    assert_has(&text, "ranks: 3, threads in all: 15");
    assert_eq!(text.matches("  5        5              ").count(), 3, "{text}");
}

#[test]
fn ranks_use_the_whole_node_unless_the_user_binds_them() {
    let (desk, cores) =
        (Desk::new(SMALL_MATCH), std::thread::available_parallelism().unwrap().get() as u64);
    desk.succeed("mpirun -n 1 gridrace run job.toml --out runs/one");
    assert_eq!(threads(&desk, "one"), [cores]);
    desk.succeed("mpirun -n 2 gridrace run job.toml --out runs/two");
    assert_eq!(threads(&desk, "two").iter().sum::<u64>(), cores.max(2));
    desk.succeed("mpirun -n 1 --bind-to hwthread gridrace run job.toml --out runs/bound");
    assert_eq!(threads(&desk, "bound"), [1]);
    desk.succeed("env SLURM_CPUS_ON_NODE=1 mpirun -n 1 gridrace run job.toml --out runs/allocated");
    assert_eq!(threads(&desk, "allocated"), [1]);
}

#[test]
fn bad_input_is_reported_once_and_ends_every_rank() {
    let desk = Desk::new(SMALL_RACE.replace("lambda", "lamda"));
    assert_eq!(
        desk.expect(2, "mpirun -n 3 gridrace run job.toml").stderr.matches("did you mean").count(),
        1
    );
    assert_has(
        &desk.expect(2, "mpirun -n 3 gridrace gtp --game nogo --agent gone.toml").stderr,
        "cannot read gone.toml",
    );
}

#[test]
fn the_shipped_race_of_merged_searches_runs_on_four_ranks() {
    let desk = Desk::new(include_str!("../../jobs/merged-race.toml"));
    desk.succeed(
        "mpirun -n 4 gridrace run job.toml --set rbgp.max_games=200 --set rbgp.validation_games=20",
    );
    assert_eq!(desk.summary("job")["validation"]["games"], 20);
    let results = desk.events("job", "result");
    assert_eq!(
        results.iter().map(|result| result["rank"].as_u64().unwrap()).collect::<HashSet<_>>(),
        [0, 2].into()
    );
    for effort in results.iter().flat_map(|result| result["effort"].as_array().unwrap()) {
        assert_eq!(number(&effort["playouts"]), 400.0 * number(&effort["searches"]));
    }
}

#[test]
fn a_search_merged_over_four_ranks_counts_each_playout_once_and_beats_one_rank() {
    let desk = Desk::new(include_str!("../../jobs/merged-match.toml"));
    desk.succeed("mpirun -n 4 gridrace run job.toml --set game.size=6 --set match.games=160 --set players.0.playouts=320 --set players.1.playouts=320 --set players.0.merge_period=50us");
    let merged = &desk.summary("job")["players"][0];
    assert_eq!(merged["playouts_per_move"], 1280.0);
    assert!(
        number(&merged["merges_per_move"]) > 1.5 && number(&merged["score"]) > 0.55,
        "{merged:#}"
    );
}

#[test]
fn all_ranks_search_for_gtp() {
    assert_plays_a_whole_game("mpirun -n 3 gridrace gtp --game nogo --size 5 --time 20ms");
}

/// Makes an executable shell script, through a child for the reason given above.
fn write_script(desk: &Desk, name: &str, text: &str) {
    desk.write("bytes", format!("#!/bin/bash\n{text}\n"));
    desk.succeed(&format!("install -D bytes {name}"));
}

#[test]
fn a_command_in_sruns_shell_is_one_process_and_sruns_own_task_is_not() {
    let desk = Desk::new(SMALL_MATCH.replace("games = 64", "games = 2"));
    let task = "env SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0 SLURM_PTY_PORT=40000";
    write_script(&desk, "wrapper", &format!("'{GRIDRACE}' run job.toml; exit"));
    // Job control is what an interactive shell has and a script lacks.
    write_script(&desk, "shell", "set -m; PMI_SIZE=4 PMIX_RANK=0 ./wrapper; exit");
    let in_terminal = |command| format!("{task} script --quiet --return -c {command} /dev/null");

    // With no srun behind the variables, trying to join the others shows as this refusal.
    assert_has(&desk.expect(2, &in_terminal("./wrapper")).stdout, "4 processes were started");
    let nested_srun = format!("{task} setsid --wait ./wrapper");
    assert_has(&desk.expect(2, &nested_srun).stderr, "4 processes were started");

    desk.succeed(&in_terminal("./shell"));
    assert_eq!(threads(&desk, "job").len(), 1);
}

#[test]
fn oars_own_clock_decides_the_walltime() {
    // OAR 2, and then OAR 3.
    for fields in [r#""walltime": 3600, "startTime""#, r#""start_time""#] {
        let desk = Desk::new(SMALL_MATCH.replace("games = 64", "games = 100_000_000"));
        // The hour is nearly over, though the node file is new.
        let answer = format!(r#"printf '{{"7": {{{fields}: %d}}}}' $(($(date +%s) - 3595))"#);
        write_script(&desk, "bin/oarstat", &answer);
        desk.write("nodes", "node1\n");
        let job = "OAR_JOB_ID=7 OAR_JOB_WALLTIME_SECONDS=3600 OAR_NODEFILE=nodes";
        desk.expect(
            99,
            &format!("env PATH=bin:/usr/bin:/bin {job} gridrace run job.toml --threads 1"),
        );
        assert_eq!(desk.summary("job")["stop_reason"], "walltime");
    }
}

#[test]
fn a_rank_that_aborts_notes_its_exit_code_for_the_script() {
    let desk = Desk::new(SMALL_MATCH.replace("games = 64", "games = 100_000_000"));
    let run = format!("exec '{GRIDRACE}' run job.toml --threads 1 --worker-timeout 2s");
    write_script(&desk, "rank", &format!("echo -n $$ >$1; GRIDRACE_EXITS=exits {run}"));
    desk.write("exits", "");
    let mpirun = desk.spawn("mpirun -n 1 ./rank first : -n 1 ./rank second");
    desk.await_results("job", 0);
    signal(desk.read("first").parse().unwrap(), rustix::process::Signal::STOP);
    assert_has(&finish(mpirun).stderr, "rank 0 has gone silent");
    assert_eq!(desk.read("exits").lines().next(), Some("1"));
}

const OPEN_MPI: &str = "Open MPI v4.1.4";
const MPICH: &str = "MPICH Version: 4.0.2";
const REQUEUEING_SCRIPTS: [&str; 4] =
    ["slurm/requeue.sbatch", "slurm/array.sbatch", "oar/besteffort.oar", "oar/array.oar"];

/// A submission script among mocks of the scheduler, the launcher and gridrace.
struct Site {
    desk: Desk,
    script: &'static str,
}

impl Site {
    fn new(script: &'static str, mpi: &str) -> Self {
        let desk = Desk::new("");
        desk.write("script", desk.succeed(&format!("gridrace script {script}")).stdout);
        desk.write("nodes", "node1\nnode2\n");
        let launcher = r#"echo "${0##*/} $*" >launched
            until [[ $1 == sh || $1 == */gridrace ]]; do shift; done
            for ending in ${ENDINGS//,/ }; do SLURM_PROCID=$((rank++)) ENDING=$ending "$@"; done
            exit $MERGED"#;
        for name in ["srun", "mpirun", "mpiexec.hydra"] {
            write_script(&desk, &format!("bin/{name}"), launcher);
        }
        let gridrace = format!(
            r#"[[ $1 != --version ]] || exec echo '{mpi}'
            [[ $1 != check ]] || exec echo 'the sweep has 1 runs, numbered from 0'
            ulimit -c 0
            case $ENDING in
            MPI_Abort) echo 1 >>"$GRIDRACE_EXITS"; kill -KILL $PPID $$ ;;
            finished) echo 0 >>"$GRIDRACE_EXITS"; kill -KILL $PPID $$ ;;
            vanish) kill -KILL $PPID $$ ;;
            warned) kill -USR1 $PPID; exit 99 ;;
            [A-Z]*) kill -$ENDING $$ ;;
            *) exit $ENDING ;;
            esac"#
        );
        write_script(&desk, "bin/gridrace", &gridrace);
        write_script(&desk, "bin/squeue", "echo RUNNING");
        let scontrol = r#"[[ $1 == requeue ]] && echo requeued || echo "MpiDefault   = $DEFAULT""#;
        write_script(&desk, "bin/scontrol", scontrol);
        Self { desk, script }
    }

    /// Bash counts `SECONDS` from its value here, which spares the wait for OAR's first minute.
    fn start(&self, variables: &str) -> Output {
        let job = "SLURM_JOB_ID=7 SLURM_ARRAY_JOB_ID=7 SLURM_ARRAY_TASK_ID=0 \
                   OAR_ARRAY_ID=7 OAR_ARRAY_INDEX=1 OAR_NODEFILE=nodes";
        let line = format!("env -i PATH=bin:/usr/bin:/bin HOME=. SECONDS=70 {job} {variables}");
        self.desk.feed(&format!("{line} bash script job.toml"), "")
    }

    /// The exit code, or `None` if the job goes on.
    fn verdict(&self, variables: &str) -> Option<i32> {
        let output = self.start(variables);
        let goes_on = if self.script.starts_with("oar") {
            output.code == Some(99)
        } else {
            output.stdout.contains("requeued")
        };
        (!goes_on).then(|| output.code.unwrap())
    }
}

#[test]
fn scripts_requeue_a_kill_and_not_a_crash_whatever_the_launcher_says() {
    // How the ranks end, in order; the launcher's exit code; and the script's, unless it requeues.
    let cases = [
        ("0,0", 0, Some(0)),
        ("2,2", 2, Some(2)),
        ("0,1", 1, Some(1)),
        ("0,99", 99, None),
        ("warned", 0, None),
        ("KILL,1", 1, None),
        ("KILL,ABRT", 134, None),
        ("TERM,vanish", 15, None),
        ("vanish,vanish", 137, None),
        ("MPI_Abort,KILL", 137, Some(1)),
        ("ABRT,KILL", 137, Some(134)),
        ("SEGV,vanish", 9, Some(139)),
        ("1,KILL", 137, Some(1)),
        // The launcher itself fails.
        ("", 255, Some(255)),
    ];
    for (script, mpi) in REQUEUEING_SCRIPTS.into_iter().flat_map(|s| [(s, OPEN_MPI), (s, MPICH)]) {
        let site = Site::new(script, mpi);
        for (endings, merged, expected) in cases {
            let verdict = site.verdict(&format!("ENDINGS={endings} MERGED={merged}"));
            assert_eq!(verdict, expected, "{script}, {mpi}, {endings}");
        }
        if script.starts_with("slurm") {
            assert_eq!(site.verdict("ENDINGS=0,KILL,finished MERGED=137"), Some(0), "{script}");
        } else if mpi == MPICH {
            for merged in [9, 255] {
                let verdict = site.verdict(&format!("ENDINGS=vanish MERGED={merged}"));
                assert_eq!(verdict, None, "{script}");
            }
            assert_has(&site.desk.read("launched"), "mpiexec.hydra ");
        }
    }
    assert_eq!(Site::new("oar/job.oar", MPICH).start("ENDINGS=warned MERGED=0").code, Some(99));
}

#[test]
fn scripts_give_up_only_after_five_quick_kills_in_a_row() {
    let kill = "ENDINGS=KILL MERGED=137";
    for script in REQUEUEING_SCRIPTS {
        let site = Site::new(script, MPICH);
        for progress in ["ENDINGS=99 MERGED=99", &format!("{kill} SECONDS=600")] {
            let starts = [kill, kill, kill, kill, progress];
            assert_eq!(starts.map(|start| site.verdict(start)), [None; 5], "{script}");
        }
        let verdicts = [kill; 5].map(|start| site.verdict(start));
        assert_eq!(verdicts, [None, None, None, None, Some(1)], "{script}");
    }
}

#[test]
fn slurms_scripts_take_the_users_mpi_type_then_the_sites_and_then_guess() {
    for script in ["slurm/job.sbatch", "slurm/requeue.sbatch", "slurm/array.sbatch"] {
        for (mpi, guess) in [(OPEN_MPI, "pmix"), (MPICH, "pmi2")] {
            let site = Site::new(script, mpi);
            for (variables, expected) in [
                ("DEFAULT=none", guess),
                ("DEFAULT=(null)", guess),
                ("DEFAULT=cray_shasta", "cray_shasta"),
                ("DEFAULT=cray_shasta SLURM_MPI_TYPE=pmix_v4", "pmix_v4"),
            ] {
                assert_eq!(site.start(&format!("ENDINGS=0 MERGED=0 {variables}")).code, Some(0));
                assert_has(&site.desk.read("launched"), &format!("--mpi={expected} "));
            }
        }
    }
}

#[test]
fn an_array_makes_every_run_of_a_sweep_that_is_larger_than_the_site_allows() {
    let small = SMALL_MATCH.replace("games = 64", "games = 2");
    let desk = Desk::new(format!("{small}[sweep]\nseed = [1, 2, 3, 4, 5]"));
    desk.write("script", desk.succeed("gridrace script array.sbatch").stdout);
    write_script(&desk, "bin/gridrace", &format!(r#"exec '{GRIDRACE}' "$@""#));
    write_script(&desk, "bin/srun", r#"shift 3; SLURM_PROCID=0 exec "$@""#);
    write_script(&desk, "bin/sbatch", "echo $1");
    let submit = |variables: &str| {
        desk.succeed(&format!(
            "env -i PATH=bin:/usr/bin:/bin HOME=. {variables} bash script job.toml"
        ))
    };
    for (settings, array) in [
        ("MaxArraySize    = 1001", "--array=0-4\n"),
        ("MaxArraySize    = 9\nSchedulerParameters = a=1,max_array_tasks=3", "--array=0-2\n"),
        ("MaxArraySize    = 2", "--array=0-1\n"),
    ] {
        write_script(&desk, "bin/scontrol", &format!("echo '{settings}'"));
        assert_eq!(submit("").stdout, array);
    }
    for (element, made) in [(1, [false, true, false, true, false]), (0, [true; 5])] {
        submit(&format!("SLURM_ARRAY_JOB_ID=7 SLURM_ARRAY_TASK_ID={element}"));
        let is_made = |seed| desk.path(&format!("runs/job/seed={seed}/summary.json")).exists();
        assert_eq!([1, 2, 3, 4, 5].map(is_made), made);
    }
}

#[test]
fn the_build_gives_an_rpath_to_a_sites_mpi_and_none_to_the_systems() {
    let desk = Desk::new("");
    desk.write("src/build.rs", include_str!("../../build.rs"));
    desk.succeed("rustc --edition 2024 src/build.rs");
    desk.write("site mpi/libmpi.so", "");
    desk.succeed("mkdir linked");
    // As Debian's Open MPI has: a directory of links to libraries of the system's.
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let libc = maps.split_whitespace().find(|word| word.contains("/libc.so")).unwrap();
    desk.succeed(&format!("ln -s {libc} linked/libmpi.so"));
    write_script(&desk, "mpicc", r#"echo "cc -L/usr/lib -L$PWD/linked -L'$PWD/site mpi' -lmpi""#);

    let output = desk.succeed("env -i CARGO_FEATURE_MPI=1 MPICC=./mpicc ./build").stdout;
    let rpaths: Vec<_> = output.lines().filter_map(|line| line.split_once("-rpath,")).collect();
    let site = desk.path("site mpi").canonicalize().unwrap();
    assert_eq!(rpaths, [("cargo::rustc-link-arg=-Wl,", site.to_str().unwrap())]);
    assert!(!desk.succeed("env -i MPICC=./mpicc ./build").stdout.contains("rpath"));
}
