//! The job kind `fictitious-play`.

use crate::support::*;

const FROM_FILE: &str =
    "kind = 'fictitious-play'\n[matrix]\nfile = 'm.csv'\n[fictitious_play]\ngap = 0.001\n";

/// The cells of strategies.csv from `side` on, with numbers to two places.
fn strategies(desk: &Desk) -> Vec<String> {
    let rounded = |cell: &str| {
        cell.parse::<f64>()
            .map_or(cell.to_owned(), |number| ((number * 100.0).round() / 100.0).to_string())
    };
    let row = |line: &str| {
        line.split(',').skip(2).map(rounded).collect::<Vec<_>>().join(" ").trim().to_owned()
    };
    desk.read("runs/job/strategies.csv").lines().skip(1).map(row).collect()
}

#[track_caller]
fn assert_encloses(desk: &Desk, truth: f64) {
    let summary = desk.summary("job");
    let (low, high) = (number(&summary["low"]), number(&summary["high"]));
    assert!(low <= truth + 1e-9 && truth <= high + 1e-9 && high - low < 0.05, "{summary:#}");
}

#[test]
fn a_spreadsheets_game_is_solved_and_its_names_stay_text() {
    let desk = Desk::new(FROM_FILE);
    desk.write(
        "m.csv",
        "\u{feff}Penalty kicks;;\r\n;left;=right\r\nleft;0,5;2\r\nright;1;0,5\r\n;;\r\n",
    );
    desk.succeed("gridrace run job.toml");
    assert_encloses(&desk, 0.875);
    assert_eq!(
        strategies(&desk),
        ["row 0 left 0.25", "row 1 right 0.75", "column 0 left 0.75", "column 1 '=right 0.25"]
    );
}

#[test]
fn a_programme_gives_its_optimum_a_feasible_point_and_the_dual() {
    // x + 2y against 4 and 3x + y against 7 meet at (2, 1).
    for (problem, first) in
        [("packing", "constraint 0 wood 0.53 0.4"), ("covering", "variable 0 x 0.67 2")]
    {
        let desk = Desk::new(FROM_FILE);
        desk.write("m.csv", ",x,y,limit\nvalue,1,1,\nwood,1,2,4\nhours,3,1,7\n");
        desk.succeed(&format!(
            "gridrace run job.toml --set matrix.problem={problem} --set fictitious_play.gap=0.0002"
        ));
        assert_encloses(&desk, 3.0);
        assert_eq!(strategies(&desk)[0], first);
        assert!(strategies(&desk).contains(&"variable 1 y 0.33 1".to_owned()));
    }
}

#[test]
fn a_fault_in_a_matrix_is_named_with_its_line() {
    for (problem, text, message) in [
        ("game", "1,2\n\n3\n4,5", "m.csv:3: this row has 1 numbers, and line 1 has 2"),
        ("game", "bid,1,2,3\nlow,0,-1,2\nhigh,1,0,-2", "m.csv:1: this row's numbers may be the"),
        ("game", "id,a,b\n1,3,-1\n2,-2,1", "m.csv:2: the first column's numbers may be the"),
        ("packing", "1,1\n1,-2,4", "m.csv:2: a constraint has no negative number"),
        ("packing", "1,1,9\n1,2,4", "m.csv:1: the first row is the objective"),
        ("packing", "1,1\n1,0,4", "variable 2 is in no constraint, so the programme is unbounded"),
        ("covering", "1,1\n1,1,4\n0,0,1", "m.csv:3: no variable covers this constraint"),
        ("covering", "1,1", "too few rows"),
        ("game", "name,a,b\nx,,\ny,3,-1", "m.csv:2: this row has 0 numbers, and line 3 has 2"),
        (
            "packing",
            "name,x,y,\nvalue,1,1,\nwood,1,2,4",
            "m.csv:1: column 3: `y` is in the header's place",
        ),
    ] {
        let desk = Desk::new(FROM_FILE);
        desk.write("m.csv", text);
        assert_has(
            &desk
                .expect(2, &format!("gridrace run job.toml --set matrix.problem={problem}"))
                .stderr,
            message,
        );
    }
    let desk = Desk::new(
        "kind = 'fictitious-play'\nmatrix = { generator = 'blotto', soldiers = 60000, fields = 99 }",
    );
    assert_has(
        &desk.expect(2, "gridrace run job.toml").stderr,
        "a side must have 1 to 400000 strategies",
    );
}

#[test]
fn a_stored_run_opens_though_its_first_row_may_be_a_header() {
    let desk = Desk::new(FROM_FILE);
    desk.write("m.csv", "x,2,1\ny,0,3");
    desk.succeed("gridrace run job.toml");
    desk.write("runs/job/inputs/matrix.file.csv", "x,1,2\ny,3,0");
    desk.succeed("gridrace report runs/job");
}

#[test]
fn a_programmes_limits_need_no_name() {
    let desk = Desk::new(FROM_FILE);
    desk.write("m.csv", ",x,y,\nvalue,1,1,\nwood,1,2,4\nhours,3,1,7\n");
    desk.succeed("gridrace run job.toml --set matrix.problem=packing");
    assert_has(&strategies(&desk).join("\n"), "variable 1 y ");
}

#[test]
fn a_huge_noisy_game_comes_out_the_same_on_any_threads_and_ranks_and_can_be_extended() {
    let desk = Desk::new(include_str!("../../jobs/huge-matrix.toml"));
    let run = "gridrace run job.toml --set matrix.noise=0.2 --set fictitious_play.method=['Plain','gk'] --set fictitious_play.lambda=16 --set fictitious_play.max_evaluations";
    let launcher = if cfg!(feature = "mpi") { "mpirun -n 3" } else { "" };
    assert_has(&desk.succeed(&format!("{run}=1")).stderr, "did not reach the gap");
    desk.succeed(&format!("{launcher} {run}=20_000_000 --set fictitious_play.ranks=3"));
    desk.succeed(&format!("{run}=20_000_000 --set fictitious_play.threads=1 --out runs/alone"));
    for file in ["summary.json", "curves.csv", "strategies.csv"] {
        assert_eq!(
            desk.read(&format!("runs/job/{file}")),
            desk.read(&format!("runs/alone/{file}"))
        );
    }
    let summary = desk.summary("job");
    assert!(
        summary["stop_reason"] == "max_evaluations"
            && number(&summary["high"]) - number(&summary["low"]) < 0.4,
        "{summary:#}"
    );
}
