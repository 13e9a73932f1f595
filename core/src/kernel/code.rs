//! A kernel's device code: its variants, and their pipelines.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use serde_bytes::ByteBuf;
use trefoil_pipe::{Pipeline, PipelineSource};
use trefoil_protocol::{KernelInfo, Request, Shader, ShaderReply, ShaderRequest, Specialization};

use super::Part;
use super::policy::Policy;
use crate::cache::{self, Recent};
use crate::launch::{FirstLaunch, Pace};
use crate::program::Segment;
use crate::trace::Span;
use crate::{Device, Result, compiler, debug, error, process, settings};

/// The work that pays for compiling a small kernel again. It grows with the kernel's code, or until that is known
/// with the program's. Most of it is the Vulkan driver's time.
const BASE_PRICE: Duration = Duration::from_millis(30);
const PRICE_PER_CODE_BYTE: Duration = Duration::from_micros(5);
const PRICE_PER_BITCODE_BYTE: Duration = Duration::from_micros(1);
/// A first launch bets on its scalars if it takes at least this share of the price.
const BET_SHARE: u32 = 2000;
const PIPELINES_PER_VARIANT: usize = 64;

pub(crate) struct KernelCode {
    pub device: &'static Device,
    pub info: KernelInfo,
    pub first_launch: Arc<FirstLaunch>,
    part: Arc<Part>,
    table: Mutex<Table>,
    /// Read without the lock, so that a plan can cheaply tell whether there may be a better one.
    variant_count: AtomicUsize,
}

struct Table {
    policy: Policy,
    variants: Vec<Arc<Variant>>,
}

pub(crate) struct Variant {
    index: usize,
    pub assumes: Specialization,
    pub shader: Arc<Shader>,
    pub constants: Segment,
    pub pace: Arc<Pace>,
    /// The work that pays for another variant like this.
    pub price: Duration,
    pipelines: Mutex<Recent<PipelineKey, Arc<dyn Pipeline>>>,
}

/// The block, and the bytes of local memory.
type PipelineKey = ([u32; 3], u32);

impl KernelCode {
    pub fn new(device: &'static Device, info: KernelInfo, part: Arc<Part>) -> Self {
        let table = Mutex::new(Table { policy: Policy::default(), variants: Vec::new() });
        Self { device, info, first_launch: Arc::default(), part, table, variant_count: AtomicUsize::new(0) }
    }

    pub fn variant_count(&self) -> usize {
        self.variant_count.load(Ordering::Relaxed)
    }

    /// The variant for a launch with these facts. If there is none yet, this waits for the compiler.
    pub fn variant(&self, launch: &Specialization, size: [usize; 3]) -> Result<Arc<Variant>> {
        let mut table = self.table.lock();
        if let Some(index) = table.policy.find(launch, size) {
            return Ok(table.variants[index].clone());
        }
        let price = BASE_PRICE + PRICE_PER_BITCODE_BYTE * self.part.whole.len() as u32;
        let is_long = Pace::guess(self.device, &self.info, size) >= price / BET_SHARE;
        let assumes = table.policy.after_miss(launch, &self.info, is_long);
        let plain = Specialization { translates: launch.translates, ..Specialization::default() };
        let (assumes, shader) = match self.shader(&assumes) {
            Ok(shader) => (assumes, shader),
            Err(why) if assumes == plain => return Err(why),
            // Unrolling and coarsening may take code past a limit that the kernel itself is within.
            Err(why) => {
                debug!(BUILD, "{why}");
                (plain.clone(), self.shader(&plain)?)
            }
        };
        Ok(self.add(&mut table, assumes, shader))
    }

