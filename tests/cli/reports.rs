//! `gridrace report`, and the tables of `gridrace export`.

use std::collections::BTreeSet;

use crate::support::*;

fn run_with_odd_names(desk: &Desk) {
    let job = SMALL_MATCH.replace("strong", "<script>alert(1)</script>").replace("weak", " =1+1");
    desk.write("odd.toml", job.replace("games = 64", "games = 400\nsprt = { elo1 = 50 }"));
    desk.succeed("gridrace run odd.toml");
}

#[test]
fn every_kind_has_figures_and_tables_finished_or_killed() {
    let desk = stored_runs();
    for (run, figure, table) in KINDS {
        desk.succeed(&format!("gridrace report runs/{run} --out {run}"));
        assert!(desk.read(&format!("{run}/figures/{figure}.svg")).starts_with("<svg xmlns"));
        assert!(!rows(&desk, &format!("{run}/figures/{figure}.csv")).is_empty());
        desk.succeed(&format!("gridrace export runs/{run} --out {run}"));
        assert!(!rows(&desk, &format!("{run}/{table}.csv")).is_empty());
        assert_eq!(
            rows(&desk, &format!("{run}/summary.csv"))[0]["games"],
            desk.summary(run)["games"].to_string()
        );

        let log = format!("runs/{run}/events/0001.jsonl");
        let whole = desk.read(&log);
        for kept in [whole.len(), whole.len() * 9 / 10, whole.find('\n').unwrap() + 9, 0] {
            desk.write(&log, &whole.as_bytes()[..kept]);
            desk.succeed(&format!("gridrace report runs/{run} --out {run}"));
            let page = desk.read(&format!("{run}/index.html"));
            assert!(!page.contains("NaN") && page.contains("Provenance"), "{run} at {kept}");
            assert!(
                kept > whole.len() / 2
                    || page.contains("This run is unfinished")
                    || !whole.contains("\"result\"")
            );
        }
    }
}

#[test]
fn a_campaigns_figures_agree_with_its_summary() {
    let desk = Desk::new(SMALL_RACE);
    desk.succeed("gridrace run job.toml");
    desk.succeed("gridrace report runs/job");
    let summary = desk.summary("job");
    let score = 100.0 * number(&summary["validation"]["score"]);
    assert_has(&desk.read("report/index.html"), &format!("the agent scores {score:.1}%"));
    let curve = rows(&desk, "report/figures/strength-by-games.csv");
    let cell = |row: usize, column: &str| curve[row][column].parse::<f64>().unwrap();
    assert_eq!(cell(1, "Games of the search"), number(&summary["patterns"][0]["search_games"]));
    assert_eq!(cell(curve.len() - 1, "Games of the search"), number(&summary["search_games"]));
    assert!((cell(curve.len() - 1, "Score against the first baseline (%)") - score).abs() < 1e-3);
    let results = desk.events("job", "result");
    let efforts = results.iter().flat_map(|result| result["effort"].as_array().unwrap());
    let cpu = efforts.map(|effort| number(&effort["cpu_microseconds"])).sum::<f64>() / 3.6e9;
    let by_cpu = rows(&desk, "report/figures/strength-by-cpu-time.csv");
    let searched: f64 = by_cpu[by_cpu.len() - 1]["CPU hours"].parse().unwrap();
    assert!(cpu / 2.0 < searched && searched < cpu, "{searched} of {cpu}");
    let spent = rows(&desk, "report/figures/games.csv")
        .into_iter()
        .filter(|row| !row["name"].contains("unused"));
    assert_eq!(
        spent.map(|row| row["Games"].parse::<f64>().unwrap()).sum::<f64>(),
        number(&summary["games"])
    );
}

#[test]
fn a_scaling_score_has_both_sides_cpu_time_beside_it() {
    let desk = stored_runs();
    desk.succeed("gridrace report runs/scaling");
    let results = desk.events("scaling", "result");
    let spent =
        results.iter().filter_map(|result| result["effort"][0]["cpu_microseconds"].as_f64());
    let matches = rows(&desk, "report/figures/matches.csv");
    let shown = matches.iter().map(|row| 1e6 * row["CPU seconds"].parse::<f64>().unwrap());
    assert_eq!(shown.sum::<f64>().round(), spent.sum::<f64>());
}

