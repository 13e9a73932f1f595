//! A run of launches that the backend has recorded, barriers included, so that enqueuing it is one command.

use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;
use trefoil_pipe::{Pipeline, RecordedDispatch, Recording, Stream};
use trefoil_protocol::Access;

use super::hazards::Hazards;
use super::{Command, DeviceWork, Launch};
use crate::Result;
use crate::engine::Engine;
use crate::memory::Use;

/// Enqueuing a longer launch costs nothing beside running it, and it may have to start a batch of its own.
const LONGEST_LAUNCH: Duration = Duration::from_millis(1);

pub(super) struct Replay {
    recording: Box<dyn Recording>,
    _pipelines: Vec<Arc<dyn Pipeline>>,
    /// Each resource once.
    uses: Vec<Use>,
    other_access: Access,
    expected: Duration,
}

impl Replay {
    /// Whether a launch is short, and needs nothing of the host or of its batch.
    pub(super) fn can_hold(engine: &Engine, launch: &Launch) -> bool {
        let inline_bytes = engine.caps().inline_input_bytes as usize;
        let is_plain = matches!(&launch.dispatches[..],
            [only] if only.expected <= LONGEST_LAUNCH && only.inputs.len() <= inline_bytes);
        is_plain && launch.after.is_none() && launch.timer.is_none()
    }

    pub(super) fn record(engine: &Engine, launches: &[Launch]) -> Result<Arc<Self>> {
        let (mut hazards, mut dispatches) = (Hazards::default(), Vec::new());
        let mut uses = FxHashMap::<*const (), Use>::default();
        for launch in launches {
            let accesses: Vec<_> = launch.uses.iter().map(|it| (it.resource.span(), it.access)).collect();
            let after_barrier = hazards.conflict(&accesses, launch.other_access);
            if after_barrier {
                hazards.clear();
            }
            hazards.add(&accesses, launch.other_access);
            for used in &launch.uses {
                uses.entry(Arc::as_ptr(&used.resource).cast()).or_insert_with(|| used.clone()).access |= used.access;
            }
            let only = &launch.dispatches[0];
            let (pipeline, inputs) = (&*only.pipeline, &only.inputs[..]);
            dispatches.push(RecordedDispatch { after_barrier, pipeline, inputs, groups: only.groups });
        }
        Ok(Arc::new(Self {
            recording: engine.device().create_recording(&dispatches)?,
            _pipelines: launches.iter().map(|launch| launch.dispatches[0].pipeline.clone()).collect(),
            uses: uses.into_values().collect(),
            other_access: launches.iter().map(|launch| launch.other_access).collect(),
            expected: launches.iter().map(|launch| launch.dispatches[0].expected).sum(),
        }))
    }

    pub(super) fn command(self: &Arc<Self>) -> Command {
        Command::Device { uses: self.uses.clone(), work: Box::new(self.clone()) }
    }
}

impl DeviceWork for Arc<Replay> {
    fn record(&self, stream: &mut dyn Stream) {
        stream.replay(&*self.recording);
    }

    fn other_access(&self) -> Access {
        self.other_access
    }

    fn expected(&self) -> Duration {
        self.expected
    }
}
