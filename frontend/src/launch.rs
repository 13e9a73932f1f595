//! Launching kernels.

use std::fmt;

use trefoil_core::{DeviceKernel, Grid};

use crate::kernel::Kernel;
use crate::prelude::*;

#[apply(entry_point)]
fn clEnqueueNDRangeKernel(
    queue: &Object<Queue>,
    kernel: &Object<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    size: In<usize>,
    block: In<usize>,
    events: Events,
) -> Result<()> {
    let range = Range::read(dimensions, offset, size, block)?;
    launch(queue, kernel, &range, CL_COMMAND_NDRANGE_KERNEL, events)
}

#[apply(entry_point)]
fn clEnqueueTask(queue: &Object<Queue>, kernel: &Object<Kernel>, events: Events) -> Result<()> {
    let range = Range { dimensions: 1, offset: None, size: Some([1; 3]), block: Some([1; 3]) };
    launch(queue, kernel, &range, CL_COMMAND_TASK, events)
}

#[apply(entry_point)]
fn clGetKernelSuggestedLocalWorkSize(
    queue: &Object<Queue>,
    kernel: &Object<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    size: In<usize>,
    suggestion: Out<usize>,
) -> Result<()> {
    let range = Range::read(dimensions, offset, size, In::from(std::ptr::null()))?;
    validate_common(queue, kernel)?;
    let size = validate_grid_size(&range)?;
    ensure!(!size.contains(&0), InvalidGlobalWorkSize, "global size {} is empty", range.show(size));
    let offset = validate_grid_offset(&range, size)?;
    suggestion.require("suggested_local_work_size")?;
    let block =
        kernel.core.suggested_block(queue.device, &Grid { dimensions: range.dimensions, offset, size, block: None })?;
    // SAFETY: the array has an entry for each dimension.
    unsafe { suggestion.set_all(&block[..dimensions as usize]) };
    Ok(())
}

#[inline]
fn launch(
    queue: &Object<Queue>,
    kernel: &Object<Kernel>,
    range: &Range,
    kind: cl_command_type,
    events: Events,
) -> Result<()> {
    let grid = validate_grid(queue.device, validate_common(queue, kernel)?, range)?;
    let label = || kernel.name().to_owned();
    events.enqueue_as(queue, kind, false, label, |how| kernel.core.enqueue(&queue.core, &grid, how))
}

#[inline]
pub fn validate_grid(device: &trefoil_core::Device, kernel: &DeviceKernel, range: &Range) -> Result<Grid> {
    let size = validate_grid_size(range)?;
    let offset = validate_grid_offset(range, size)?;
    let block = validate_block_size(device, kernel, range, size)?;
    Ok(Grid { dimensions: range.dimensions, offset, size, block })
}

/// A launch's arrays as they were given, padded to three dimensions.
#[derive(Clone, Copy)]
pub struct Range {
    pub dimensions: u8,
    pub offset: Option<[usize; 3]>,
    pub size: Option<[usize; 3]>,
    pub block: Option<[usize; 3]>,
}

impl Range {
    #[inline]
    pub fn read(dimensions: cl_uint, offset: In<usize>, size: In<usize>, block: In<usize>) -> Result<Self> {
        ensure!((1..=3).contains(&dimensions), InvalidWorkDimension, "work_dim is {dimensions}, not 1, 2 or 3");
        let padded = |array: In<usize>, padding| {
            // SAFETY: the array is NULL or has an entry for each dimension.
            let entry = |axis| if axis < dimensions as usize { unsafe { array.at(axis) } } else { Some(padding) };
            Some([entry(0)?, entry(1)?, entry(2)?])
        };
        Ok(Self {
            dimensions: dimensions as u8,
            offset: padded(offset, 0),
            size: padded(size, 1),
            block: padded(block, 1),
        })
    }

    /// Whether the local size, if there is one, divides the global size.
    pub fn is_uniform(&self) -> bool {
        self.size
            .zip(self.block)
            .is_none_or(|(size, block)| (0..3).all(|axis| size[axis].checked_rem(block[axis]).unwrap_or(0) == 0))
    }