#[test]
fn a_sweep_has_bands_over_its_seeds_and_one_table_for_all_its_runs() {
    let desk = Desk::new(format!("{SMALL_MATCH}[sweep]\ngame.size = [4, 5]\nseed = [1, 2, 3]"));
    desk.succeed("gridrace run job.toml");
    desk.copy_in(&desk.path("runs/job/game.size=4,seed=1"), "copy");
    desk.succeed("gridrace report runs/job copy");
    let mut scores = [1, 2, 3].map(|seed| {
        100.0
            * number(&desk.summary(&format!("job/game.size=4,seed={seed}"))["players"][0]["score"])
    });
    scores.sort_by(f64::total_cmp);
    let row = &rows(&desk, "report/figures/match-results-table.csv")[0];
    assert_eq!((&*row["Job"], &*row["Seeds"]), ("game.size = 4", "3"));
    assert_eq!(
        ["Least", "Score of the first player (%)", "Most"]
            .map(|column| row[column].parse::<f64>().unwrap()),
        scores
    );
    desk.succeed("gridrace export runs/job --out tables");
    let players = rows(&desk, "tables/players.csv");
    assert_eq!(
        (players.len(), &*players[11]["sweep.seed"], &*players[11]["name"]),
        (12, "3", "weak")
    );
    assert_has(&desk.expect(2, "gridrace report runs").stderr, "runs is not a run directory");
}

#[test]
fn jobs_that_differ_only_in_an_input_file_are_not_seeds_of_one() {
    let desk = Desk::new("kind = 'fictitious-play'\n[sweep]\nmatrix.file = ['a.csv', 'b.csv']");
    desk.write("a.csv", "1,0\n0,1\n");
    desk.write("b.csv", "2,0\n0,2\n");
    desk.succeed("gridrace run job.toml");
    desk.succeed("gridrace report runs/job");
    assert_eq!(rows(&desk, "report/figures/fictitious-play-results.csv").len(), 2);
    desk.succeed("gridrace export runs/job --out tables");
    assert_eq!(rows(&desk, "tables/curves.csv")[0]["sweep.matrix.file"], "a.csv");
}

#[test]
fn names_stay_text_in_csv() {
    let desk = Desk::new("");
    run_with_odd_names(&desk);
    desk.succeed("gridrace report runs/odd");
    desk.succeed("gridrace export runs/odd --out tables");
    assert_eq!(rows(&desk, "report/figures/elo.csv")[1]["name"], "' =1+1");
    assert_eq!(rows(&desk, "tables/pairings.csv")[0]["players_1"], "' =1+1");
    assert_eq!(rows(&desk, "tables/games.csv")[0]["white"], "' =1+1");
    let path = rows(&desk, "report/figures/sprt.csv");
    assert_eq!(
        path[path.len() - 1]["Log-likelihood ratio"],
        desk.summary("odd")["sprt"]["llr"].to_string()
    );
}

#[test]
fn control_characters_reach_neither_a_terminal_nor_a_page() {
    let job = SMALL_MATCH.replace("strong", r"a\u001b[2J\u0000\r\u007f\u009b\ufffe\uffff");
    let desk = Desk::new(job.replace("games = 64", "games = 2"));
    let mut shown = String::new();
    for (code, arguments) in [
        (0, "check job.toml --out \u{1b}run"),
        (0, "run job.toml --out \u{1b}run"),
        (0, "status \u{1b}run"),
        (0, "status --json \u{1b}run"),
        (0, "report \u{1b}run --out \u{9b}report"),
        (2, "run job.toml --out \u{1b}run --set players.0.name=b"),
        (2, "run job.toml --threads \u{9b}2J"),
    ] {
        let output = desk.expect(code, &format!("gridrace {arguments}"));
        shown += &(output.stdout + &output.stderr);
    }
    for file in ["index.html", "figures/elo.svg", "figures/cross-table.svg"] {
        let text = desk.read(&format!("\u{9b}report/{file}"));
        assert_has(&text, r"a\u001b[2J");
        shown += &text;
    }
    let is_harmful = |c: &char| (c.is_control() && *c != '\n') || "\u{fffe}\u{ffff}".contains(*c);
    assert_eq!(shown.chars().find(is_harmful), None);
    assert_has(&desk.read("\u{9b}report/figures/elo.csv"), "a\u{1b}[2J");
}

