//! How a line in the list of games becomes a module, a name and a choice of position types.

use super::{Cell, PlayoutPolicy};

/// What is known of a game apart from its positions. Its folder has this as `ABOUT`.
pub struct About {
    /// In job files and on the command line.
    pub name: &'static str,
    /// As SGF's `RU` has it.
    pub sgf_name: &'static str,
    /// The rows and columns that a job has unless it says.
    pub usual_size: (u8, u8),
    /// The maps of the grid that keep its neighbours. In each, bit 0 flips the rows, bit 1 flips the
    /// columns, and bit 2 exchanges the two.
    pub symmetries: &'static [u8],
    /// Whether a pattern that guides playouts may ask for this cell.
    pub playouts_see: fn(Cell, PlayoutPolicy) -> bool,
}

/// Each folder also has `with_side`, which picks the smallest position type that holds a board.
/// A game has few of those, to bound the build's time.
macro_rules! games {
    ($($(#[$doc:meta])* $variant:ident in $folder:ident,)*) => {
        $(pub(crate) mod $folder;)*

        /// A game that gridrace plays.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum GameName {
            $($(#[$doc])* $variant,)*
        }

        impl GameName {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            pub(crate) fn about(self) -> &'static About {
                match self {
                    $(Self::$variant => &$folder::ABOUT,)*
                }
            }

            fn with_side<C: WithGame>(self, side: u8, code: C) -> C::Output {
                match self {
                    $(Self::$variant => $folder::with_side(side, code),)*
                }
            }
        }
    };
}

pub(super) use games;
