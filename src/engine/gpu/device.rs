//! Runs compute shaders through wgpu.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;

use wgpu::{BufferUsages, DeviceType};

use super::shader::Shader;

const WORKGROUP: usize = 64;
/// A device that takes longer over one dispatch counts as lost.
const PATIENCE: Duration = Duration::from_secs(20);

pub struct Device {
    pub(super) device: wgpu::Device,
    queue: wgpu::Queue,
    pipelines: HashMap<Shader, wgpu::ComputePipeline>,
    /// The input, the output, and the CPU's copy of that. They grow as needed.
    buffers: [wgpu::Buffer; 3],
    /// The first that wgpu has reported.
    fault: Arc<OnceLock<String>>,
}

impl Device {
    pub fn open() -> Result<Self, String> {
        let adapter = find_adapter()?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))
            .map_err(|cause| format!("{}: {cause}", adapter.get_info().name))?;
        let fault = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (fault.clone(), fault.clone());
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            on_error.get_or_init(|| error.to_string());
        }));
        device.set_device_lost_callback(move |reason, message| {
            on_loss.get_or_init(|| format!("{reason:?} {message}"));
        });
        let usages = [
            BufferUsages::STORAGE | BufferUsages::COPY_DST,
            BufferUsages::STORAGE | BufferUsages::COPY_SRC,
            BufferUsages::MAP_READ | BufferUsages::COPY_DST,
        ];
        let buffers = usages.map(|usage| new_buffer(&device, usage, 4));
        Ok(Self { device, queue, pipelines: HashMap::new(), buffers, fault })
    }

    /// Returns the first `words` of the output.
    pub fn run(
        &mut self,
        shader: Shader,
        items: usize,
        input: &[u32],
        words: usize,
    ) -> Result<Vec<u32>, String> {
        let Self { device, queue, pipelines, buffers, .. } = self;
        let bytes = 4 * words as u64;
        for (buffer, needed) in buffers.iter_mut().zip([4 * input.len() as u64, bytes, bytes]) {
            if buffer.size() < needed {
                *buffer = new_buffer(device, buffer.usage(), needed.next_power_of_two());
            }
        }
        let pipeline = pipelines.entry(shader).or_insert_with(|| compile(device, shader));
        let entries = [0, 1].map(|binding| wgpu::BindGroupEntry {
            binding,
            resource: buffers[binding as usize].as_entire_binding(),
        });
        let layout = &pipeline.get_bind_group_layout(0);
        let bindings = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };

        queue.write_buffer(&buffers[0], 0, bytemuck::cast_slice(input));
        let mut commands = device.create_command_encoder(&Default::default());
        let mut pass = commands.begin_compute_pass(&Default::default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &device.create_bind_group(&bindings), &[]);
        pass.dispatch_workgroups(items.div_ceil(WORKGROUP) as u32, 1, 1);
        drop(pass);
        commands.copy_buffer_to_buffer(&buffers[1], 0, &buffers[2], 0, bytes);
        let commands = commands.finish();
        self.check()?;
        self.queue.submit([commands]);
        let output = self.read(bytes);
        self.check()?;
        output.map_err(|cause| cause.to_string())
    }

    fn read(&self, bytes: u64) -> Result<Vec<u32>, Box<dyn std::error::Error>> {
        let ((mapped, is_mapped), copy) = (mpsc::channel(), &self.buffers[2]);
        copy.map_async(wgpu::MapMode::Read, ..bytes, move |result| drop(mapped.send(result)));
        self.device
            .poll(wgpu::PollType::Wait { submission_index: None, timeout: Some(PATIENCE) })?;
        is_mapped.try_recv()??;
        let output = bytemuck::pod_collect_to_vec(&copy.get_mapped_range(..bytes)?);
        copy.unmap();
        Ok(output)
    }

    fn check(&self) -> Result<(), String> {
        self.fault.get().cloned().map_or(Ok(()), Err)
    }
}

/// A discrete GPU if there is one. An adapter that runs on the CPU is taken only if it is named.
fn find_adapter() -> Result<wgpu::Adapter, String> {
    const VARIABLE: &str = "WGPU_ADAPTER_NAME";
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    let is_software = |adapter: &wgpu::Adapter| adapter.get_info().device_type == DeviceType::Cpu;
    adapters.sort_by_key(|adapter| {
        (is_software(adapter), adapter.get_info().device_type != DeviceType::DiscreteGpu)
    });
    let wanted =
        std::env::var_os(VARIABLE).map(|name| name.to_string_lossy().trim().to_lowercase());
    let wanted = wanted.filter(|name| !name.is_empty()).or(cfg!(test).then(|| "llvmpipe".into()));
    let found = adapters.iter().find(|adapter| match &wanted {
        Some(name) => adapter.get_info().name.to_lowercase().contains(name),
        None => !is_software(adapter),
    });
    found.cloned().ok_or_else(|| {
        let host = crate::common::host_name();
        let names = Vec::from_iter(adapters.iter().map(|adapter| adapter.get_info().name));
        let advice = "check that its Vulkan driver is installed";
        match wanted {
            _ if names.is_empty() => format!("none was found on {host}; {advice}"),
            Some(name) => {
                format!("{VARIABLE} is {name:?}, but the adapters on {host} are {names:?}")
            }
            None => format!(
                "{host} has only {names:?}, which is software on the CPU; if it has a GPU, {advice}"
            ),
        }
    })
}

fn new_buffer(device: &wgpu::Device, usage: BufferUsages, size: u64) -> wgpu::Buffer {
    let label = None;
    device.create_buffer(&wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false })
}

fn compile(device: &wgpu::Device, Shader { source, outputs }: Shader) -> wgpu::ComputePipeline {
    let main = include_str!("main.wgsl");
    let source =
        format!("const WORKGROUP = {WORKGROUP}u;\nconst OUTPUTS = {outputs}u;\n{main}\n{source}");
    let source = wgpu::ShaderSource::Wgsl(source.into());
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    })
}
