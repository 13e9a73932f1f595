//! Recording commands. Each goes through the checks of its enqueue function, and keeps its arguments by value.

use trefoil_core::queue::{Command, Step};
use trefoil_protocol::Access;

use super::{CommandBuffer, Contents};
use crate::prelude::*;
use crate::{image_transfer, svm, transfer};

/// The first three parameters of a recording function.
pub struct Destination<'call> {
    pub(super) buffer: &'call Object<CommandBuffer>,
    pub(super) properties: Properties<cl_command_properties_khr>,
}

impl FromC for Destination<'_> {
    type C = (Handle, Handle, *const cl_command_properties_khr);

    unsafe fn from_c((buffer, queue, properties): Self::C) -> Result<Self> {
        let buffer = Object::resolve(buffer)?;
        ensure!(queue.is_null(), InvalidCommandQueue, "command_queue is {queue:p}, and must be NULL");
        // SAFETY: the caller's promise.
        Ok(Self { buffer, properties: unsafe { Properties::from_c(properties) }? })
    }

    unsafe fn context((buffer, ..): Self::C) -> Option<Arc<trefoil_core::Context>> {
        // SAFETY: the caller's promise.
        unsafe { <&Object<CommandBuffer>>::context(buffer) }
    }
}

/// The last four parameters of a recording function.
pub struct SyncPoints {
    waits: Vec<cl_sync_point_khr>,
    own: Out<cl_sync_point_khr>,
    pub(super) mutable_handle: Out<Handle>,
}

impl FromC for SyncPoints {
    type C = (cl_uint, *const cl_sync_point_khr, *mut cl_sync_point_khr, *mut Handle);

    unsafe fn from_c((count, list, own, mutable_handle): Self::C) -> Result<Self> {
        // SAFETY: the list has `count` entries.
        let waits = unsafe { In::from(list).list(count, "sync points") };
        let waits = waits.map_err(|error| error.with_code(Code::InvalidSyncPointWaitList))?.collect();
        Ok(Self { waits, own: own.into(), mutable_handle: mutable_handle.into() })
    }
}

impl SyncPoints {
    /// Commands keep their order wherever they conflict, which satisfies any list of earlier ones.
    pub(super) fn add(&self, contents: &mut Contents, step: Option<Step>) -> Result<()> {
        let last = contents.sync_points;
        for point in &self.waits {
            ensure!(
                (1..=last).contains(point),
                InvalidSyncPointWaitList,
                "sync point {point} is not among 1 to {last}"
            );
        }
        step.into_iter().for_each(|step| contents.list.push(step));
        contents.sync_points += 1;
        self.own.set(contents.sync_points);
        Ok(())
    }
}

impl Destination<'_> {
    /// Adds a command other than a launch. `make` runs once to check it, and then for each run.
    fn record(self, sync: SyncPoints, make: impl Fn(&Queue) -> Result<Command> + Send + 'static) -> Result<()> {
        if let [name, _, ..] = self.properties.as_slice() {
            fail!(InvalidValue, "{name:#x} is not a property of this command");
        }
        ensure!(
            sync.mutable_handle.is_null(),
            InvalidValue,
            "mutable_handle is not NULL, and only launches are mutable"
        );
        let queue = self.buffer.queue.clone();
        let does_something = !matches!(make(&queue)?, Command::Marker);
        sync.add(&mut *self.buffer.recording()?, does_something.then(|| Step::Other(Box::new(move || make(&queue)))))
    }
}

#[apply(entry_point)]
fn clCommandBarrierWithWaitListKHR(to: Destination, sync: SyncPoints) -> Result<()> {
    to.record(sync, |_| Ok(Command::Marker))
}

#[apply(entry_point)]
fn clCommandCopyBufferKHR(
    to: Destination,
    source: &Object<Mem>,
    target: &Object<Mem>,
    source_offset: usize,
    target_offset: usize,
    size: usize,
    sync: SyncPoints,
) -> Result<()> {
    let (source, target) = (source.share(), target.share());
    to.record(sync, move |queue| {
        transfer::copy_command(queue, [&source, &target], [source_offset, target_offset], size)
    })
}

