//! What can be enqueued. A command owns its arguments, so nothing that the application does later changes it.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use smallvec::SmallVec;
use trefoil_pipe::{Pipeline, Stream};
use trefoil_protocol::Access;

use super::Transfer;
use crate::Result;
use crate::engine::Engine;
use crate::memory::{Block, Buffer, Rect, Resource, Use};

pub type Pattern = SmallVec<[u8; 16]>;

#[derive(Default)]
#[expect(clippy::large_enum_variant, reason = "a launch must not allocate")]
pub enum Command {
    /// Does nothing.
    #[default]
    Marker,
    /// A marker that, without a wait list, follows all earlier commands even in an out-of-order queue.
    Join,
    /// A join that all later commands follow.
    Barrier,
    Read(Transfer),
    Write(Transfer),
    Copy {
        from: Arc<Buffer>,
        to: Arc<Buffer>,
        rect: Rect,
    },
    /// The range holds a whole number of patterns.
    Fill {
        buffer: Arc<Buffer>,
        range: Range<u64>,
        pattern: Pattern,
    },
    Migrate {
        uses: Vec<Use>,
        keep_contents: bool,
    },
    Launch(Launch),
    /// Any other work for the device.
    Device {
        uses: Vec<Use>,
        work: Box<dyn DeviceWork>,
    },
    /// Runs on the host, once all earlier commands have completed.
    Host(Box<dyn FnOnce() -> Result<()> + Send>),
    /// Becomes another command on the queue's thread, which waits for that.
    Late(Box<dyn FnOnce() -> Result<Command> + Send>),
    /// Several commands in order, under one event.
    Sequence(Vec<Command>),
}

/// It is recorded once, after any barrier that its uses need, and dropped when its batch has completed.
pub trait DeviceWork: Send {
    fn record(&self, stream: &mut dyn Stream);

    /// As [`Launch::other_access`].
    fn other_access(&self) -> Access {
        Access::empty()
    }

    fn expected(&self) -> Duration {
        Duration::ZERO
    }
}

#[derive(Default)]
pub struct Launch {
    /// They are independent of each other, and a batch may end between them.
    pub dispatches: SmallVec<[Dispatch; 1]>,
    pub uses: SmallVec<[Use; 6]>,
    /// What the kernel may do to memory that is not in `uses`.
    pub other_access: Access,
    /// Runs on the host after the kernel, in the queue's order, before the event completes.
    pub after: Option<Box<dyn FnOnce() + Send>>,
    /// Is told how long the device took. Measuring that keeps the launch from overlapping its neighbours.
    pub timer: Option<Box<dyn FnOnce(Duration) + Send>>,
}

pub struct Dispatch {
    pub pipeline: Arc<dyn Pipeline>,
    pub groups: [u32; 3],
    /// The launch block.
    pub inputs: SmallVec<[u8; 128]>,
    /// Zero if it is not known.
    pub expected: Duration,
}

impl Command {
    /// A marker that keeps a map's memory alive.
    pub(crate) fn keeping(mapped: Arc<dyn Resource>, pinned: Option<Arc<Block>>) -> Self {
        let mut uses = vec![Use::new(mapped, Access::empty())];
        uses.extend(pinned.map(|block| Use::new(block, Access::empty())));
        Self::Migrate { uses, keep_contents: true }
    }

    /// Brings all that the command uses to its device.
    pub(super) fn migrate(&self, engine: &Arc<Engine>) -> Result<()> {
        let all = |uses: &[Use], keep_contents| {
            let mut accessed = uses.iter().filter(|it| !it.access.is_empty());
            accessed.try_for_each(|it| it.resource.migrate(engine, it.access, keep_contents))
        };
        match self {
            Self::Marker | Self::Join | Self::Barrier | Self::Host(_) | Self::Late(_) | Self::Sequence(_) => Ok(()),
            Self::Read(transfer) => transfer.migrate(engine, Access::READ),
            Self::Write(transfer) => transfer.migrate(engine, Access::WRITE),
            Self::Copy { from, to, rect } => {
                let has_gaps = rect.target().end - rect.to.offset > rect.bytes();
                from.migrate_range(engine, rect.source(), Access::READ, true)?;
                to.migrate_range(engine, rect.target(), Access::WRITE, has_gaps)
            }
            Self::Fill { buffer, range, .. } => buffer.migrate_range(engine, range.clone(), Access::WRITE, false),
            Self::Migrate { uses, keep_contents } => all(uses, *keep_contents),
            Self::Launch(launch) => all(&launch.uses, true),
            Self::Device { uses, .. } => all(uses, true),
        }
    }
}
