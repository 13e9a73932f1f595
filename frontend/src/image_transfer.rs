//! Reading, writing, copying, filling and mapping images.

use trefoil_core::image::{Image, Region};
use trefoil_core::queue::{Command, Transfer};
use trefoil_protocol::{Access, ImageShape};

use crate::buffer::validate_range;
use crate::image::{Pitches, has_slices};
use crate::memory::{host_range, validate_map_flags};
use crate::prelude::*;
use crate::rect::validate_region;
use crate::transfer::validate_buffer;

/// Checks that a memory object is an image that the queue can use.
fn validate_image<'a>(queue: &Queue, mem: &'a Object<Mem>) -> Result<&'a Arc<Image>> {
    queue.context.validate_owns(mem)?;
    let image = mem.image()?;
    image.validate_on(queue.device).map(|()| image)
}

/// An image has one texel along each coordinate that it lacks, so this also checks the rules for those.
fn validate_inside(image: &Image, origin: Triple, region: Triple) -> Result<Region> {
    let (origin, size, whole) = (origin.require("origin")?, validate_region(region)?, image.description().size);
    let is_inside = (0..3).all(|axis| size[axis].saturating_add(origin[axis] as u64) <= whole[axis].into());
    ensure!(is_inside, InvalidValue, "region {size:?} at origin {origin:?} leaves an image of {whole:?} texels");
    Ok(Region { origin: origin.map(|it| it as u32), size: size.map(|it| it as u32) })
}

#[apply(entry_point)]
fn clEnqueueReadImage(
    queue: &Object<Queue>,
    mem: &Object<Mem>,
    blocking: bool,
    origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    ptr: *mut c_void,
    events: Events,
) -> Result<()> {
    let transfer = validate_transfer(queue, mem, Access::READ, origin, region, [row_pitch, slice_pitch], ptr)?;
    events.enqueue(queue, CL_COMMAND_READ_IMAGE, blocking, Command::Read(transfer))
}

#[apply(entry_point)]
fn clEnqueueWriteImage(
    queue: &Object<Queue>,
    mem: &Object<Mem>,
    blocking: bool,
    origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    ptr: *const c_void,
    events: Events,
) -> Result<()> {
    let transfer = validate_transfer(queue, mem, Access::WRITE, origin, region, [row_pitch, slice_pitch], ptr)?;
    events.enqueue(queue, CL_COMMAND_WRITE_IMAGE, blocking, Command::Write(transfer))
}

fn validate_transfer(
    queue: &Queue,
    mem: &Object<Mem>,
    access: Access,
    origin: Triple,
    region: Triple,
    [row_pitch, slice_pitch]: [usize; 2],
    ptr: *const c_void,
) -> Result<Transfer> {
    let image = validate_image(queue, mem)?;
    let region = validate_inside(image, origin, region)?;
    let (shape, size) = (image.description().shape, image.description().format.in_bytes(region.size));
    ensure!(
        slice_pitch == 0 || has_slices(shape),
        InvalidValue,
        "the slice pitch of a {shape} is 0, not {slice_pitch}"
    );
    let layout = Pitches::validate(shape, size, row_pitch, slice_pitch)?.layout(shape);
    // SAFETY: `ptr` holds the whole region until the command completes.
    let host = unsafe { host_range(ptr, layout.extent(size).end) }?;
    mem.validate_host_access(access)?;
    Ok(image.transfer(region, host, layout, access))
}

#[apply(entry_point)]
fn clEnqueueCopyImage(
    queue: &Object<Queue>,
    source: &Object<Mem>,
    target: &Object<Mem>,
    source_origin: Triple,
    target_origin: Triple,
    region: Triple,
    events: Events,
) -> Result<()> {
    let command = copy_command(queue, [source, target], [source_origin, target_origin], region)?;
    events.enqueue(queue, CL_COMMAND_COPY_IMAGE, false, command)
}

pub fn copy_command(
    queue: &Queue,
    [source, target]: [&Object<Mem>; 2],
    origins: [Triple; 2],
    region: Triple,
) -> Result<Command> {
    let (from, to) = (validate_image(queue, source)?, validate_image(queue, target)?);
    let formats = [from, to].map(|image| image.description().format);
    ensure!(formats[0] == formats[1], ImageFormatMismatch, "the formats are {} and {}", formats[0], formats[1]);
    let (read, written) = (validate_inside(from, origins[0], region)?, validate_inside(to, origins[1], region)?);
    let are_apart = (0..3).any(|axis| read.origin[axis].abs_diff(written.origin[axis]) >= read.size[axis]);
    ensure!(
        are_apart || !from.coincides_with(to),
        MemCopyOverlap,
        "the regions of {:?} at {:?} and {:?} overlap",
        read.size,
        read.origin,
        written.origin
    );
    from.copy_to(queue.core.engine(), read, to, written.origin)
}

