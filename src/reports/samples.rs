//! The positions of a run's games with their targets, as arrays for NumPy. docs/networks.md describes them.

use std::io::{self, BufWriter, Cursor, Write};

use npyz::{WriteOptions, WriterBuilder};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::pages::Output;
use crate::common::{Error, Result};
use crate::engine::games::Rules;
use crate::engine::model::{Samples, StudiedGame};

/// A file ends with the game that takes its features past this many, which fill 256 MB.
const MOST_FEATURES: usize = 64 << 20;

pub struct SampleFiles<'a> {
    output: &'a Output,
    /// Those of the samples that wait for a file.
    rules: Option<Rules>,
    samples: Samples,
    files: usize,
    count: usize,
}

impl<'a> SampleFiles<'a> {
    pub fn new(output: &'a Output) -> Self {
        Self { output, rules: None, samples: Samples::default(), files: 0, count: 0 }
    }

    pub fn add(&mut self, game: StudiedGame, rules: Rules) -> Result<()> {
        self.samples.add(game, self.rules.insert(rules))?;
        if self.samples.features.len() >= MOST_FEATURES { self.write() } else { Ok(()) }
    }

    /// Returns the number of positions.
    pub fn finish(mut self) -> Result<usize> {
        self.write().map(|()| self.count)
    }

    fn write(&mut self) -> Result<()> {
        let samples = std::mem::take(&mut self.samples);
        let Some(rules) = self.rules.filter(|_| !samples.value.is_empty()) else { return Ok(()) };
        let bytes = npz(&samples, rules)
            .map_err(|cause| Error::Failed(format!("cannot pack the samples: {cause}")))?;
        (self.files, self.count) = (self.files + 1, self.count + samples.value.len());
        self.output.write(&format!("samples-{:04}.npz", self.files), bytes)
    }
}

fn npz(
    Samples { features, policy, value }: &Samples,
    Rules { size, .. }: Rules,
) -> io::Result<Vec<u8>> {
    let (count, points) = (value.len() as u64, size.points() as u64);
    let planes =
        [count, features.len() as u64 / count / points, size.rows().into(), size.columns().into()];
    let arrays = [
        ("features", features, &planes[..]),
        ("policy", policy, &[count, points + 1]),
        ("value", value, &[count]),
    ];
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, values, shape) in arrays {
        zip.start_file(
            format!("{name}.npy"),
            SimpleFileOptions::default().compression_level(Some(3)),
        )?;
        let mut buffer = BufWriter::with_capacity(1 << 20, &mut zip);
        let mut array =
            WriteOptions::new().default_dtype().shape(shape).writer(&mut buffer).begin_nd()?;
        array.extend(values.iter().copied())?;
        array.finish()?;
        buffer.flush()?;
    }
    Ok(zip.finish()?.into_inner())
}
