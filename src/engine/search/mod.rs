//! Ways to choose a move, and to solve a position.

pub mod astar;
pub mod mcts;
pub mod minimax;

use std::cell::Cell;
use std::time::Duration;

use crate::common::thread_cpu_time;

thread_local!(static HELPERS_CPU: Cell<Duration> = Cell::default());

/// That of this thread, and of those that [`on_threads`] has started for it.
pub fn cpu_time_with_helpers() -> Duration {
    thread_cpu_time() + HELPERS_CPU.get()
}

/// What `work` returns on each of `threads` threads, given its number. The caller is thread 0.
pub fn on_threads<T: Send>(threads: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let work = &work;
        let others: Vec<_> = (1..threads)
            .map(|thread| scope.spawn(move || (work(thread), thread_cpu_time())))
            .collect();
        let own = work(0);
        let joined = others.into_iter().map(|other| {
            let (result, cpu) =
                other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            HELPERS_CPU.set(HELPERS_CPU.get() + cpu);
            result
        });
        std::iter::once(own).chain(joined).collect()
    })
}
