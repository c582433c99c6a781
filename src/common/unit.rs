//! What a run counts, in the words that its messages use.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    pub many: &'static str,
    /// As in "games played".
    pub done: &'static str,
    /// As in "it forfeited 3 games".
    pub failed: &'static str,
}

impl Unit {
    pub const GAME: Self = Self { many: "games", done: "played", failed: "forfeited" };
    /// One run of a program that prints a score.
    pub const EVALUATION: Self = Self { many: "evaluations", done: "run", failed: "failed" };

    /// For a heading.
    pub fn title(self) -> String {
        self.many[..1].to_uppercase() + &self.many[1..]
    }
}

impl Default for Unit {
    fn default() -> Self {
        Self::GAME
    }
}
