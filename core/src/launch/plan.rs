//! All that a launch needs and that stays the same from one enqueue to the next: the variant, the shape of the
//! groups, the layout of local memory and the pipelines.

use std::sync::Arc;
use std::time::Duration;

use smallvec::SmallVec;
use trefoil_pipe::{DeviceKind, Pipeline};
use trefoil_protocol::{ArgKind, Input, KernelInfo, Reshape, Specialization};

use super::Grid;
use super::block::{Tuning, free_shape, group_run, non_uniform_block_size, optimal_block_size, volume};
use super::cut::{self, Groups};
use super::pace::Pace;
use crate::kernel::{Args, KernelCode, Variant, group_extent};
use crate::memory::{Arena, Block};
use crate::{Device, DeviceKernel, Result, ensure, settings};

/// Coarsening pays for kernels of up to this many instructions.
const SHORT_KERNEL_COST: u32 = 200;
const LONG_ON_CPU: Duration = Duration::from_micros(200);
/// Below 2^31 by more than a group can add in padding.
const SMALL_GRID_END: usize = (1 << 31) - (1 << 16);
/// `local` arguments that keep changing are rounded up to this, so that they need few pipelines.
const LOCAL_BYTES_STEP: u64 = 1024;

/// Keeps a kernel's last plan.
#[derive(Default)]
pub(crate) struct Planner {
    plan: Option<Plan>,
    /// What the planned launch shows. Its vector is reused.
    facts: Specialization,
    /// The launches that the variant policy has not heard of yet.
    untold: (u64, Duration),
}

pub(super) struct Plan {
    device: &'static Device,
    grid: Grid,
    args_revision: u64,
    context_translates: bool,
    variant_count: usize,
    pub variant: Arc<Variant>,
    /// The enqueued local size, and the groups of the whole grid.
    pub block: [usize; 3],
    pub group_count: [usize; 3],
    /// How many of them each dispatched group runs.
    pub group_run: usize,
    /// One for a uniform grid.
    pub parts: SmallVec<[(Arc<dyn Pipeline>, Groups); 1]>,
    /// Each argument's index and its offset in local memory.
    pub local_offsets: SmallVec<[(u32, u32); 8]>,
    pub constants: Option<Arc<Block>>,
    pub variables: Option<Arc<Block>>,
    pub arena_table: Option<Arc<Block>>,
    pub prints: bool,
    pub enqueues: bool,
}

impl Planner {
    pub(super) fn plan(&mut self, kernel: &DeviceKernel, args: &Args, grid: &Grid, translates: bool) -> Result<&Plan> {
        let code = &kernel.code;
        let same_launch =
            |plan: &Plan| plan.device == code.device && plan.grid == *grid && plan.context_translates == translates;
        let is_current =
            |plan: &Plan| plan.args_revision == args.revision && plan.variant_count == code.variant_count();
        if !self.plan.as_ref().is_some_and(|plan| same_launch(plan) && is_current(plan)) {
            if self.plan.as_ref().is_some_and(|plan| plan.device == code.device) {
                self.tell(code);
            }
            self.untold = Default::default();
            let old = self.plan.take().filter(same_launch);
            self.plan = Some(self.make(kernel, args, grid, translates, old)?);
        }
        Ok(self.plan.as_ref().expect("there was a plan, or one was just made"))
    }

    /// Counts a launch by the current plan.
    pub(super) fn count(&mut self, code: &Arc<KernelCode>, work: Duration) {
        self.untold = (self.untold.0 + 1, self.untold.1.saturating_add(work));
        if self.plan.as_ref().is_some_and(|plan| self.untold.1 >= plan.variant.price / 4) {
            self.tell(code);
        }
    }

    /// Many applications make a kernel for each launch, so what one has done must count after it is gone.
    pub fn retire(&mut self, kernels: &[DeviceKernel]) {
        let planned = |kernel: &&DeviceKernel| self.plan.as_ref().is_some_and(|plan| plan.device == kernel.code.device);
        if let Some(kernel) = kernels.iter().find(planned) {
            self.tell(&kernel.code);
        }
    }

    fn tell(&mut self, code: &Arc<KernelCode>) {
        if let (Some(plan), (launches @ 1.., work)) = (&self.plan, std::mem::take(&mut self.untold)) {
            code.note(&self.facts, &plan.variant, launches, work);
        }
    }

