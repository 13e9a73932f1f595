//! The kernel's objects for ordering work: a context numbers submissions, and a syncobj lets others wait for them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use smallvec::SmallVec;
use trefoil_pipe::{Result, Serial};

use crate::abi;
use crate::device::Shared;
use crate::node::{address, answer};

/// A submission makes all memory resident, which fails for a while if other processes have filled the device.
const MEMORY_PATIENCE: Duration = Duration::from_secs(1);
const MEMORY_PAUSE: Duration = Duration::from_millis(1);

pub(crate) struct Context {
    shared: Arc<Shared>,
    id: u32,
}

pub(crate) struct Submission<'a> {
    pub(crate) buffers: &'a [abi::IndirectBuffer],
    pub(crate) waits: &'a [abi::Point],
    pub(crate) signal: abi::Point,
    pub(crate) fence: abi::UserFence,
}

fn chunk<T: ?Sized>(chunk_id: u32, data: &T) -> abi::Chunk {
    abi::Chunk { chunk_id, length_dw: size_of_val(data) as u32 / 4, chunk_data: address(data) }
}

impl Context {
    pub(crate) fn new(shared: &Arc<Shared>) -> Result<Self> {
        let made: abi::NewContext = answer(Self::ask(shared, abi::AMDGPU_CTX_OP_ALLOC_CTX, 0)?);
        Ok(Self { shared: shared.clone(), id: made.ctx_id })
    }

    fn ask(shared: &Shared, op: u32, ctx_id: u32) -> Result<abi::OnContext> {
        // SAFETY: the request holds no pointer.
        Ok(unsafe { shared.node.ioctl(abi::OnContext { op, ctx_id, ..Default::default() }) }?)
    }

    pub(crate) fn has_lost_memory(&self) -> Result<bool> {
        let state: abi::ContextState = answer(Self::ask(&self.shared, abi::AMDGPU_CTX_OP_QUERY_STATE2, self.id)?);
        Ok(state.flags & abi::AMDGPU_CTX_QUERY2_FLAGS_VRAMLOST != 0)
    }

    /// The kernel numbers a context's submissions from 1, as a stream does its batches.
    pub(crate) fn submit(&self, Submission { buffers, waits, signal, fence }: &Submission<'_>) -> Result<()> {
        let mut chunks: SmallVec<[_; 4]> = buffers.iter().map(|it| chunk(abi::AMDGPU_CHUNK_ID_IB, it)).collect();
        chunks.push(chunk(abi::AMDGPU_CHUNK_ID_FENCE, fence));
        chunks.push(chunk(abi::AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_SIGNAL, signal));
        chunks.extend((!waits.is_empty()).then(|| chunk(abi::AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_WAIT, *waits)));
        let pointers: SmallVec<[_; 4]> = chunks.iter().map(|chunk| address(chunk)).collect();
        let (num_chunks, chunks) = (pointers.len() as u32, address(&pointers[..]));
        let request = abi::Submit { ctx_id: self.id, num_chunks, chunks, ..Default::default() };
        let mut first_try = None;
        loop {
            // SAFETY: the kernel only reads the chunks, which outlive the call.
            let Err(failure) = (unsafe { self.shared.node.ioctl(request) }) else { return Ok(()) };
            if failure.errno != libc::ENOMEM || first_try.get_or_insert_with(Instant::now).elapsed() > MEMORY_PATIENCE {
                return Err(self.shared.note(failure));
            }
            std::thread::sleep(MEMORY_PAUSE);
        }
    }

    /// Whether a submission has ended. It is an error if the kernel has cancelled it or has killed its waves.
    pub(crate) fn has_run(&self, serial: Serial) -> Result<bool> {
        let (ip_type, ctx_id) = (abi::AMDGPU_HW_IP_COMPUTE, self.id);
        let request = abi::Check { handle: serial, ip_type, ctx_id, ..Default::default() };
        // SAFETY: the request holds no pointer.
        let checked = unsafe { self.shared.node.ioctl(request) }.map_err(|failure| self.shared.note(failure))?;
        Ok(answer::<abi::Checked>(checked).status == 0)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        drop(Self::ask(&self.shared, abi::AMDGPU_CTX_OP_FREE_CTX, self.id));
    }
}

/// One with a timeline, whose points are serials.
pub(crate) struct Syncobj {
    shared: Arc<Shared>,
    handle: u32,
}

impl Syncobj {
    pub(crate) fn new(shared: &Arc<Shared>) -> Result<Self> {
        // SAFETY: the request holds no pointer.
        let made = unsafe { shared.node.ioctl(abi::CreateSyncobj::default()) }?;
        Ok(Self { shared: shared.clone(), handle: made.handle })
    }

    pub(crate) fn point(&self, point: Serial) -> abi::Point {
        abi::Point { handle: self.handle, flags: 0, point }
    }

    /// Sleeps until a submitted point is signalled, with or without an error, or until a time on the host's clock.
    pub(crate) fn wait(&self, point: Serial, deadline_ns: i64) -> Result<bool> {
        let (handles, points) = (address(&self.handle), address(&point));
        let request =
            abi::WaitForPoints { handles, points, timeout_nsec: deadline_ns, count_handles: 1, ..Default::default() };
        // SAFETY: the kernel only reads the one handle and the one point.
        match unsafe { self.shared.node.ioctl(request) } {
            Ok(_) => Ok(true),
            Err(failure) if failure.errno == libc::ETIME => Ok(false),
            Err(failure) => Err(self.shared.note(failure)),
        }
    }
}

impl Drop for Syncobj {
    fn drop(&mut self) {
        // SAFETY: the request holds no pointer.
        let _ = unsafe { self.shared.node.ioctl(abi::DestroySyncobj { handle: self.handle, _pad: 0 }) };
    }
}
