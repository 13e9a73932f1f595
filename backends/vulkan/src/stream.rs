//! Records batches into command buffers and submits them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use ash::vk;
use smallvec::SmallVec;
use trefoil_pipe::{CopyRegion, MAX_TIMESTAMPS, Memory, Pipeline, Recording, Result, Serial, Stream, Texels, Timeline};

use crate::barriers::{self, Barriers, Stages, Work};
use crate::bindings::Bindings;
use crate::device::Shared;
use crate::error::During;
use crate::image;
use crate::memory::VulkanMemory;
use crate::pipeline::VulkanPipeline;
use crate::recording::VulkanRecording;
use crate::series::{Dispatch, Series, Tables};
use crate::timeline::VulkanTimeline;

/// The last slot stays, since it gives the next serial.
const MIN_SLOTS: usize = 2;

/// What one batch is recorded into. The default holds nothing.
#[derive(Default)]
struct Slot {
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    queries: vk::QueryPool,
    /// Timestamps that were recorded and have not been taken.
    timestamps: u32,
    /// Other streams' batches that this one waits for.
    waits: Vec<(Arc<dyn Timeline>, Serial)>,
    tables: Tables,
    serial: Serial,
}

pub(crate) struct VulkanStream {
    shared: Arc<Shared>,
    queue: usize,
    timeline: Arc<VulkanTimeline>,
    open: Slot,
    barriers: Barriers,
    bindings: Bindings,
    series: Series,
    /// A barrier, or the batch's start, has come since the last command. `barriers` hears of it with the next.
    is_parted: bool,
    /// Whether the open batch uses images.
    uses_images: bool,
    /// The last batch of [`image::FirstLayout`] that this stream has waited for.
    pub(crate) first_layouts_seen: Serial,
    /// Oldest first.
    submitted: VecDeque<Slot>,
}

impl VulkanStream {
    pub(crate) fn new(shared: Arc<Shared>, queue: usize, timeline: Arc<VulkanTimeline>) -> Self {
        Self {
            shared,
            queue,
            timeline,
            open: Slot::default(),
            barriers: Barriers::default(),
            bindings: Bindings::default(),
            series: Series::default(),
            is_parted: true,
            uses_images: false,
            first_layouts_seen: 0,
            submitted: VecDeque::new(),
        }
    }

    /// The command buffer of the open batch.
    pub(crate) fn commands(&self) -> vk::CommandBuffer {
        self.open.commands
    }

    fn last_serial(&self) -> Serial {
        self.submitted.back().map_or(0, |slot| slot.serial)
    }

    /// Gives the open slot a command buffer that is ready to begin.
    fn prepare_slot(&mut self) -> Result<()> {
        let device = &self.shared.raw;
        let is_free = |slot: &Slot| slot.timestamps == 0 && self.timeline.seen() >= slot.serial;
        let is_empty = self.open.pool == vk::CommandPool::null();
        if is_empty && self.submitted.len() >= MIN_SLOTS && is_free(&self.submitted[0]) {
            self.open = self.submitted.pop_front().unwrap_or_default();
            self.open.waits.clear();
            self.open.tables.clear();
        } else if is_empty {
            let info = vk::CommandPoolCreateInfo::default()
                .flags(vk::CommandPoolCreateFlags::TRANSIENT)
                .queue_family_index(self.shared.physical.queue_family);
            // SAFETY: the description is valid.
            self.open.pool = unsafe { device.create_command_pool(&info, None) }.during("vkCreateCommandPool")?;
        }
        if self.open.commands == vk::CommandBuffer::null() {
            let info = vk::CommandBufferAllocateInfo::default().command_pool(self.open.pool).command_buffer_count(1);
            // SAFETY: only this stream uses the pool.
            let made = unsafe { device.allocate_command_buffers(&info) };
            self.open.commands = made.during("vkAllocateCommandBuffers")?[0];
            return Ok(());
        }
        // SAFETY: the pool's one command buffer is not pending.
        unsafe { device.reset_command_pool(self.open.pool, vk::CommandPoolResetFlags::empty()) }
            .during("vkResetCommandPool")
    }

    /// Records all that has to come before a command that is no dispatch.
    fn before(&mut self, work: Work) {
        self.end_series();
        if std::mem::take(&mut self.is_parted) {
            self.barriers.ask();
        }
        self.record_barrier(work);
    }