fn files(desk: &Desk, directory: &str) -> BTreeSet<String> {
    let entries = desk.path(directory).read_dir().unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_later_call_removes_the_earlier_ones_files_and_no_others() {
    let desk = stored_runs();
    let write = |run: &str, out: &str| {
        desk.succeed(&format!("gridrace report runs/{run} --out {out}"));
        desk.succeed(&format!("gridrace export runs/{run} --out {out}"));
    };
    write("match", "used");
    assert!(desk.path("used/game-000000.sgf").exists());
    for out in ["used", "fresh"] {
        // A report of a match has an elo.svg, so that one is an edited figure.
        for name in ["notes.csv", "game-999999.sgf", "figures/mine.svg", "figures/elo.svg"] {
            desk.write(&format!("{out}/{name}"), "mine");
        }
        write("fictitious-play", out);
    }
    assert_eq!(files(&desk, "used"), files(&desk, "fresh"));
    assert_eq!(files(&desk, "used/figures"), files(&desk, "fresh/figures"));
    assert_eq!(desk.read("used/figures/mine.svg"), "mine");
}

#[test]
fn a_users_file_in_the_place_of_a_new_one_stays_and_is_named() {
    let desk = stored_runs();
    desk.succeed("gridrace report runs/match");
    let own = ["report/index.html", "report/figures/method.tex", "data/games.csv", "target"];
    own.iter().for_each(|name| desk.write(name, "mine"));
    std::os::unix::fs::symlink("../target", desk.path("data/summary.csv")).unwrap();
    for _ in 0..2 {
        let refusal = |line: &str| desk.expect(2, &format!("gridrace {line}")).stderr;
        assert_has(&refusal("report runs/match"), "figures/method.tex and index.html");
        assert_has(&refusal("export runs/match --out data"), "summary.csv and games.csv");
        assert_has(&refusal("export runs/sweep --out data"), "summary.csv.");
        assert_eq!(own.map(|name| desk.read(name)), ["mine"; 4]);
        assert!(desk.path("report/figures/method.md").exists());
    }
}

#[test]
fn a_report_that_was_killed_or_has_an_older_list_is_written_again() {
    let desk = stored_runs();
    desk.succeed("gridrace report runs/match --out fresh");
    desk.succeed("gridrace report runs/rbgp");
    let list = "report/.gridrace-report";
    desk.write(list, desk.read(list).replace(" index.html", " .index.html"));
    // A limit on the size of a file kills it in the middle of one.
    for bytes in [0, 20, 3000] {
        let killed =
            desk.feed(&format!("prlimit --core=0 --fsize={bytes} gridrace report runs/tune"), "");
        assert_ne!(killed.code, Some(0));
    }
    desk.succeed("gridrace report runs/match");
    for folder in ["", "/figures"] {
        assert_eq!(
            files(&desk, &format!("report{folder}")),
            files(&desk, &format!("fresh{folder}"))
        );
    }
}

const RESIGNER: &str =
    "[[players]]\nname = 'loser'\ncommand = ['sh', 'engine']\nenv.MOVE = 'resign'\n";

fn with_a_resigner(job: &str, sweep: &str) -> Desk {
    let desk = Desk::new(format!("{job}{RESIGNER}{sweep}"));
    desk.copy_in(SCRIPTED.as_ref(), "engine");
    desk
}

#[test]
fn a_shut_out_has_its_exact_bound_in_every_table_and_figure() {
    let job = "kind = 'match'\ngame.size = 4\nmatch = { games = 20, anchor = 'loser' }\n[[players]]\nname = 'winner'\n";
    let desk = with_a_resigner(job, "[sweep]\nplayers.0.playouts = [5, 10]\nseed = [1, 2]");
    desk.succeed("gridrace run job.toml --threads 1");
    desk.succeed("gridrace report runs/job");
    let score = 0.05_f64.powf(0.1);
    let bound = 400.0 * (score / (1.0 - score)).log10();
    let rating = &desk.summary("job/players.0.playouts=5,seed=1")["ratings"][0];
    assert!(rating["high"].is_null() && (number(&rating["low"]) - bound).abs() < 1e-6);
    for (name, least) in [
        ("run-1-elo", bound),
        ("match-elo", bound),
        ("match-strength-by-budget", bound),
        ("match-means", 100.0 * score),
    ] {
        let low = &rows(&desk, &format!("report/figures/{name}.csv"))[0]["low"];
        assert!((low.parse::<f64>().unwrap() - least).abs() < 1e-3, "{name}: {low}");
    }
    for name in ["run-1-elo.tex", "run-1-elo.md", "run-1-elo.svg", "match-elo.tex"] {
        assert_has(&desk.read(&format!("report/figures/{name}")), "at least 183");
    }

    let desk = with_a_resigner(&SMALL_MATCH.replace("playouts = 200", "playouts = 6"), "");
    assert_has(&desk.succeed("gridrace run job.toml --threads 1").stdout, "-inf    at most -");
    let ratings = &desk.summary("job")["ratings"];
    assert!(
        ratings[2]["elo"].is_null() && number(&ratings[2]["high"]) < number(&ratings[1]["low"])
    );
}

#[test]
fn namesakes_that_differ_are_never_pooled() {
    let desk =
        with_a_resigner(&SMALL_MATCH.replace("games = 64", "games = 8\nanchor = 'weak'"), "");
    let run =
        |flags: &str| desk.succeed(&format!("gridrace run job.toml --threads 1 --out {flags}"));
    run("first");
    run("faster --set players.0.playouts=50");
    run("tuned --set players.0.playouts=20 --set players.0.exploration=0.77");
    run("other-anchor --set players.1.exploration=0.77");
    desk.write("engine", desk.read("engine") + "# rebuilt\n");
    run("rebuilt --set seed=77");

    desk.succeed("gridrace report first faster tuned");
    let points = rows(&desk, "report/figures/match-strength-by-budget.csv");
    assert_eq!(
        Vec::from_iter(points.iter().map(|row| &row["series"])),
        ["strong", "strong", "strong, tuned"]
    );
    desk.succeed("gridrace report first rebuilt");
    assert_eq!(rows(&desk, "report/figures/match-results-table.csv").len(), 2);
    desk.succeed("gridrace report first other-anchor");
    assert!(!desk.path("report/figures/match-elo.csv").exists());
    for (other, cause) in
        [("other-anchor --anchor weak", "exploration"), ("rebuilt --anchor loser", "")]
    {
        let refusal = desk.expect(2, &format!("gridrace report first {other}")).stderr;
        assert_has(&refusal, &format!("{cause} differs between first and"));
    }
}

#[test]
fn a_replay_with_the_logged_winners_but_other_moves_or_work_is_not_exported() {
    let (desk, log) = (stored_runs(), "runs/rbgp/events/0001.jsonl");
    let (whole, export) = (desk.read(log), "gridrace export runs/rbgp --out games --games 2");
    assert_has(&desk.succeed(export).stdout, "(1 replayed)");
    for field in [r#""searches":"#, r#""moves":[""#, r#""endings":[""#] {
        desk.write(log, whole.replace(field, &format!("{field}1")));
        assert_has(&desk.expect(1, export).stderr, "differ from the log");
        assert!(!desk.path("games/game-000002.sgf").exists());
    }
}

#[test]
fn the_games_that_new_players_played_again_are_exported_and_the_forgotten_ones_are_not() {
    let desk = Desk::new(SMALL_MATCH);
    desk.succeed("gridrace run job.toml");
    desk.succeed("gridrace run job.toml --set seed=99 --out runs/other");
    desk.succeed("gridrace export runs/job --out straight");
    let [own, other] =
        ["job", "other"].map(|run| desk.read(&format!("runs/{run}/events/0001.jsonl")));
    let forgotten = other.split_inclusive('\n').filter(|line| !line.contains(r#""event":"stop""#));
    let again = own.replacen('{', r#"{"has_new_players":true,"#, 1);
    desk.write("runs/job/events/0001.jsonl", String::from_iter(forgotten) + &again);
    desk.succeed("gridrace export runs/job --out again");
    for file in ["games.csv", "game-000000.sgf", "game-000063.sgf"] {
        assert_eq!(desk.read(&format!("again/{file}")), desk.read(&format!("straight/{file}")));
    }
}

#[test]
fn an_export_into_a_run_does_not_take_the_runs_files_for_its_own() {
    let desk = stored_runs();
    let strategies = desk.read("runs/fictitious-play/strategies.csv");
    for run in ["fictitious-play", "fictitious-play", "match"] {
        desk.succeed(&format!("gridrace export runs/{run} --out runs/fictitious-play"));
    }
    assert_eq!(desk.read("runs/fictitious-play/strategies.csv"), strategies);
}

#[test]
fn in_a_browser_no_label_overlaps_or_is_cut_off_and_names_stay_text() {
    let desk = stored_runs();
    run_with_odd_names(&desk);
    let runs = KINDS.map(|(run, ..)| format!("runs/{run}")).join(" ");
    desk.succeed(&format!("gridrace report runs/odd {runs}"));
    let script = format!(
        "<script>{}</script></body>",
        include_str!("overlaps.js").replace("\"<script>\"", "\"<\" + \"script>\"")
    );
    desk.write("checked.html", desk.read("report/index.html").replace("</body>", &script));

    let path = std::env::var_os("PATH").unwrap();
    let is_installed =
        |name: &&str| std::env::split_paths(&path).any(|directory| directory.join(name).exists());
    let browser = ["chromium", "chromium-browser", "google-chrome"].into_iter().find(is_installed);
    let sandbox = if rustix::process::geteuid().is_root() { "--no-sandbox" } else { "" };
    for width in [500, 1200] {
        let line = format!(
            "{} --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --window-size={width},900 \
             --disable-component-update --disable-sync --user-data-dir=profile {sandbox} --dump-dom file://{}",
            browser.expect("there is no Chromium; `make test` installs it"),
            desk.path("checked.html").display()
        );
        let page = desk.succeed(&line).stdout;
        let verdict = page.rsplit("<body>").next().unwrap();
        assert_has(verdict, "figures, names shown, faults: []");
        assert!(verdict.split(' ').next().unwrap().parse::<u32>().unwrap() > 30, "{verdict}");
    }
}

#[test]
fn a_curve_is_on_the_page_once_and_its_other_axes_have_files() {
    let desk = stored_runs();
    desk.succeed("gridrace report runs/rbgp");
    let page = desk.read("report/index.html");
    assert_eq!(page.matches("Score against the first baseline").count(), 1);
    assert_has(&page, "figures/strength-by-core-hours.pdf");
    assert_has(&desk.read("report/figures/strength-by-core-hours.svg"), "Core-seconds");
    assert_has(&desk.read("report/figures/strength-by-core-hours.csv"), "Core-hours");
}

#[test]
fn a_watched_page_has_the_time_left_until_its_run_is_finished() {
    let desk = Desk::new(SMALL_MATCH);
    let endless = desk.spawn("gridrace run job.toml --threads 1 --set match.games=100000000");
    desk.await_results("job", 3);
    let watcher = desk.spawn("gridrace report runs/job --watch");
    let page = || std::fs::read_to_string(desk.path("report/index.html")).unwrap_or_default();
    wait_until(|| page().contains("Running, with at most about"));
    assert_has(&page(), "http-equiv=\"refresh\"");
    signal(endless.id(), rustix::process::Signal::TERM);
    finish(endless);
    wait_until(|| page().contains("Not running now"));
    desk.succeed("gridrace run job.toml");
    assert_eq!(finish(watcher).stdout, "wrote report/index.html\n");
    assert!(page().contains("in 64 games") && !page().contains("refresh"));
}
