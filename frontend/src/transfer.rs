//! Reading, writing, copying, filling and mapping buffers.

use trefoil_core::memory::{Buffer, Rect};
use trefoil_core::queue::{Command, Pattern, Transfer};
use trefoil_protocol::Access;

use crate::buffer::validate_range;
use crate::memory::{host_range, validate_map_flags};
use crate::prelude::*;
use crate::rect::{Footprint, validate_region};

/// The size of the largest type, `long16`.
const MAX_PATTERN_BYTES: usize = 128;

/// Checks that a memory object is a buffer of the queue's context.
#[inline]
pub fn validate_buffer<'a>(queue: &Queue, mem: &'a Object<Mem>) -> Result<&'a Arc<Buffer>> {
    queue.context.validate_owns(mem)?;
    mem.buffer()
}

#[apply(entry_point)]
fn clEnqueueReadBuffer(
    queue: &Object<Queue>,
    mem: &Object<Mem>,
    blocking: bool,
    offset: usize,
    size: usize,
    ptr: *mut c_void,
    events: Events,
) -> Result<()> {
    let transfer = validate_linear(queue, mem, Access::READ, offset, size, ptr)?;
    events.enqueue(queue, CL_COMMAND_READ_BUFFER, blocking, transfer.map_or(Command::Marker, Command::Read))
}

#[apply(entry_point)]
fn clEnqueueWriteBuffer(
    queue: &Object<Queue>,
    mem: &Object<Mem>,
    blocking: bool,
    offset: usize,
    size: usize,
    ptr: *const c_void,
    events: Events,
) -> Result<()> {
    let transfer = validate_linear(queue, mem, Access::WRITE, offset, size, ptr)?;
    events.enqueue(queue, CL_COMMAND_WRITE_BUFFER, blocking, transfer.map_or(Command::Marker, Command::Write))
}

/// `None` if there are no bytes to move.
#[inline]
fn validate_linear(
    queue: &Queue,
    mem: &Object<Mem>,
    access: Access,
    offset: usize,
    size: usize,
    ptr: *const c_void,
) -> Result<Option<Transfer>> {
    let buffer = validate_buffer(queue, mem)?;
    let range = validate_range(buffer, offset, size)?;
    // SAFETY: `ptr` has `size` bytes until the command completes.
    let host = unsafe { host_range(ptr, size as u64) }?;
    mem.validate_host_access(access)?;
    Ok((size > 0).then(|| Transfer::linear(buffer.clone(), range.start, host)))
}

#[apply(entry_point)]
fn clEnqueueReadBufferRect(
    queue: &Object<Queue>,
    mem: &Object<Mem>,
    blocking: bool,
    buffer_origin: Triple,
    host_origin: Triple,
    region: Triple,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    ptr: *mut c_void,
    events: Events,
) -> Result<()> {
    let size = validate_region(region)?;
    let in_buffer = Footprint::validate("buffer", buffer_origin, size, buffer_row_pitch, buffer_slice_pitch)?;
    let in_host = Footprint::validate("host", host_origin, size, host_row_pitch, host_slice_pitch)?;
    let transfer = validate_rect(queue, mem, Access::READ, in_buffer, in_host, ptr)?;
    events.enqueue(queue, CL_COMMAND_READ_BUFFER_RECT, blocking, Command::Read(transfer))
}

#[apply(entry_point)]
fn clEnqueueWriteBufferRect(
    queue: &Object<Queue>,
    mem: &Object<Mem>,
    blocking: bool,
    buffer_origin: Triple,
    host_origin: Triple,
    region: Triple,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    ptr: *const c_void,
    events: Events,
) -> Result<()> {
    let size = validate_region(region)?;
    let in_buffer = Footprint::validate("buffer", buffer_origin, size, buffer_row_pitch, buffer_slice_pitch)?;
    let in_host = Footprint::validate("host", host_origin, size, host_row_pitch, host_slice_pitch)?;
    let transfer = validate_rect(queue, mem, Access::WRITE, in_buffer, in_host, ptr)?;
    events.enqueue(queue, CL_COMMAND_WRITE_BUFFER_RECT, blocking, Command::Write(transfer))
}

fn validate_rect(
    queue: &Queue,
    mem: &Object<Mem>,
    access: Access,
    in_buffer: Footprint,
    in_host: Footprint,
    ptr: *const c_void,
) -> Result<Transfer> {
    let buffer = validate_buffer(queue, mem)?;
    in_buffer.validate_inside(buffer.size())?;
    // SAFETY: `ptr` holds the whole rectangle until the command completes.
    let host = unsafe { host_range(ptr, in_host.end) }?;
    mem.validate_host_access(access)?;
    let (from, to) = if access == Access::READ { (in_buffer, in_host) } else { (in_host, in_buffer) };
    Ok(Transfer::new(buffer.clone(), host, Rect { size: from.size, from: from.layout, to: to.layout }))
}

#[apply(entry_point)]
fn clEnqueueCopyBuffer(
    queue: &Object<Queue>,
    source: &Object<Mem>,
    target: &Object<Mem>,
    source_offset: usize,
    target_offset: usize,
    size: usize,
    events: Events,
) -> Result<()> {
    let command = copy_command(queue, [source, target], [source_offset, target_offset], size)?;
    events.enqueue(queue, CL_COMMAND_COPY_BUFFER, false, command)
}

