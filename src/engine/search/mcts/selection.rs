//! The choice of a move at one node, by one descent or by several in turn.
//!
//! With n visits and w wins, and m and v the same for RAVE, a move's value is that of RAVE (Gelly and Silver, 2011):
//! β v/m + (1 - β)(w/n + c sqrt(ln N / n)), where β = m / (m + n + m n bias).
//! Over one denominator, that takes a single division. With m = 0 it is plain UCT.
//!
//! Without RAVE, m and v are a move's prior and never grow. They then count as its first visits, and
//! its value is (v + w)/(m + n) + c sqrt(ln N / (m + n)), so that a prior of losses only delays it.
//!
//! A progressive bias (Chaslot and others, 2008) adds b L / sqrt(N + 1), where L is the move's logit by its patterns
//! and the game's priors. It fades by the root of the node's visits, and so far more slowly than
//! virtual games do.
//!
//! With a network, a move's value is that of PUCT, as in AlphaZero: w/n + c P sqrt(N) / (1 + n), where P is its prior.
//! A move with no visit takes the node's mean score in place of w/n, less a little.
//!
//! Positive floats order as integers do, so a tag in a value's last nine bits lets one maximum find
//! both the best value and its slot. The tag is a salted `slot * SCATTER`, to spread ties over the board.

use std::marker::PhantomData;
use std::sync::LazyLock;

use super::settings::Settings;
use super::tree::blocks::Blocks;
use super::tree::edges::{BARRED, Column, Edges, Formula, PRIOR_UNIT, SCATTER, VALUE_UNIT};
use crate::engine::games::{Position, Slot};
use crate::engine::lanes::{Block, Counts, Floats, Isa, Kernel, entry_points};
use crate::engine::patterns::LOGIT_OF_A_WEIGHT;

const TAG_MASK: u32 = 511;
const GATHER: u32 = 21;
const _: () = assert!((SCATTER * GATHER) & TAG_MASK == 1);

/// sqrt(ln `visits`). Each step down a tree waits for it, so all but the top nodes look it up.
#[inline(always)]
fn root_of_log(visits: u32) -> f32 {
    fn computed(visits: u32) -> f32 {
        libm::logf(visits.max(1) as f32).sqrt()
    }
    static TABLE: LazyLock<Vec<f32>> = LazyLock::new(|| (0..1 << 16).map(computed).collect());
    TABLE.get(visits as usize).copied().unwrap_or_else(|| computed(visits))
}

/// The arrays that a selection works in.
#[derive(Clone, Copy)]
enum Scratch {
    Values,
    /// The virtual losses of the descents that have chosen. Zero between selections.
    Losses,
}

/// The constants of the formula.
pub struct Selector<G> {
    /// c, for half points.
    exploration: f32,
    /// One over the RAVE equivalence.
    rave_bias: f32,
    /// b, for half points and a unit of weight.
    progressive_bias: f32,
    /// All ones where m counts in the exploration term.
    prior_mask: u32,
    virtual_loss: u32,
    cpuct: f32,
    game: PhantomData<G>,
}

impl<G: Position> Selector<G> {
    pub fn new(settings: &Settings) -> Self {
        Self {
            exploration: 2.0 * settings.exploration as f32,
            progressive_bias: 2.0 * LOGIT_OF_A_WEIGHT * settings.bias as f32,
            rave_bias: if settings.rave > 0.0 { 1.0 / settings.rave as f32 } else { 0.0 },
            prior_mask: if settings.rave == 0.0 { !0 } else { 0 },
            virtual_loss: settings.virtual_loss,
            cpuct: settings.cpuct as f32,
            game: PhantomData,
        }
    }

    /// One thread's [`Scratch`] arrays.
    pub fn room() -> Blocks {
        Blocks::zeroed(2 * Edges::<G>::WIDTH)
    }

    /// For one choice, at a node with these `biases` and this many visits.
    #[inline(always)]
    pub fn open<'a, C: Counts>(
        &'a self,
        edges: Edges<'a, G>,
        biases: &'a [Block],
        visits: u32,
    ) -> Selection<'a, G, C> {
        let mut fading = 0.0;
        if !biases.is_empty() {
            fading = self.progressive_bias / (visits as f32 + 1.0).sqrt();
        }
        Selection { selector: self, edges, biases, fading, sheets: &[], lanes: PhantomData }
    }
}

/// A node at which moves are being chosen.
pub struct Selection<'a, G, C> {
    selector: &'a Selector<G>,
    edges: Edges<'a, G>,
    biases: &'a [Block],
    /// What those are multiplied by. It stays as it is for a series of choices.
    fading: f32,
    sheets: &'a [Block],
    lanes: PhantomData<C>,
}

impl<'a, G: Position, C: Counts> Selection<'a, G, C> {
    const BLOCKS: usize = Edges::<G>::WIDTH;

    /// For a series of choices, in a [`room`](Selector::room).
    #[inline(always)]
    pub fn in_room(self, room: &'a Blocks) -> Self {
        Self { sheets: &room[..2 * Self::BLOCKS], ..self }
    }

