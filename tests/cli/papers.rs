//! From runs to a paper: the tutorial, and a report's files in a real LaTeX.

use crate::support::*;

const TUTORIAL: &str = include_str!("../../docs/tutorial.md");

/// The text of a PDF file, on one line.
fn text_of(desk: &Desk, file: &str) -> String {
    let read = desk.succeed(&format!("pdftotext -raw {file} -"));
    assert_eq!(read.stderr, "");
    Vec::from_iter(read.stdout.split_whitespace()).join(" ")
}

fn compile(desk: &Desk, body: &str) -> String {
    let preamble =
        r"\documentclass{article}\usepackage{booktabs,graphicx}\pdfpagewidth=150cm\begin{document}";
    desk.write("paper.tex", format!("{preamble}\n{body}\n\\end{{document}}\n"));
    desk.succeed("pdflatex -interaction=nonstopmode -halt-on-error paper.tex");
    text_of(desk, "paper.pdf")
}

#[test]
fn the_tutorial_leads_from_a_sweep_to_a_paper() {
    let desk = Desk::new("");
    let (steps, _) = TUTORIAL.split_once("## Go further").unwrap();
    let steps = steps
        .replace("max_games = 8000", "max_games = 1000\nvalidation_games = 40")
        .replace("games = 200", "games = 32");
    let (mut name, mut lines) = ("", steps.lines());
    while let Some(line) = lines.next() {
        if line.starts_with("```") {
            desk.write(
                name,
                Vec::from_iter(lines.by_ref().take_while(|line| *line != "```")).join("\n"),
            );
        } else if line.ends_with("`:") {
            name = line.rsplit('`').nth(1).unwrap();
        } else if line.starts_with("    gridrace") || line.starts_with("    pdflatex") {
            desk.succeed(line.split('>').next().unwrap());
        }
    }
    let paper = text_of(&desk, "paper.pdf");
    let means = rows(&desk, "judge/figures/means.csv");
    assert_eq!(
        Vec::from_iter(means.iter().map(|row| &*row["name"])),
        ["λ = 1", "λ = 16", "λ = 128"]
    );
    for part in [
        "Games of the search",
        "Elo over baseline",
        "Adjusted p",
        "the seeds 1, 2 and 3",
        "1,440 games",
    ] {
        assert_has(&paper, part);
    }
    let ratings = &desk.summary("judge")["ratings"];
    assert_eq!(
        (&ratings[0]["elo"], &ratings[9]["name"]),
        (&0.0.into(), &"λ = 128, seed = 3".into())
    );
    let mean = (7..10).map(|player| number(&ratings[player]["elo"])).sum::<f64>() / 3.0;
    assert!((means[2]["Elo over baseline"].parse::<f64>().unwrap() - mean).abs() < 1e-9);
}

#[test]
fn the_files_of_every_stored_kind_compile_and_fit_a_column() {
    let (desk, mut body) = (stored_runs(), String::new());
    for run in KINDS.map(|(run, ..)| run).into_iter().chain(["sweep"]) {
        desk.succeed(&format!("gridrace report runs/{run} --out {run}"));
        let method = desk.read(&format!("{run}/figures/method.md"));
        assert!(
            method.contains(" core-") && method.contains("(build ") && method.contains("the seed"),
            "{method}"
        );
        for entry in desk.path(&format!("{run}/figures")).read_dir().unwrap() {
            let file = format!("{run}/figures/{}", entry.unwrap().file_name().display());
            if let Some(stem) = file.strip_suffix(".tex") {
                assert!(desk.path(&format!("{stem}.md")).exists());
                body += &format!("\\input{{{stem}}}\n\n");
            } else if let Some(stem) = file.strip_suffix(".svg") {
                body += &format!(
                    "\\sbox0{{\\includegraphics{{{stem}.pdf}}}}\\ifdim\\wd0>285pt TOO WIDE: \\verb|{stem}|\\fi\\usebox0\n\n"
                );
            }
        }
    }
    let paper = compile(&desk, &body);
    assert_eq!(paper.find("TOO WIDE").map(|at| &paper[at..at + 50]), None);
    assert_has(&paper, "Duality gap");
}

#[test]
fn names_stay_text_in_latex_markdown_and_pdf() {
    let names = [r"\input{x}$&#%_^~", "[*a|b<i>`]\"--é囲"];
    let quoted = names.map(|name| serde_json::json!(name).to_string());
    let desk =
        Desk::new(SMALL_MATCH.replace("\"strong\"", &quoted[0]).replace("\"weak\"", &quoted[1]));
    desk.succeed("gridrace run job.toml");
    desk.succeed("gridrace report runs/job");
    let files = ["players", "elo", "cross-table", "method"]
        .map(|name| format!("\\input{{report/figures/{name}}}\n\n"));
    let paper = compile(&desk, &files.concat());
    for part in ["input{x}$&#%", "[*a|b<i>", "--", "U+56F2"] {
        assert_has(&paper, part);
    }
    for figure in ["elo", "cross-table", "strength-by-budget"] {
        assert!(!text_of(&desk, &format!("report/figures/{figure}.pdf")).contains('\u{fffd}'));
    }
    assert_has(&text_of(&desk, "report/figures/elo.pdf"), names[0]);
    assert_has(&text_of(&desk, "report/figures/elo.pdf"), "é U+56F2");
    assert_has(&desk.read("report/figures/players.md"), r#"| \[\*a\|b\<i\>\`\]"--é囲 |"#);
    assert_has(&desk.succeed("pdffonts report/figures/elo.pdf").stdout, "yes yes yes");
}
