//! A program that prints a score, as the subject of a search. `tune` and `rbgp` each have a [`ProgramMethod`].
//!
//! An *evaluation* is one run of the program, for one candidate on one *trial*, which is an instance and a seed.
//!
//! | File | Its part |
//! |---|---|
//! | `scorer`, `instances` | The `[program]` table, and the trials |
//! | `call`, `score` | The task that runs a program or a mutator, and reads what it prints |
//! | `batch`, `ledger` | The evaluations that a step needs, and those that have come |
//! | `method`, `scored` | What a method gives, and the state machine around it |
//! | `validation` | The test of its result |

mod batch;
mod call;
mod instances;
mod ledger;
mod method;
mod score;
mod scored;
mod scorer;
mod validation;

pub use batch::Batch;
pub use call::{Call, CallResult};
pub use instances::{Order, files_in};
pub use method::{ProgramMethod, Scores};
pub use scored::{ProgramSummary, Scored};
pub use scorer::{Entrant, Scorer};