#[apply(entry_point)]
fn clCommandCopyBufferRectKHR(
    to: Destination,
    source: &Object<Mem>,
    target: &Object<Mem>,
    source_origin: Triple,
    target_origin: Triple,
    region: Triple,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    target_row_pitch: usize,
    target_slice_pitch: usize,
    sync: SyncPoints,
) -> Result<()> {
    let (source, target, origins) = (source.share(), target.share(), [source_origin, target_origin]);
    let pitches = [[source_row_pitch, source_slice_pitch], [target_row_pitch, target_slice_pitch]];
    to.record(sync, move |queue| transfer::copy_rect_command(queue, [&source, &target], origins, region, pitches))
}

#[apply(entry_point)]
fn clCommandFillBufferKHR(
    to: Destination,
    mem: &Object<Mem>,
    pattern: In<c_void>,
    pattern_size: usize,
    offset: usize,
    size: usize,
    sync: SyncPoints,
) -> Result<()> {
    let (mem, pattern) = (mem.share(), transfer::validate_pattern(pattern, pattern_size, offset, size)?);
    to.record(sync, move |queue| transfer::fill_command(queue, &mem, pattern.clone(), offset, size))
}

#[apply(entry_point)]
fn clCommandCopyImageKHR(
    to: Destination,
    source: &Object<Mem>,
    target: &Object<Mem>,
    source_origin: Triple,
    target_origin: Triple,
    region: Triple,
    sync: SyncPoints,
) -> Result<()> {
    let (source, target, origins) = (source.share(), target.share(), [source_origin, target_origin]);
    to.record(sync, move |queue| image_transfer::copy_command(queue, [&source, &target], origins, region))
}

#[apply(entry_point)]
fn clCommandCopyImageToBufferKHR(
    to: Destination,
    image: &Object<Mem>,
    buffer: &Object<Mem>,
    origin: Triple,
    region: Triple,
    offset: usize,
    sync: SyncPoints,
) -> Result<()> {
    let (image, buffer) = (image.share(), buffer.share());
    to.record(sync, move |queue| {
        image_transfer::copy_with_buffer(queue, &image, Access::READ, origin, region, &buffer, offset)
    })
}

#[apply(entry_point)]
fn clCommandCopyBufferToImageKHR(
    to: Destination,
    buffer: &Object<Mem>,
    image: &Object<Mem>,
    offset: usize,
    origin: Triple,
    region: Triple,
    sync: SyncPoints,
) -> Result<()> {
    let (image, buffer) = (image.share(), buffer.share());
    to.record(sync, move |queue| {
        image_transfer::copy_with_buffer(queue, &image, Access::WRITE, origin, region, &buffer, offset)
    })
}

#[apply(entry_point)]
fn clCommandFillImageKHR(
    to: Destination,
    image: &Object<Mem>,
    colour: In<c_void>,
    origin: Triple,
    region: Triple,
    sync: SyncPoints,
) -> Result<()> {
    let (colour, image) = (image_transfer::validate_colour(image, colour)?, image.share());
    to.record(sync, move |queue| image_transfer::fill_command(queue, &image, colour, origin, region))
}

#[apply(entry_point)]
fn clCommandSVMMemcpyKHR(
    to: Destination,
    target: UserData,
    source: UserData,
    size: usize,
    sync: SyncPoints,
) -> Result<()> {
    // SAFETY: both ranges stay valid for as long as the command buffer is enqueued.
    to.record(sync, move |queue| unsafe { svm::copy_command(queue, target.pointer(), source.pointer(), size) })
}

#[apply(entry_point)]
fn clCommandSVMMemFillKHR(
    to: Destination,
    target: UserData,
    pattern: In<c_void>,
    pattern_size: usize,
    size: usize,
    sync: SyncPoints,
) -> Result<()> {
    let pattern = transfer::validate_pattern(pattern, pattern_size, target.pointer().addr(), size)?;
    to.record(sync, move |queue| svm::fill_command(queue, target.pointer(), pattern.clone(), size))
}
