//! Turns the core's barriers into Vulkan's. Each names only the stages that it parts, since a GPU may run copies on
//! another engine, and waiting for that engine between two kernels costs time even when it is idle.

use ash::vk;

pub(crate) type Stages = vk::PipelineStageFlags;
type Accesses = vk::AccessFlags;

pub(crate) const WORK: Stages = Stages::from_raw(Stages::COMPUTE_SHADER.as_raw() | Stages::TRANSFER.as_raw());
pub(crate) const WRITES: Accesses =
    Accesses::from_raw(Accesses::SHADER_WRITE.as_raw() | Accesses::TRANSFER_WRITE.as_raw());
pub(crate) const READS: Accesses =
    Accesses::from_raw(Accesses::SHADER_READ.as_raw() | Accesses::TRANSFER_READ.as_raw());

const ACCESSES: [(Stages, Accesses, Accesses); 3] = [
    (Stages::COMPUTE_SHADER, Accesses::SHADER_READ, Accesses::SHADER_WRITE),
    (Stages::TRANSFER, Accesses::TRANSFER_READ, Accesses::TRANSFER_WRITE),
    (Stages::HOST, Accesses::HOST_READ, Accesses::empty()),
];

#[derive(Clone, Copy)]
pub(crate) enum Work {
    Kernel,
    Copy,
}

impl Work {
    pub(crate) fn stage(self) -> Stages {
        match self {
            Self::Kernel => Stages::COMPUTE_SHADER,
            Self::Copy => Stages::TRANSFER,
        }
    }
}

/// The state of one stream. A barrier is put off until the next command shows which stage has to wait.
#[derive(Default)]
pub(crate) struct Barriers {
    /// The stages of the open batch's commands, and of those since the last barrier.
    pub(crate) used: Stages,
    recent: Stages,
    /// For each kind of [`Work`], the stages that its next command has to wait for.
    owed: [Stages; 2],
}

impl Barriers {
    pub(crate) fn ask(&mut self) {
        let recent = std::mem::take(&mut self.recent);
        self.owed = self.owed.map(|owed| owed | recent);
    }

    /// Parts the batch from the next, and returns the stages that it used.
    pub(crate) fn end_batch(&mut self) -> Stages {
        self.ask();
        std::mem::take(&mut self.used)
    }

    /// Notes a kernel that is sure to start after earlier kernels, and returns whether that is all it has to wait for.
    pub(crate) fn after_kernels(&mut self) -> bool {
        let is_enough = Stages::COMPUTE_SHADER.contains(self.owed[Work::Kernel as usize]);
        if is_enough {
            self.note(Work::Kernel);
        }
        is_enough
    }

    fn note(&mut self, work: Work) {
        self.used |= work.stage();
        self.recent |= work.stage();
    }

    /// Notes a command, and returns the stages that it has to wait for.
    pub(crate) fn before(&mut self, work: Work) -> Stages {
        self.note(work);
        std::mem::take(&mut self.owed[work as usize])
    }
}

/// Makes later commands in the stages `to` wait for earlier ones in `from`, and see their writes.
pub(crate) fn record(device: &ash::Device, commands: vk::CommandBuffer, from: Stages, to: Stages) {
    if from.is_empty() {
        return;
    }
    let mut barrier = vk::MemoryBarrier::default();
    for (stage, read, write) in ACCESSES {
        if from.contains(stage) {
            barrier.src_access_mask |= write;
        }
        if to.contains(stage) {
            barrier.dst_access_mask |= read | write;
        }
    }
    // SAFETY: the command buffer is recording, and a compute queue has these stages.
    unsafe { device.cmd_pipeline_barrier(commands, from, to, vk::DependencyFlags::empty(), &[barrier], &[], &[]) };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_waits_for_every_stage_before_any_earlier_barrier() {
        let mut barriers = Barriers::default();
        assert_eq!(barriers.before(Work::Copy), Stages::empty());
        barriers.ask();
        assert_eq!(barriers.before(Work::Kernel), Stages::TRANSFER);
        assert_eq!(barriers.before(Work::Kernel), Stages::empty());
        barriers.ask();
        assert_eq!(barriers.before(Work::Kernel), Stages::COMPUTE_SHADER);
        assert_eq!(barriers.before(Work::Copy), WORK);
    }
}