    /// Tells of launches that have been enqueued, which may earn a better variant.
    pub fn note(self: &Arc<Self>, launch: &Specialization, used: &Variant, launches: u64, work: Duration) {
        let Some(assumes) = self.table.lock().policy.note(launch, used.index, launches, work, used.price) else {
            return;
        };
        // The thread makes no pipeline: the process may exit meanwhile, and the Vulkan driver be torn down.
        let code = self.clone();
        let started = process::spawn("trefoil-variant", move || {
            match code.shader(&assumes) {
                Ok(shader) => drop(code.add(&mut code.table.lock(), assumes, shader)),
                Err(why) => debug!(BUILD, "{why}"),
            }
            process::drop_unless_exiting(code);
        });
        if let Err(why) = started {
            debug!(BUILD, "no thread for a variant of `{}`: {why}", self.info.name);
        }
    }

    fn add(&self, table: &mut Table, assumes: Specialization, shader: Shader) -> Arc<Variant> {
        table.policy.add(assumes.clone());
        let variant = Arc::new(Variant {
            index: table.variants.len(),
            assumes,
            price: BASE_PRICE + PRICE_PER_CODE_BYTE * shader.code.len() as u32,
            shader: Arc::new(shader),
            constants: Segment::default(),
            pace: Arc::default(),
            pipelines: Mutex::new(Recent::new(PIPELINES_PER_VARIANT)),
        });
        table.variants.push(variant.clone());
        self.variant_count.store(table.variants.len(), Ordering::Relaxed);
        variant
    }

    fn shader(&self, assumes: &Specialization) -> Result<Shader> {
        let (name, target, hash) = (&self.info.name, self.device.target(), self.part.whole_hash);
        let key = cache::key(&("shader", hash, name, assumes, target));
        if let Some(shader) = cache::load(&key) {
            debug!(BUILD, "variant of `{name}` ({:.8}) is on disk: {assumes:?}", hash.to_hex());
            return Ok(shader);
        }
        debug!(BUILD, "variant of `{name}` ({:.8}) is compiled: {assumes:?}", hash.to_hex());
        let _span = Span::begin("build", format_args!("compile kernel {name}"));
        let request = Request::Shader(ShaderRequest {
            bitcode: self.part.bitcode(),
            kernel: name.clone(),
            specialization: assumes.clone(),
            target: target.clone(),
        });
        let reply = compiler::ask(&request).and_then(|reply: ShaderReply| reply.map_err(|why| why.to_string()));
        let shader = reply.map_err(|why| error!(OutOfResources, "kernel `{name}` cannot be compiled: {why}"))?;
        cache::store(&key, &shader);
        Ok(shader)
    }
}

impl Variant {
    pub fn pipeline(&self, code: &KernelCode, block: [u32; 3], local_bytes: u32) -> Result<Arc<dyn Pipeline>> {
        let mut pipelines = self.pipelines.lock();
        if let Some(pipeline) = pipelines.get(&(block, local_bytes)) {
            return Ok(pipeline);
        }
        let uses_images = code.info.uses_images;
        let is_inline = self.shader.input_bytes <= code.device.caps().inline_input_bytes;
        let input_bytes = if is_inline { self.shader.input_bytes } else { size_of::<u64>() as u32 };
        let may_merge = settings().specialize;
        let source =
            PipelineSource { code: &self.shader.code, block, local_bytes, input_bytes, uses_images, may_merge };
        let pipeline = create_pipeline(code.device, &source)?;
        pipelines.insert((block, local_bytes), pipeline.clone(), 1);
        Ok(pipeline)
    }
}

/// With the Vulkan driver's own machine code from the disk cache, where it hands that out.
fn create_pipeline(device: &Device, source: &PipelineSource<'_>) -> Result<Arc<dyn Pipeline>> {
    let _span = Span::begin("build", "create pipeline");
    let caps = device.caps();
    let maker = (caps.vendor_id, caps.device_id, caps.driver_uuid, &caps.driver);
    let key = cache::key(&("pipeline", blake3::hash(source.code), source.block, source.local_bytes, maker));
    let mut saved = cache::load::<ByteBuf>(&key).unwrap_or_default();
    let was_saved = !saved.is_empty();
    let pipeline = device.engine()?.device().create_pipeline(source, &mut saved)?;
    process::watch_exit();
    if !was_saved && !saved.is_empty() {
        cache::store(&key, &saved);
    }
    Ok(pipeline)
}
