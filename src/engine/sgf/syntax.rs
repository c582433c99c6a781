//! Splits SGF text into the properties of each game.
//!
//! It keeps where each value was, for error messages, and it has no recursion, for some servers nest
//! every move in a variation of its own. The SGF crates do neither.

/// An offset in the text, and what is wrong there.
pub type SyntaxFault = (usize, String);

/// One value of a property.
pub struct Property<'a> {
    /// Its capitals, since old files spell `AB` as `AddBlack`.
    pub name: String,
    /// With its escapes.
    pub value: &'a str,
    pub offset: usize,
    /// The index of the one before it in its variation.
    previous: Option<usize>,
}

#[derive(Default)]
pub struct GameTree<'a> {
    properties: Vec<Property<'a>>,
    /// The last property of each variation. The first is the main line's.
    ends: Vec<Option<usize>>,
}

impl<'a> GameTree<'a> {
    /// The properties of each variation, from the root on.
    pub fn variations(&self) -> impl Iterator<Item = Vec<&Property<'a>>> {
        self.ends.iter().map(|&end| {
            let indices = std::iter::successors(end, |&index| self.properties[index].previous);
            let mut properties: Vec<_> = indices.map(|index| &self.properties[index]).collect();
            properties.reverse();
            properties
        })
    }
}

impl Property<'_> {
    /// The value as one line of text.
    pub fn text(&self) -> String {
        let value = self.value.replace("\r\n", "\n");
        let (mut text, mut characters) = (String::new(), value.chars());
        while let Some(character) = characters.next() {
            let character = if character == '\\' {
                characters.next().filter(|&c| c != '\n')
            } else {
                Some(character)
            };
            text.extend(character.map(|c| if c.is_ascii_whitespace() { ' ' } else { c }));
        }
        text
    }
}

/// Cuts `text` before each node that has a property of a root, so that a game that is cut short ends there.
pub fn split_at_roots(text: &str) -> impl Iterator<Item = &str> {
    let opens_root = |&start: &usize| {
        let nodes = text[start + 1..].trim_start().strip_prefix(';').unwrap_or_default();
        let node = nodes.split(';').next().unwrap_or_default();
        ["GM[", "FF[", "SZ["].iter().any(|name| node.contains(name))
    };
    let cuts = text.match_indices('(').map(|(at, _)| at).filter(opens_root).chain([text.len()]);
    cuts.scan(0, |start, end| Some(&text[std::mem::replace(start, end)..end]))
}

/// The next game at or after `*offset`, which moves past it. Text between games is ignored.
pub fn next_game<'a>(
    text: &'a str,
    offset: &mut usize,
) -> Result<Option<GameTree<'a>>, SyntaxFault> {
    let opens_game = |&start: &usize| text[start + 1..].trim_start().starts_with(';');
    let Some(start) =
        text[*offset..].match_indices('(').map(|(at, _)| *offset + at).find(opens_game)
    else {
        return Ok(None);
    };
    let bytes = text.as_bytes();
    let (mut tree, mut name, mut at) = (GameTree::default(), String::new(), start);
    // For each open `(`: the property before it, and how many variations had ended by then.
    let (mut forks, mut previous) = (Vec::new(), None);
    while let Some(&byte) = bytes.get(at) {
        let mut end = at + 1;
        match byte {
            b'(' => forks.push((previous, tree.ends.len())),
            b')' => {
                let (fork, ended) = forks.pop().expect("the game ends with its last fork");
                tree.ends.extend((ended == tree.ends.len()).then_some(previous));
                previous = fork;
                if forks.is_empty() {
                    *offset = end;
                    return Ok(Some(tree));
                }
            }
            b';' => name.clear(),
            b'[' if name.is_empty() => {
                return Err((at, "this value has no property name in capitals".into()));
            }
            b'[' => {
                while *bytes.get(end).ok_or((at, "this `[` is never closed".to_owned()))? != b']' {
                    end += if bytes[end] == b'\\' { 2 } else { 1 };
                }
                tree.properties.push(Property {
                    name: name.clone(),
                    value: &text[at + 1..end],
                    offset: at,
                    previous,
                });
                previous = Some(tree.properties.len() - 1);
                end += 1;
            }
            _ if byte.is_ascii_alphabetic() => {
                end =
                    at + bytes[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
                name = text[at..end].chars().filter(|c| !c.is_ascii_lowercase()).take(8).collect();
            }
            _ if byte.is_ascii_whitespace() => {}
            _ => return Err((at, "this character is outside any `[ ]`".into())),
        }
        at = end;
    }
    Err((start, "this game has no closing `)`; the file may be cut short".into()))
}