    /// The move of highest value that is not barred, at a node with this many visits.
    #[inline(always)]
    pub fn best(&self, visits: u32, salt: u32) -> Option<Slot> {
        // The usual case gets a loop with no test in it.
        let best = if self.selector.exploration == 0.0 && self.biases.is_empty() {
            Self { biases: &[], ..*self }.best_tagged(0.0, salt)
        } else {
            self.best_tagged(self.exploration(visits), salt)
        };
        Self::slot_of(best, salt)
    }

    #[inline(always)]
    fn best_tagged(&self, exploration: f32, salt: u32) -> C {
        let (mut best, mut salted) = (C::splat(!0), self.edges.tags::<C>(0) + C::splat(salt));
        for i in 0..Self::BLOCKS {
            let running = (salted ^ C::splat(salt >> 9)) & C::splat(TAG_MASK);
            let tags = if G::MOVES_ARE_DROPS { self.tags(i, salt) } else { running };
            best = best.max_signed(self.values(i, exploration, C::zero(), C::zero()) | tags);
            salted = salted + C::splat(8 * SCATTER);
        }
        best
    }

    /// The same by PUCT.
    #[inline(always)]
    fn best_by_prior(&self, visits: u32, salt: u32) -> Option<Slot> {
        const FIRST_PLAY_REDUCTION: f32 = 0.1;
        let (float, unit) = (C::Floats::splat, VALUE_UNIT as f32);
        let [mut all_visits, mut all_wins, mut own] = [C::zero(); 3];
        for i in 0..Self::BLOCKS {
            all_visits = all_visits + self.count(Column::Visits, i);
            all_wins = all_wins + self.count(Column::Wins, i);
            own = own.max_signed(self.count(Column::HintValue, i));
        }
        let (all_visits, all_wins, mut sums) =
            (all_visits.store(), all_wins.store(), [1, own.reduce_max_signed() as u32]);
        for lane in 0..8 {
            sums = [sums[0] + all_visits[lane], sums[1].wrapping_add(all_wins[lane])];
        }
        let first_play =
            (sums[1] as f32 / sums[0] as f32 - FIRST_PLAY_REDUCTION * unit).clamp(0.0, unit);
        let exploration =
            self.selector.cpuct * ((visits + 1) as f32).sqrt() * unit / PRIOR_UNIT as f32;
        let mut best = C::splat(!0);
        for i in 0..Self::BLOCKS {
            let visits = self.count(Column::Visits, i);
            let (n, is_new) = (visits.to_floats(), (visits.is_zero() & C::splat(1)).to_floats());
            let mean = (self.count(Column::Wins, i).to_floats() + is_new * float(first_play))
                / (n + is_new);
            let bonus = float(exploration) * self.count(Column::HintWeight, i).to_floats()
                / (n + float(1.0));
            let barred = self.count(Column::HintValue, i) & C::splat(BARRED);
            let value = C::from_float_bits(mean + bonus) & C::splat(!TAG_MASK);
            best = best.max_signed(value | barred | self.tags(i, salt));
        }
        Self::slot_of(best, salt)
    }

    /// Rates every move, for a series of choices of which the last finds `last_visits` at the node.
    #[inline(always)]
    pub fn rate(&self, last_visits: u32) {
        let exploration = self.exploration(last_visits);
        for i in 0..Self::BLOCKS {
            self.values(i, exploration, C::zero(), C::zero()).write(self.sheet(Scratch::Values, i));
        }
    }

    /// The best of the moves as they were rated.
    #[inline(always)]
    pub fn leader(&self, salt: u32) -> Option<Slot> {
        let mut best = C::splat(!0);
        for i in 0..Self::BLOCKS {
            best = best.max_signed(C::read(self.sheet(Scratch::Values, i)) | self.tags(i, salt));
        }
        Self::slot_of(best, salt)
    }

    /// Whether all of the `choices` fall on the leader. They do if it is alone in front even with the
    /// first choice's exploration and the last one's virtual losses.
    #[inline(always)]
    pub fn is_unanimous(&self, leader: Slot, first_visits: u32, choices: u32) -> bool {
        let (block, lane) = Self::lane_of(leader);
        let losses = C::splat((choices - 1) * self.selector.virtual_loss);
        let at_worst = self.values(block, self.exploration(first_visits), C::zero(), losses) & lane;
        let (below, mut rivals) =
            (C::splat(at_worst.reduce_max_signed() as u32) + C::splat(!0), lane);
        for i in 0..Self::BLOCKS {
            rivals = rivals - C::read(self.sheet(Scratch::Values, i)).exceeds(below);
        }
        !rivals.any()
    }

