//! The files of irace (López-Ibáñez and others, 2016), read as its version 4 reads them.

mod configurations;
mod parameters;
mod scenario;
mod settings;

pub use configurations::read_configurations;
pub use parameters::IraceFile;
pub use scenario::fill_in_from_scenario;