    /// `old` is a plan for the same grid, with other arguments.
    fn make(
        &mut self,
        kernel: &DeviceKernel,
        args: &Args,
        grid: &Grid,
        translates: bool,
        old: Option<Plan>,
    ) -> Result<Plan> {
        let code = &kernel.code;
        let (device, info) = (code.device, &code.info);
        let limit = device.limits().local_bytes;
        let needs_local = |bytes: u64| {
            let name = &info.name;
            ensure!(
                bytes <= limit,
                OutOfResources,
                "`{name}` needs {bytes} bytes of local memory; the limit is {limit}"
            );
            Ok(())
        };
        needs_local(args.place_locals(info, info.local_bytes, limit, |_| true, |_, _| ()))?;

        let block = match &old {
            Some(old) => old.block,
            None => self.read_grid(info, device, grid),
        };
        if settings().specialize {
            args.facts(info, device, &mut self.facts.args)?;
        }
        let variant_count = code.variant_count();
        self.facts.translates = translates && args.name_translated_memory();
        let mut variant = code.variant(&self.facts, grid.size)?;
        // A pointer from memory, or one that a parent kernel has passed on, may lead to any allocation.
        if translates && !self.facts.translates && !variant.shader.other_access.is_empty() {
            self.facts.translates = true;
            variant = code.variant(&self.facts, grid.size)?;
        }
        let shader = &variant.shader;
        let reads = |wanted: Input| shader.inputs.iter().any(|(input, _)| *input == wanted);

        let mut local_offsets = SmallVec::new();
        let place = |index: usize, offset: u64| local_offsets.push((index as u32, offset as u32));
        let is_placed_here = |index: usize| reads(Input::Arg(index as u32));
        let mut local_bytes = args.place_locals(info, shader.local_bytes.into(), limit, is_placed_here, place);
        needs_local(local_bytes)?;
        if local_offsets.is_empty() {
            if let Some(old) = old.filter(|old| Arc::ptr_eq(&old.variant, &variant)) {
                return Ok(Plan { args_revision: args.revision, variant_count, ..old });
            }
        } else {
            local_bytes = local_bytes.next_multiple_of(LOCAL_BYTES_STEP).min(limit);
        }

        let pipeline = |block: [usize; 3]| variant.pipeline(code, block.map(|size| size as u32), local_bytes as u32);
        let extent = group_extent(&variant.assumes).unwrap_or(block);
        let group_count = [0, 1, 2].map(|axis| grid.size[axis].div_ceil(extent[axis]));
        let group_run = if reads(Input::GroupRun) { group_run(group_count, &Tuning::of(device.caps())) } else { 1 };
        let mut parts = SmallVec::new();
        match variant.assumes.block {
            Some(fixed) => {
                let count = [group_count[0].div_ceil(group_run), group_count[1], group_count[2]];
                parts.push((pipeline(fixed.map(|size| size as usize))?, Groups { first: [0; 3], count }));
            }
            None => {
                for (block, groups) in cut::by_block(grid.size, block) {
                    parts.push((pipeline(block)?, groups));
                }
            }
        }
        let executable = &kernel.executable;
        let constants = || variant.constants.block(device, &shader.constants);
        let variables = || executable.variables.block(device, &executable.built.module.variables);
        Ok(Plan {
            device,
            grid: *grid,
            args_revision: args.revision,
            context_translates: translates,
            variant_count,
            block,
            group_count,
            group_run,
            parts,
            local_offsets,
            constants: reads(Input::Constants).then(constants).transpose()?,
            variables: reads(Input::Variables).then(variables).transpose()?,
            arena_table: reads(Input::ArenaTable).then(|| Arena::get()?.table(device)).transpose()?,
            prints: reads(Input::Printf),
            enqueues: reads(Input::Mailbox) || info.args.iter().any(|arg| arg.kind == ArgKind::Queue),
            variant,
        })
    }

    /// Sets the facts that the grid shows, and returns its block.
    fn read_grid(&mut self, info: &KernelInfo, device: &Device, grid: &Grid) -> [usize; 3] {
        if !settings().specialize {
            return visible_block(info, device, grid);
        }
        let remainders = |extent: [usize; 3]| [0, 1, 2].map(|axis| grid.size[axis] % extent[axis] != 0);
        let (block, reshape) = if info.observes_group {
            (visible_block(info, device, grid), None)
        } else {
            let is_short = info.cost.is_some_and(|cost| cost <= SHORT_KERNEL_COST);
            let ([x, y, z], items) =
                free_shape(grid.size, given_block(info, grid), is_short, &Tuning::of(device.caps()));
            ([x, y, z], Some(Reshape { items: items as u32, padded: remainders([x * items, y, z]) }))
        };
        let uniform = reshape.is_some() || remainders(block) == [false; 3];
        self.facts = Specialization {
            block: uniform.then(|| block.map(|size| size as u32)),
            uniform,
            zero_offset: grid.offset == [0; 3],
            small_grid: (0..3).all(|axis| grid.offset[axis].saturating_add(grid.size[axis]) <= SMALL_GRID_END),
            long_launch: uniform && is_long(info, device, grid),
            dimensions: Some(grid.dimensions),
            reshape,
            translates: false,
            args: std::mem::take(&mut self.facts.args),
        };
        block
    }
}

/// A GPU needs work-items to spare. A CPU runs a group on one thread anyway, but compiles larger code slowly.
fn is_long(info: &KernelInfo, device: &Device, grid: &Grid) -> bool {
    let tuning = Tuning::of(device.caps());
    match device.caps().kind {
        DeviceKind::Cpu => Pace::guess(device, info, grid.size) >= LONG_ON_CPU,
        _ => volume(grid.size) >= tuning.coarsening * tuning.full_grid,
    }
}

fn given_block(info: &KernelInfo, grid: &Grid) -> Option<[usize; 3]> {
    grid.block.or(info.required_block.map(|block| block.map(|size| size as usize)))
}

/// The local size as a kernel would see it.
pub(super) fn visible_block(info: &KernelInfo, device: &Device, grid: &Grid) -> [usize; 3] {
    given_block(info, grid).unwrap_or_else(|| {
        let is_uniform = info.uniform_blocks || !device.limits().non_uniform_blocks;
        let choose = if is_uniform { optimal_block_size } else { non_uniform_block_size };
        choose(grid.size.map(|size| size.max(1)), &Tuning::of(device.caps()))
    })
}
