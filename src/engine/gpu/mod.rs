//! A GPU that the threads of a process share.
//!
//! A shader does the same to each of many items. Starting one costs far more than an item does, so the requests
//! that arrive while the GPU is busy all go in its next dispatch.

#[cfg_attr(not(feature = "gpu"), path = "absent.rs")]
mod device;
mod shader;

pub use shader::Shader;

use std::collections::VecDeque;
use std::sync::mpsc::{Sender, channel};
use std::sync::{OnceLock, mpsc};

use device::Device;

use crate::common::{Error, Result};

/// The most items in a request, and so in a dispatch. It keeps every buffer within WebGPU's least limits.
const MOST_ITEMS: usize = 1 << 20;
const MOST_INPUT_WORDS: usize = 1 << 24;

pub struct Gpu(Sender<Request>);

struct Request {
    shader: Shader,
    items: usize,
    input: Vec<u32>,
    answer: Sender<Vec<u32>>,
}

static OPENED: OnceLock<Result<Gpu, String>> = OnceLock::new();

impl Gpu {
    /// This process's GPU, which the first call opens.
    pub fn open() -> Result<&'static Self> {
        let opened = OPENED.get_or_init(|| Device::open().map(Self::of));
        opened.as_ref().map_err(|cause| Error::Input(format!("cannot use a GPU: {cause}")))
    }

    pub fn if_open() -> Option<&'static Self> {
        OPENED.get()?.as_ref().ok()
    }

    fn of(device: Device) -> Self {
        let (sender, requests) = channel();
        std::thread::spawn(move || {
            if let Err(cause) = serve(device, &requests) {
                eprintln!("warning: the GPU was lost, and is no longer used: {cause}");
            }
        });
        Self(sender)
    }

    /// The results of the items that `input` describes, end to end.
    /// `None` if the GPU is lost or cannot do them, so that the caller must.
    pub fn run(&self, shader: Shader, items: usize, input: Vec<u32>) -> Option<Vec<u32>> {
        if !(1..=MOST_ITEMS).contains(&items) || input.len() > MOST_INPUT_WORDS {
            return None;
        }
        let (answer, answers) = channel();
        self.0.send(Request { shader, items, input, answer }).ok()?;
        answers.recv().ok()
    }
}

/// A request that is dropped has no answer.
fn serve(mut device: Device, requests: &mpsc::Receiver<Request>) -> Result<(), String> {
    let mut waiting = VecDeque::new();
    while let Some(first) = waiting.pop_front().or_else(|| requests.recv().ok()) {
        waiting.extend(requests.try_iter());
        let (shader, mut items, mut words) = (first.shader, first.items, first.input.len());
        let mut batch = vec![first];
        while let Some(next) = waiting.front() {
            (items, words) = (items + next.items, words + next.input.len());
            if next.shader != shader || items > MOST_ITEMS || words > MOST_INPUT_WORDS {
                break;
            }
            batch.extend(waiting.pop_front());
        }
        dispatch(&mut device, shader, &batch)?;
    }
    Ok(())
}

/// `main.wgsl` describes the two buffers.
fn dispatch(device: &mut Device, shader: Shader, batch: &[Request]) -> Result<(), String> {
    let items: usize = batch.iter().map(|request| request.items).sum();
    let (mut input, mut start) = (vec![items as u32], 1 + 2 * items);
    for request in batch {
        input.extend((0..request.items).flat_map(|number| [start as u32, number as u32]));
        start += request.input.len();
    }
    batch.iter().for_each(|request| input.extend(&request.input));
    let output = device.run(shader, items, &input, items * (shader.outputs + 1))?;
    let (mut results, mut are_whole) = output.split_at(items * shader.outputs);
    for Request { items, answer, .. } in batch {
        let own = results.split_off(..items * shader.outputs).unwrap_or_default();
        if !are_whole.split_off(..*items).unwrap_or_default().contains(&0) {
            let _ = answer.send(own.to_vec());
        }
    }
    Ok(())
}

#[cfg(feature = "gpu")]
#[cfg(test)]
mod tests {
    use super::*;

    const SQUARES: Shader = Shader {
        source: "fn work(start: u32, number: u32, result: u32) {
            output[result] = input[start + number] * input[start + number];
        }",
        outputs: 1,
    };

    #[test]
    fn each_thread_gets_its_own_results() {
        let gpu = Gpu::open().unwrap();
        std::thread::scope(|scope| {
            for thread in 0..8 {
                scope.spawn(move || {
                    for count in 1..30 {
                        let input = Vec::from_iter((0..7 * count).map(|item| 1000 * thread + item));
                        let squares = input.iter().map(|word| word * word).collect();
                        assert_eq!(gpu.run(SQUARES, input.len(), input), Some(squares));
                    }
                });
            }
        });
    }

    #[test]
    fn a_lost_device_leaves_the_work_to_its_callers() {
        let device = Device::open().unwrap();
        let (handle, gpu) = (device.device.clone(), Gpu::of(device));
        assert_eq!(gpu.run(SQUARES, 1, vec![3]), Some(vec![9]));
        handle.destroy();
        assert_eq!([(); 2].map(|()| gpu.run(SQUARES, 1, vec![3])), [None, None]);
    }
}