    fn end_series(&mut self) {
        if !self.series.is_empty() {
            let (mut series, mut tables) = (std::mem::take(&mut self.series), std::mem::take(&mut self.open.tables));
            series.drain(&self.shared.clone(), &mut tables, self.is_parted, |dispatch| self.record_dispatch(dispatch));
            (self.series, self.open.tables) = (series, tables);
        }
    }

    fn record_dispatch(&mut self, Dispatch { after_barrier, pipeline, inputs, groups }: Dispatch<'_>) {
        if after_barrier {
            self.barriers.ask();
        }
        if !(pipeline.is_in_turn && self.barriers.after_kernels()) {
            self.record_barrier(Work::Kernel);
        }
        self.bindings.dispatch(&self.shared, self.open.commands, pipeline, inputs, groups);
        self.uses_images |= self.bindings.has_images;
    }

    /// Records the barrier that the next command has to wait behind, if any.
    fn record_barrier(&mut self, work: Work) {
        // A submission sees all that the host has seen complete.
        if self.barriers.used.is_empty() && self.timeline.seen() == self.last_serial() {
            self.barriers = Barriers::default();
        }
        barriers::record(&self.shared.raw, self.open.commands, self.barriers.before(work), work.stage());
    }
}

impl Stream for VulkanStream {
    fn timeline(&self) -> Arc<dyn Timeline> {
        self.timeline.clone()
    }

    fn begin(&mut self) -> Result<()> {
        self.prepare_slot()?;
        (self.bindings, self.uses_images, self.is_parted) = (Bindings::default(), false, true);
        self.series.clear();
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the command buffer is in its initial state.
        unsafe { self.shared.raw.begin_command_buffer(self.commands(), &info) }.during("vkBeginCommandBuffer")
    }

    fn wait_for(&mut self, timeline: &Arc<dyn Timeline>, serial: Serial) {
        match self.open.waits.iter_mut().find(|(other, _)| Arc::ptr_eq(other, timeline)) {
            Some((_, awaited)) => *awaited = serial.max(*awaited),
            None => self.open.waits.push((timeline.clone(), serial)),
        }
    }

    fn barrier(&mut self) {
        self.is_parted = true;
    }

    fn dispatch(&mut self, pipeline: &dyn Pipeline, inputs: &[u8], groups: [u32; 3]) {
        let pipeline = VulkanPipeline::of(pipeline);
        let merger = pipeline.merger.as_ref().filter(|merger| Series::suits(merger, groups));
        if !merger.is_some_and(|merger| self.series.goes_on_with(merger, groups)) {
            self.end_series();
        }
        let after_barrier = std::mem::take(&mut self.is_parted);
        match merger {
            Some(merger) => self.series.push(merger, inputs, groups, after_barrier),
            None => self.record_dispatch(Dispatch { after_barrier, pipeline: pipeline.handles, inputs, groups }),
        }
    }

    fn replay(&mut self, recording: &dyn Recording) {
        self.before(Work::Kernel);
        let recording = VulkanRecording::of(recording);
        // SAFETY: the command buffer is recording, and the core keeps the other alive.
        unsafe { self.shared.raw.cmd_execute_commands(self.commands(), &[recording.commands]) };
        // Vulkan leaves them undefined.
        self.bindings = Bindings::default();
        self.uses_images |= recording.uses_images;
    }

    fn copy(&mut self, from: &dyn Memory, to: &dyn Memory, regions: &[CopyRegion]) {
        self.before(Work::Copy);
        let regions: SmallVec<[_; 4]> = regions
            .iter()
            .map(|region| vk::BufferCopy { src_offset: region.from, dst_offset: region.to, size: region.bytes })
            .collect();
        let (from, to) = (VulkanMemory::of(from).buffer, VulkanMemory::of(to).buffer);
        // SAFETY: the command buffer is recording. The core keeps the memory alive, and the regions inside it.
        unsafe { self.shared.raw.cmd_copy_buffer(self.commands(), from, to, &regions) };
    }

    fn fill(&mut self, memory: &dyn Memory, offset: u64, bytes: u64, word: u32) {
        self.before(Work::Copy);
        // SAFETY: the command buffer is recording. The core keeps the memory alive, and the range inside it.
        unsafe {
            self.shared.raw.cmd_fill_buffer(self.commands(), VulkanMemory::of(memory).buffer, offset, bytes, word)
        };
    }

