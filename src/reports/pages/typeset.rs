//! Tables and paragraphs as LaTeX and as Markdown. Whatever a name holds, it stays text.

use super::table::Table;
use crate::common::printable_line;

/// The letters past ASCII that pdfLaTeX sets with no package.
const ACCENTED: &str =
    "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿĆćČčĚěŁłŃńŇňŐőŒœŘřŚśŠšŮůŰűŹźŻżŽž";

/// Each of the other characters that LaTeX has a way to write, with that way.
const LATEX_NAMES: [(char, &str); 32] = [
    ('\\', r"\textbackslash{}"),
    ('~', r"\textasciitilde{}"),
    ('^', r"\textasciicircum{}"),
    ('`', r"\textasciigrave{}"),
    ('<', r"\textless{}"),
    ('>', r"\textgreater{}"),
    ('|', r"\textbar{}"),
    ('"', r"\texttt{\char34}"),
    ('“', "``"),
    ('”', "''"),
    ('–', "--"),
    ('…', r"\dots{}"),
    ('−', "$-$"),
    ('×', r"$\times$"),
    ('±', r"$\pm$"),
    ('∞', r"$\infty$"),
    ('₀', "$_0$"),
    ('₁', "$_1$"),
    ('α', r"$\alpha$"),
    ('β', r"$\beta$"),
    ('γ', r"$\gamma$"),
    ('δ', r"$\delta$"),
    ('ε', r"$\varepsilon$"),
    ('η', r"$\eta$"),
    ('θ', r"$\theta$"),
    ('λ', r"$\lambda$"),
    ('μ', r"$\mu$"),
    ('µ', r"$\mu$"),
    ('π', r"$\pi$"),
    ('ρ', r"$\rho$"),
    ('σ', r"$\sigma$"),
    ('τ', r"$\tau$"),
];

pub fn latex(text: &str) -> String {
    let escape = |c: char| match c {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!(r"\{c}"),
        // At the start of a row, these would be read as an option of the command before them.
        '[' | '*' => format!("{{{c}}}"),
        _ => match LATEX_NAMES.iter().find(|(named, _)| *named == c) {
            Some((_, name)) => (*name).into(),
            None if c.is_ascii() || ACCENTED.contains(c) => c.into(),
            // XeLaTeX and LuaLaTeX take any character, and pdfLaTeX would stop at this one.
            None => format!(r"\ifdefined\Umathchar {c}\else U+{:04X}\fi{{}}", u32::from(c)),
        },
    };
    let mut escaped = String::new();
    for c in printable_line(text).chars() {
        // Two hyphens would become a dash.
        escaped += if c == '-' && escaped.ends_with('-') { "{}" } else { "" };
        escaped += &escape(c);
    }
    escaped
}

pub fn markdown(text: &str) -> String {
    let escape = |c: char| [r"\`*_[]<>|&~$#".contains(c).then_some('\\'), Some(c)];
    printable_line(text).chars().flat_map(escape).flatten().collect()
}

/// A `tabular`, which needs the package booktabs.
pub fn latex_table(table: &Table) -> String {
    let columns = table.numeric_columns().into_iter();
    let columns: String = columns.map(|is_numeric| if is_numeric { 'r' } else { 'l' }).collect();
    let mut lines = lines(table, latex, " & ").map(|line| format!("{line} \\\\\n"));
    let (header, body) = (lines.next().unwrap_or_default(), String::from_iter(lines));
    format!(
        "\\begin{{tabular}}{{{columns}}}\n\\toprule\n{header}\\midrule\n{body}\\bottomrule\n\\end{{tabular}}\n"
    )
}

pub fn markdown_table(table: &Table) -> String {
    let columns = table.numeric_columns().into_iter();
    let rule: String =
        columns.map(|is_numeric| if is_numeric { "---:|" } else { "---|" }).collect();
    let mut lines = lines(table, markdown, " | ").map(|line| format!("| {line} |\n"));
    format!("{}|{rule}\n{}", lines.next().unwrap_or_default(), String::from_iter(lines))
}

fn lines(
    table: &Table,
    escape: fn(&str) -> String,
    separator: &str,
) -> impl Iterator<Item = String> {
    table
        .lines()
        .map(move |cells| Vec::from_iter(cells.iter().map(|cell| escape(cell))).join(separator))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_table_aligns_its_numbers_and_escapes_its_names() {
        let table = Table::from_iter([json!({ "Name": "[a|b_λ]--\n", "Elo (%)": -12.345 })]);
        let rows =
            [r"Name & Elo (\%) \\", r"\midrule", r"{[}a\textbar{}b\_$\lambda$]-{}-  & $-$12.3 \\"];
        assert_eq!(
            latex_table(&table),
            format!(
                "\\begin{{tabular}}{{lr}}\n\\toprule\n{}\n\\bottomrule\n\\end{{tabular}}\n",
                rows.join("\n")
            )
        );
        assert_eq!(
            markdown_table(&table),
            "| Name | Elo (%) |\n|---|---:|\n| \\[a\\|b\\_λ\\]--  | −12.3 |\n"
        );
    }
}
