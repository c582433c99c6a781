//! Makes a user's text fit to show. Files and logs keep it as it was given.

/// `text` with nothing that a terminal would obey or XML forbids, but its line ends.
///
/// An escape is written as JSON and TOML write it, so a text in either keeps its meaning.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        match c {
            '\t' => shown.push(' '),
            _ if c != '\n' && (c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}')) => {
                shown += &format!("\\u{:04x}", u32::from(c));
            }
            _ => shown.push(c),
        }
    }
    shown
}

/// The same, for a cell or a label.
pub fn printable_line(text: &str) -> String {
    printable(text).replace('\n', " ")
}

/// For a cell of a CSV file. A spreadsheet would run one that begins like a formula, even after blanks.
pub fn as_text(cell: &str) -> String {
    const SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    let is_unseen = |c: char| {
        c.is_whitespace()
            || c.is_control()
            || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
    };
    let is_risky =
        cell.trim_start_matches(is_unseen).starts_with(SIGNS) || cell.starts_with(['\t', '\r']);
    format!("{}{cell}", if is_risky { "'" } else { "" })
}

/// `text`, without its middle if it has more than `most` characters.
pub fn cut(text: &str, most: usize) -> String {
    let mut places = text.char_indices().map(|(place, _)| place);
    match (places.nth(most / 2), places.nth_back(most / 2 - 1)) {
        (Some(head), Some(tail)) => format!("{}…{}", &text[..head], &text[tail..]),
        _ => text.to_owned(),
    }
}

/// A message that fits a screen, whatever it quotes. Its place is at the start and its cause at the
/// end, so middles go: those of long words first, which leaves room for the words between them.
pub fn brief(message: &str) -> String {
    const LONGEST_WORD: usize = 300;
    const LONGEST_LINE: usize = 1200;
    const LONGEST_MESSAGE: usize = 4000;
    let line = |line: &str| {
        let words: String = line.split_inclusive(' ').map(|word| cut(word, LONGEST_WORD)).collect();
        cut(&words, LONGEST_LINE)
    };
    cut(&message.split_inclusive('\n').map(line).collect::<String>(), LONGEST_MESSAGE)
}

/// Whether an added game or job kind may have this name, which goes into job files and file names.
pub fn is_a_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_escaped_as_in_json() {
        let name = "é\0\u{1b}[2J\r\u{7f}\u{9b}\u{fffe}\u{ffff}";
        assert_eq!(printable(name), r"é\u0000\u001b[2J\u000d\u007f\u009b\ufffe\uffff");
        let json = printable(&serde_json::to_string(name).unwrap());
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), name);
        assert_eq!(printable("a\tb\r\nc"), "a b\nc");
        assert_eq!(printable_line("a\nb"), "a b");
    }

    #[test]
    fn a_formula_stays_text_whatever_blanks_lead_it() {
        for cell in ["=1", " =1+1", "\n@a", "\t1", " \r -1", "\u{a0}+1", "\u{feff}\0=1", "＝1"] {
            assert_eq!(as_text(cell), format!("'{cell}"));
        }
        assert_eq!(["", " a=1"].map(as_text), ["", " a=1"]);
    }

    #[test]
    fn a_long_message_keeps_its_place_and_its_cause() {
        assert_eq!(["éabc", "éabcd"].map(|text| cut(text, 4)), ["éabc", "éa…cd"]);
        for piece in ["é", "1, ", "x\n"] {
            let message = brief(&format!("job.toml:3: `{}` is no key", piece.repeat(50_000)));
            assert!(message.starts_with("job.toml:3: `") && message.ends_with("` is no key"));
            assert!(message.chars().count() <= 4001);
        }
        let word = "x".repeat(50_000);
        assert!(brief(&format!("{word}: unknown key `{word}`")).contains("x: unknown key `x"));
    }
}