#[apply(entry_point)]
fn clEnqueueCopyImageToBuffer(
    queue: &Object<Queue>,
    source: &Object<Mem>,
    target: &Object<Mem>,
    origin: Triple,
    region: Triple,
    offset: usize,
    events: Events,
) -> Result<()> {
    let command = copy_with_buffer(queue, source, Access::READ, origin, region, target, offset)?;
    events.enqueue(queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, false, command)
}

#[apply(entry_point)]
fn clEnqueueCopyBufferToImage(
    queue: &Object<Queue>,
    source: &Object<Mem>,
    target: &Object<Mem>,
    offset: usize,
    origin: Triple,
    region: Triple,
    events: Events,
) -> Result<()> {
    let command = copy_with_buffer(queue, target, Access::WRITE, origin, region, source, offset)?;
    events.enqueue(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, false, command)
}

/// `access` is what the copy does to the image.
pub fn copy_with_buffer(
    queue: &Queue,
    mem: &Object<Mem>,
    access: Access,
    origin: Triple,
    region: Triple,
    other: &Object<Mem>,
    offset: usize,
) -> Result<Command> {
    let (image, buffer) = (validate_image(queue, mem)?, validate_buffer(queue, other)?);
    let is_its_own = mem.parent.as_ref().is_some_and(|parent| parent.handle() == other.handle());
    ensure!(
        !is_its_own || image.description().shape != ImageShape::Buffer,
        InvalidMemObject,
        "the image was made from that same buffer"
    );
    let region = validate_inside(image, origin, region)?;
    let bytes: u64 = image.description().format.in_bytes(region.size).iter().product();
    let range = validate_range(buffer, offset, bytes as usize)?;
    image.copy_with_buffer(queue.core.engine(), region, (buffer, range.start), access)
}

#[apply(entry_point)]
fn clEnqueueFillImage(
    queue: &Object<Queue>,
    mem: &Object<Mem>,
    colour: In<c_void>,
    origin: Triple,
    region: Triple,
    events: Events,
) -> Result<()> {
    let command = fill_command(queue, mem, validate_colour(mem, colour)?, origin, region)?;
    events.enqueue(queue, CL_COMMAND_FILL_IMAGE, false, command)
}

pub fn validate_colour(mem: &Mem, colour: In<c_void>) -> Result<[u32; 4]> {
    // SAFETY: a depth is one float, and a colour is four floats or integers.
    unsafe {
        match mem.image()?.description().format.is_depth() {
            true => colour.cast::<u32>().require("fill_color").map(|depth| [depth; 4]),
            false => colour.cast::<[u32; 4]>().require("fill_color"),
        }
    }
}

pub fn fill_command(
    queue: &Queue,
    mem: &Object<Mem>,
    colour: [u32; 4],
    origin: Triple,
    region: Triple,
) -> Result<Command> {
    let image = validate_image(queue, mem)?;
    image.fill(queue.core.engine(), validate_inside(image, origin, region)?, colour)
}

#[apply(entry_point)]
fn clEnqueueMapImage(
    queue: &Object<Queue>,
    mem: &Object<Mem>,
    blocking: bool,
    flags: cl_map_flags,
    origin: Triple,
    region: Triple,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    events: Events,
) -> Result<*mut c_void> {
    let image = validate_image(queue, mem)?;
    let (region, shape) = (validate_inside(image, origin, region)?, image.description().shape);
    row_pitch.require("image_row_pitch")?;
    if has_slices(shape) {
        slice_pitch.require("image_slice_pitch")?;
    }
    let access = validate_map_flags(mem, flags)?;
    let mut mapped = std::ptr::null_mut();
    events.enqueue_with(queue, CL_COMMAND_MAP_IMAGE, blocking, |how| {
        let (host, layout, command) = image.map(queue.core.engine(), region, access)?;
        mapped = host.as_ptr();
        row_pitch.set(layout.row_pitch as usize);
        slice_pitch.set(match shape {
            ImageShape::D1Array => layout.row_pitch as usize,
            _ if has_slices(shape) => layout.slice_pitch as usize,
            _ => 0,
        });
        queue.core.enqueue(command, how).inspect_err(|_| drop(image.unmap(mapped)))
    })?;
    Ok(mapped.cast())
}
