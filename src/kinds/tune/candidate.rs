//! What a method wants to have tried.

/// A point of the space, and how often to try it.
pub struct Candidate {
    /// Its number in a race, which it keeps from stage to stage. Otherwise its place in its generation.
    pub number: u64,
    pub point: Vec<f64>,
    /// In SPSA, the point that it is compared with. The two share the `count`.
    pub opposite: Option<Vec<f64>>,
    /// Games or evaluations.
    pub count: u64,
}