    /// As in "32x64".
    #[cold]
    fn show(&self, sizes: [usize; 3]) -> impl fmt::Display {
        let shown = sizes.iter().rposition(|size| *size > 1).map_or(0, |last| last + 1).max(self.dimensions.into());
        sizes[..shown].iter().map(usize::to_string).collect::<Vec<_>>().join("x")
    }
}

/// What any launch needs: one context, an executable for the queue's device, and every argument.
#[inline]
pub fn validate_common<'a>(queue: &Queue, kernel: &'a Object<Kernel>) -> Result<&'a DeviceKernel> {
    queue.context.validate_owns(kernel)?;
    let built = kernel.core.on(queue.device)?;
    match kernel.core.unset_arg() {
        Some(index) => fail!(InvalidKernelArgs, "argument {index} of `{}` has not been set", kernel.name()),
        None => Ok(built),
    }
}

/// No global size means an empty grid.
#[inline]
fn validate_grid_size(range: &Range) -> Result<[usize; 3]> {
    let size = range.size.unwrap_or([0, 1, 1]);
    ensure!(
        size.contains(&0) || count_items(size).is_some(),
        InvalidGlobalWorkSize,
        "global size {} is more than {} work-items",
        range.show(size),
        usize::MAX
    );
    Ok(size)
}

#[inline]
fn validate_grid_offset(range: &Range, size: [usize; 3]) -> Result<[usize; 3]> {
    let Some(offset) = range.offset else { return Ok([0; 3]) };
    for (axis, (start, length)) in offset.into_iter().zip(size).enumerate() {
        ensure!(
            start.checked_add(length).is_some(),
            InvalidGlobalOffset,
            "in dimension {axis}, offset {start} plus size {length} is more than {}",
            usize::MAX
        );
    }
    Ok(offset)
}

/// The block that the launch or the kernel asks for. `None` leaves the choice to the core.
#[inline]
fn validate_block_size(
    device: &trefoil_core::Device,
    kernel: &DeviceKernel,
    range: &Range,
    size: [usize; 3],
) -> Result<Option<[usize; 3]>> {
    let (info, limits) = (kernel.info(), device.limits());
    let name = &info.name;
    let required = info.required_block.map(|block| block.map(|items| items as usize));
    let Some(block) = range.block.or(required) else { return Ok(None) };
    let is_empty = size.contains(&0);
    // Programs that shrink the local size to fit the global size arrive at 0 for both.
    if is_empty && block.contains(&0) {
        return Ok(None);
    }

    ensure!(
        required.is_none_or(|required| required == block),
        InvalidWorkGroupSize,
        "local size {} is not the {} that kernel `{name}` requires",
        range.show(block),
        range.show(required.unwrap_or_default())
    );
    ensure!(
        block.iter().zip(&limits.max_block).all(|(items, limit)| items <= limit),
        InvalidWorkItemSize,
        "local size {} does not fit into the device's {}",
        range.show(block),
        range.show(limits.max_block)
    );
    let (items, limit) = (count_items(block).unwrap_or(usize::MAX), kernel.max_block_items());
    ensure!(
        (1..=limit).contains(&items),
        InvalidWorkGroupSize,
        "local size {} is {items} work-items; kernel `{name}` allows 1 to {limit}",
        range.show(block)
    );
    let may_be_uneven = limits.non_uniform_blocks && !info.uniform_blocks;
    ensure!(
        may_be_uneven || is_empty || size.iter().zip(&block).all(|(all, group)| all % group == 0),
        InvalidWorkGroupSize,
        "local size {} does not divide global size {}, and kernel `{name}` needs uniform work-groups",
        range.show(block),
        range.show(size)
    );
    Ok(Some(block))
}

fn count_items([x, y, z]: [usize; 3]) -> Option<usize> {
    x.checked_mul(y)?.checked_mul(z)
}
