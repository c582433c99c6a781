//! Rank 0's loop: decide, hand out tasks, log results.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use serde_json::json;

use super::events::{Finished, Start, Stop};
use super::progress::Display;
use super::worker::{Order, Report};
use super::{Ending, Experiment, Needs, Stretch, Task, TaskId};
use crate::cluster::{Channel, Halt, Rank, Transport};
use crate::error::{Error, Result};
use crate::store::{FORMAT, Line, Log, RunDirectory};

/// How often the log is synced and the summary rewritten.
const SAVE_PERIOD: Duration = Duration::from_secs(2);

/// What a start of a run has to work with.
pub struct Session<'a> {
    pub transport: &'a dyn Transport,
    pub directory: &'a RunDirectory,
    /// A rank for each task that can be under way.
    pub slots: Vec<Rank>,
    pub start: Start,
    /// The time that earlier starts had.
    pub elapsed_before: Duration,
    pub deadline: Option<Instant>,
    pub display: Display,
}

/// An [`Experiment`] of any type.
pub trait Coordinate {
    fn needs(&self) -> Needs;
    fn replay(&mut self, line: &Line) -> Result<(), String>;
    /// The games that a line of the log makes count, before it is replayed; or with none, the rest.
    fn games_counted(&self, line: Option<&Line>) -> Result<Vec<Stretch>, String>;
    fn coordinate(&mut self, session: Session) -> Result<Ending>;
}

impl<E: Experiment> Coordinate for E {
    fn needs(&self) -> Needs {
        Experiment::needs(self)
    }

    fn replay(&mut self, line: &Line) -> Result<(), String> {
        match line.event {
            "start" | "stop" => Ok(()),
            "result" => self.record(line.parse()?),
            _ => self.apply(line.parse()?).map(drop),
        }
    }

    fn games_counted(&self, line: Option<&Line>) -> Result<Vec<Stretch>, String> {
        if line.is_some_and(|line| matches!(line.event, "start" | "stop" | "result")) {
            return Ok(Vec::new());
        }
        Ok(Experiment::games_counted(self, line.map(Line::parse).transpose()?.as_ref()))
    }

    fn coordinate(&mut self, session: Session) -> Result<Ending> {
        let finished = self.stop_reason().filter(|_| self.decide(session.elapsed_before).is_none());
        let directory = session.directory;
        let (reason, finished) = match finished {
            Some(reason) => (reason, true),
            None => {
                let log = directory.new_log()?;
                Coordinator {
                    experiment: self,
                    session,
                    log,
                    started: Instant::now(),
                    busy: HashSet::new(),
                }
                .run()?
            }
        };
        let summary = save(self, directory, Some(&reason), finished)?;
        Ok(Ending { finished, summary, conclusion: self.conclusion(), warnings: self.warnings() })
    }
}

struct Coordinator<'a, E> {
    experiment: &'a mut E,
    session: Session<'a>,
    log: Log,
    started: Instant,
    busy: HashSet<TaskId>,
}

impl<E: Experiment> Coordinator<'_, E> {
    /// Returns why it stopped, and whether the experiment is over.
    fn run(mut self) -> Result<(String, bool)> {
        self.log.append(&self.session.start)?;
        let mut next_save = Instant::now();
        let (reason, finished) = loop {
            self.decide()?;
            if let Some(reason) = self.experiment.stop_reason() {
                break (reason, true);
            }
            if self.session.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                break ("walltime".to_owned(), false);
            }
            self.hand_out()?;
            if Instant::now() >= next_save {
                self.log.sync()?;
                save(self.experiment, self.session.directory, None, false)?;
                next_save = Instant::now() + SAVE_PERIOD;
            }
            self.session.display.update(|| self.experiment.progress());
            if self.take_reports()?.is_break() {
                break ("signal".to_owned(), false);
            }
        };
        self.log.append(&Stop { reason: &reason, finished })?;
        self.log.sync()?;
        Ok((reason, finished))
    }

    fn decide(&mut self) -> Result<()> {
        while let Some(decision) =
            self.experiment.decide(self.session.elapsed_before + self.started.elapsed())
        {
            self.log.append(&decision)?;
            if let Some(news) = self.experiment.apply(decision).map_err(Error::Failed)? {
                self.session.display.say(&news);
            }
        }
        Ok(())
    }

    fn hand_out(&mut self) -> Result<()> {
        let free = &mut self.session.slots;
        if free.is_empty() {
            return Ok(());
        }
        let tasks = self.experiment.wanted(free.len(), &self.busy);
        for (rank, task) in free.drain(..tasks.len()).zip(tasks) {
            self.busy.insert(task.id());
            self.session.transport.send(rank, Channel::Orders, &Order::Perform(task))?;
        }
        assert!(!self.busy.is_empty(), "the experiment is not over, but wants nothing");
        Ok(())
    }

    /// Waits a moment for reports, and takes all that have come. Breaks if a rank was signalled.
    fn take_reports(&mut self) -> Result<std::ops::ControlFlow<()>> {
        let mut patience = Halt::PATIENCE;
        while let Some((rank, report)) =
            self.session.transport.receive(Channel::Reports, patience)?
        {
            match report {
                Report::<<E::Task as Task>::Output>::Done(id, output) => {
                    self.log.append(&Finished { output: &output, rank: rank.0 })?;
                    self.experiment.record(output).map_err(Error::Failed)?;
                    self.busy.remove(&id);
                    self.session.slots.push(rank);
                }
                Report::Failed(cause) => {
                    return Err(Error::Failed(format!("rank {}: {cause}", rank.0)));
                }
                Report::Signalled => return Ok(std::ops::ControlFlow::Break(())),
            }
            patience = Duration::ZERO;
        }
        Ok(std::ops::ControlFlow::Continue(()))
    }
}

/// Writes the experiment's files, then the summary that speaks of them, and returns its text.
fn save<E: Experiment>(
    experiment: &E,
    directory: &RunDirectory,
    stop_reason: Option<&str>,
    finished: bool,
) -> Result<String> {
    experiment
        .files()
        .iter()
        .try_for_each(|(name, text)| directory.write(name, text.as_bytes()))?;
    let mut summary = json!({
        "format": FORMAT,
        "kind": E::KIND,
        "finished": finished,
        "stop_reason": stop_reason,
        "games": experiment.progress().games,
    });
    if let (Some(summary), serde_json::Value::Object(results)) =
        (summary.as_object_mut(), experiment.results())
    {
        summary.extend(results);
    }
    let text = format!("{summary:#}\n");
    directory.write("summary.json", text.as_bytes())?;
    Ok(text)
}