pub fn copy_command(
    queue: &Queue,
    [source, target]: [&Object<Mem>; 2],
    offsets: [usize; 2],
    size: usize,
) -> Result<Command> {
    let (from, to) = (validate_buffer(queue, source)?, validate_buffer(queue, target)?);
    let (read, written) = (validate_range(from, offsets[0], size)?, validate_range(to, offsets[1], size)?);
    let distance = (from.offset() + read.start).abs_diff(to.offset() + written.start);
    ensure!(
        !share_memory(from, to) || distance >= size as u64,
        MemCopyOverlap,
        "the source and the destination have {size} bytes, and are {distance} bytes apart"
    );
    let rect = Rect::linear(read.start, written.start, size as u64);
    Ok(if size == 0 { Command::Marker } else { Command::Copy { from: from.clone(), to: to.clone(), rect } })
}

#[apply(entry_point)]
fn clEnqueueCopyBufferRect(
    queue: &Object<Queue>,
    source: &Object<Mem>,
    target: &Object<Mem>,
    source_origin: Triple,
    target_origin: Triple,
    region: Triple,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    target_row_pitch: usize,
    target_slice_pitch: usize,
    events: Events,
) -> Result<()> {
    let pitches = [[source_row_pitch, source_slice_pitch], [target_row_pitch, target_slice_pitch]];
    let command = copy_rect_command(queue, [source, target], [source_origin, target_origin], region, pitches)?;
    events.enqueue(queue, CL_COMMAND_COPY_BUFFER_RECT, false, command)
}

/// Each array holds the source's and then the target's.
pub fn copy_rect_command(
    queue: &Queue,
    [source, target]: [&Object<Mem>; 2],
    origins: [Triple; 2],
    region: Triple,
    pitches: [[usize; 2]; 2],
) -> Result<Command> {
    let (from, to) = (validate_buffer(queue, source)?, validate_buffer(queue, target)?);
    let size = validate_region(region)?;
    let read = Footprint::validate("src", origins[0], size, pitches[0][0], pitches[0][1])?;
    let written = Footprint::validate("dst", origins[1], size, pitches[1][0], pitches[1][1])?;
    read.validate_inside(from.size())?;
    written.validate_inside(to.size())?;
    let [read_pitches, written_pitches] = [read, written].map(|side| [side.layout.row_pitch, side.layout.slice_pitch]);
    ensure!(
        !Arc::ptr_eq(from, to) || read_pitches == written_pitches,
        InvalidValue,
        "within one buffer the pitches must be the same, not {read_pitches:?} and {written_pitches:?}"
    );
    ensure!(
        !share_memory(from, to) || !read.shifted(from.offset()).overlaps(&written.shifted(to.offset())),
        MemCopyOverlap,
        "the regions of {size:?} at offsets {} and {} overlap",
        read.layout.offset,
        written.layout.offset
    );
    let rect = Rect { size, from: read.layout, to: written.layout };
    Ok(Command::Copy { from: from.clone(), to: to.clone(), rect })
}

fn share_memory(a: &Arc<Buffer>, b: &Arc<Buffer>) -> bool {
    Arc::ptr_eq(a.parent().unwrap_or(a), b.parent().unwrap_or(b))
}

#[apply(entry_point)]
fn clEnqueueFillBuffer(
    queue: &Object<Queue>,
    mem: &Object<Mem>,
    pattern: In<c_void>,
    pattern_size: usize,
    offset: usize,
    size: usize,
    events: Events,
) -> Result<()> {
    let command = fill_command(queue, mem, validate_pattern(pattern, pattern_size, offset, size)?, offset, size)?;
    events.enqueue(queue, CL_COMMAND_FILL_BUFFER, false, command)
}

pub fn fill_command(queue: &Queue, mem: &Object<Mem>, pattern: Pattern, offset: usize, size: usize) -> Result<Command> {
    let buffer = validate_buffer(queue, mem)?;
    let range = validate_range(buffer, offset, size)?;
    Ok(if size == 0 { Command::Marker } else { Command::Fill { buffer: buffer.clone(), range, pattern } })
}

pub fn validate_pattern(pattern: In<c_void>, bytes: usize, offset: usize, size: usize) -> Result<Pattern> {
    ensure!(
        bytes.is_power_of_two() && bytes <= MAX_PATTERN_BYTES,
        InvalidValue,
        "pattern_size {bytes} is not a power of two up to {MAX_PATTERN_BYTES}"
    );
    ensure!(
        offset % bytes == 0 && size % bytes == 0,
        InvalidValue,
        "offset {offset} and size {size} are not both multiples of pattern_size {bytes}"
    );
    // SAFETY: the pattern has `pattern_size` bytes.
    unsafe { pattern.bytes(bytes, "pattern") }.map(Pattern::from_slice)
}

#[apply(entry_point)]
fn clEnqueueMapBuffer(
    queue: &Object<Queue>,
    mem: &Object<Mem>,
    blocking: bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    events: Events,
) -> Result<*mut c_void> {
    let buffer = validate_buffer(queue, mem)?;
    let range = validate_range(buffer, offset, size)?;
    ensure!(size > 0, InvalidValue, "the size is 0");
    let access = validate_map_flags(mem, flags)?;
    let mut mapped = std::ptr::null_mut();
    events.enqueue_with(queue, CL_COMMAND_MAP_BUFFER, blocking, |how| {
        let (host, command) = buffer.map(&queue.core, range, access)?;
        mapped = host.as_ptr();
        queue.core.enqueue(command, how).inspect_err(|_| drop(buffer.unmap(mapped)))
    })?;
    Ok(mapped.cast())
}