    fn copy_texels(&mut self, from: Texels<'_>, to: Texels<'_>, size: [u32; 3]) {
        self.before(Work::Copy);
        self.uses_images = true;
        image::copy_texels(&self.shared.raw, self.commands(), from, to, size);
    }

    fn timestamp(&mut self) -> Result<()> {
        self.end_series();
        let (device, slot) = (&self.shared.raw, &mut self.open);
        assert!(slot.timestamps < MAX_TIMESTAMPS, "a batch holds at most {MAX_TIMESTAMPS} timestamps");
        if slot.queries == vk::QueryPool::null() {
            let info =
                vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(MAX_TIMESTAMPS);
            // SAFETY: the description is valid.
            slot.queries = unsafe { device.create_query_pool(&info, None) }.during("vkCreateQueryPool")?;
        }
        // SAFETY: the command buffer is recording, no pending batch uses the pool, and the index is inside it.
        unsafe {
            if slot.timestamps == 0 {
                device.reset_query_pool(slot.queries, 0, MAX_TIMESTAMPS);
            }
            device.cmd_write_timestamp(slot.commands, Stages::BOTTOM_OF_PIPE, slot.queries, slot.timestamps);
        }
        slot.timestamps += 1;
        Ok(())
    }

    fn submit(&mut self) -> Result<()> {
        self.is_parted = true;
        self.end_series();
        if self.uses_images {
            let shared = self.shared.clone();
            shared.images.made().first_layout.precede(&shared.raw, self)?;
        }
        let serial = self.last_serial() + 1;
        let (device, used) = (&self.shared.raw, self.barriers.end_batch());
        if !self.shared.physical.quirks.signals_reach_host {
            barriers::record(device, self.commands(), used, Stages::HOST);
        }
        // SAFETY: the command buffer is recording.
        unsafe { device.end_command_buffer(self.commands()) }.during("vkEndCommandBuffer")?;

        let waits = self.open.waits.iter();
        let (awaited, values): (SmallVec<[_; 4]>, SmallVec<[_; 4]>) =
            waits.map(|(timeline, serial)| (VulkanTimeline::of(&**timeline).semaphore, *serial)).unzip();
        let stages = SmallVec::<[_; 4]>::from_elem(Stages::ALL_COMMANDS, awaited.len());
        let (commands, signalled, serials) = ([self.commands()], [self.timeline.semaphore], [serial]);
        let mut values =
            vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&values).signal_semaphore_values(&serials);
        let info = vk::SubmitInfo::default()
            .wait_semaphores(&awaited)
            .wait_dst_stage_mask(&stages)
            .command_buffers(&commands)
            .signal_semaphores(&signalled)
            .push_next(&mut values);
        self.timeline.started.store(serial, Ordering::Release);
        let queue = self.shared.queues[self.queue].lock();
        // SAFETY: the queue is locked, the command buffer is executable, and whatever it waits for has been submitted.
        unsafe { device.queue_submit(*queue, &[info], vk::Fence::null()) }.during("vkQueueSubmit")?;
        self.open.serial = serial;
        self.submitted.push_back(std::mem::take(&mut self.open));
        Ok(())
    }

    fn take_timestamps(&mut self, serial: Serial, times: &mut Vec<u64>) -> Result<()> {
        let Some(slot) = self.submitted.iter_mut().rfind(|slot| slot.serial == serial) else { return Ok(()) };
        let first = times.len();
        times.resize(first + std::mem::take(&mut slot.timestamps) as usize, 0);
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: a submitted batch has written each of these queries.
        unsafe { self.shared.raw.get_query_pool_results(slot.queries, 0, &mut times[first..], flags) }
            .during("vkGetQueryPoolResults")?;
        self.shared.clock.convert(&mut times[first..]);
        Ok(())
    }
}

impl Drop for VulkanStream {
    fn drop(&mut self) {
        // This fails only on a lost device, where nothing is in use any more.
        let _ = self.timeline.wait(self.last_serial(), Duration::MAX);
        for slot in self.submitted.iter().chain([&self.open]) {
            // SAFETY: no batch is pending, and a null handle is ignored.
            unsafe {
                self.shared.raw.destroy_command_pool(slot.pool, None);
                self.shared.raw.destroy_query_pool(slot.queries, None);
            }
        }
    }
}