    /// What [`best`](Self::best) would be after the virtual losses of the choices so far.
    /// Without exploration, only the value of the move chosen changes.
    #[inline(always)]
    pub fn choose(&self, visits: u32, salt: u32) -> Option<Slot> {
        let explores = self.selector.exploration > 0.0;
        let slot = if explores {
            let (exploration, mut best) = (self.exploration(visits), C::splat(!0));
            for i in 0..Self::BLOCKS {
                let losses = C::read(self.sheet(Scratch::Losses, i));
                best = best
                    .max_signed(self.values(i, exploration, losses, losses) | self.tags(i, salt));
            }
            Self::slot_of(best, salt)?
        } else {
            self.leader(salt)?
        };
        let (block, lane) = Self::lane_of(slot);
        let losses = C::read(self.sheet(Scratch::Losses, block))
            + (lane & C::splat(self.selector.virtual_loss));
        losses.write(self.sheet(Scratch::Losses, block));
        if !explores {
            self.values(block, 0.0, losses, losses).write(self.sheet(Scratch::Values, block));
        }
        Some(slot)
    }

    /// Ends a series of choices.
    #[inline(always)]
    pub fn close(self) {
        for i in 0..Self::BLOCKS {
            C::zero().write(self.sheet(Scratch::Losses, i));
        }
    }

    /// c sqrt(ln N).
    #[inline(always)]
    fn exploration(&self, visits: u32) -> f32 {
        match self.selector.exploration {
            0.0 => 0.0,
            c => c * root_of_log(visits),
        }
    }

    /// The values of a block's moves, with room for their tags. `bonus_losses` are added to the n of
    /// the exploration term, and `losses` to that of the denominator.
    #[inline(always)]
    fn values(&self, block: usize, exploration: f32, bonus_losses: C, losses: C) -> C {
        let float = C::Floats::splat;
        let visits = self.count(Column::Visits, block);
        let n = (visits + losses).to_floats();
        let mut w = self.count(Column::Wins, block).to_floats();
        let rave_visits = self.count(Column::HintWeight, block);
        let rave_wins = self.count(Column::HintValue, block);
        let (m, v) = (rave_visits.to_floats(), rave_wins.to_floats());
        if exploration > 0.0 {
            let prior = rave_visits & C::splat(self.selector.prior_mask);
            w = w + float(exploration) * (visits + prior + bonus_losses).to_floats().sqrt();
        }
        let own_weight = float(1.0) + m * float(self.selector.rave_bias);
        // The small terms rank a move with no games at all above every other.
        let mut value = (v + float(1e-6) + w * own_weight) / (m + float(1e-12) + n * own_weight);
        if !self.biases.is_empty() {
            value = value + C::read(&self.biases[block]).to_floats() * float(self.fading);
        }
        (C::from_float_bits(value) & C::splat(!TAG_MASK)) | (rave_wins & C::splat(BARRED))
    }

    #[inline(always)]
    fn tags(&self, block: usize, salt: u32) -> C {
        let scattered = self.edges.tags::<C>(block);
        ((scattered + C::splat(salt)) ^ C::splat(salt >> 9)) & C::splat(TAG_MASK)
    }

    /// Of the greatest tagged value, unless it is a barred move's.
    #[inline(always)]
    fn slot_of(tagged: C, salt: u32) -> Option<Slot> {
        let key = u32::try_from(tagged.reduce_max_signed()).ok()?;
        Some(Slot(((key ^ (salt >> 9)).wrapping_sub(salt).wrapping_mul(GATHER) & TAG_MASK) as u16))
    }

    /// A move's block, and the mask of its lane.
    #[inline(always)]
    fn lane_of(slot: Slot) -> (usize, C) {
        (
            Edges::<G>::place(slot) / 8 % Self::BLOCKS,
            C::from_bits(1 << (Edges::<G>::place(slot) % 8)),
        )
    }

    #[inline(always)]
    fn count(&self, column: Column, block: usize) -> C {
        C::read(self.edges.block(column, block))
    }

    #[inline(always)]
    fn sheet(&self, sheet: Scratch, block: usize) -> &Block {
        &self.sheets[sheet as usize * Self::BLOCKS + block]
    }
}

pub struct Choose<'a, G> {
    pub selector: &'a Selector<G>,
    pub formula: Formula,
    pub edges: Edges<'a, G>,
    pub biases: &'a [Block],
    pub visits: u32,
    pub salt: u32,
}

impl<G: Position> Kernel for Choose<'_, G> {
    type Output = Option<Slot>;
    entry_points!();

    #[inline(always)]
    fn run<I: Isa>(self) -> Option<Slot> {
        let selection = self.selector.open::<I::Counts>(self.edges, self.biases, self.visits);
        match self.formula {
            Formula::Puct => selection.best_by_prior(self.visits, self.salt),
            Formula::Uct => selection.best(self.visits, self.salt),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// [`Selection::is_unanimous`] counts on it.
    #[test]
    fn exploration_never_falls_as_visits_grow() {
        let every_whole_float = std::iter::successors(Some(0_u32), |&visits| {
            (visits < 1 << 30).then(|| visits + (1 << (visits >> 23).max(1).ilog2()))
        });
        assert!(every_whole_float.map(root_of_log).is_sorted());
    }
}
