//! Events, and the last three parameters of every enqueue.

use smallvec::SmallVec;
use trefoil_core::queue::{Command, Enqueue, Event as CoreEvent, Status};

use crate::prelude::*;

pub struct Event {
    core: Arc<CoreEvent>,
    origin: Origin,
}

enum Origin {
    User(Ref<Context>),
    Command(Ref<Queue>, cl_command_type),
}

impl Event {
    fn owner(&self) -> &Object<Context> {
        match &self.origin {
            Origin::User(context) => context,
            Origin::Command(queue, _) => &queue.context,
        }
    }
}

impl Kind for Event {
    const NAME: &str = "cl_event";
    const INVALID: Code = Code::InvalidEvent;

    fn context(&self) -> Option<&Arc<trefoil_core::Context>> {
        Some(&self.owner().core)
    }
}

/// A command's wait list, and where to put its own event.
pub struct Events {
    waits: List<Event>,
    event: Out<cl_event>,
}

impl FromC for Events {
    type C = (cl_uint, *const cl_event, *mut cl_event);

    #[inline]
    unsafe fn from_c((count, list, event): Self::C) -> Result<Self> {
        // SAFETY: the caller's promise.
        Ok(Self::new(unsafe { List::from_c((count, list)) }?, event.into()))
    }
}

impl Events {
    pub fn new(waits: List<Event>, event: Out<cl_event>) -> Self {
        Self { waits, event }
    }

    #[inline]
    pub fn enqueue(self, queue: &Object<Queue>, kind: cl_command_type, blocking: bool, command: Command) -> Result<()> {
        let bytes = queue.track.and_then(|_| bytes_moved(&command));
        let label = || bytes.map_or_else(call_label, |bytes| format!("{}, {bytes} bytes", call_label()));
        self.enqueue_as(queue, kind, blocking, label, |how| queue.core.enqueue(command, how))
    }

    /// Checks the wait list before `enqueue` runs, so that may have side effects.
    #[inline]
    pub fn enqueue_with(
        self,
        queue: &Object<Queue>,
        kind: cl_command_type,
        blocking: bool,
        enqueue: impl FnOnce(Enqueue<'_>) -> Result<Option<Arc<CoreEvent>>>,
    ) -> Result<()> {
        self.enqueue_as(queue, kind, blocking, call_label, enqueue)
    }

    /// `label` names the command in a trace.
    #[inline]
    pub fn enqueue_as(
        self,
        queue: &Object<Queue>,
        kind: cl_command_type,
        blocking: bool,
        label: impl FnOnce() -> String,
        enqueue: impl FnOnce(Enqueue<'_>) -> Result<Option<Arc<CoreEvent>>>,
    ) -> Result<()> {
        queue.validate_on_host()?;
        let in_wait_list = |error: trefoil_core::Error| error.with_code(Code::InvalidEventWaitList);
        let mut waits = SmallVec::<[_; 8]>::new();
        for event in self.waits.optional().map_err(in_wait_list)? {
            let event = event.map_err(in_wait_list)?;
            queue.context.validate_owns(event)?;
            waits.push(event.core.clone());
        }
        let traced = queue.track.map(|track| (track, label()));
        let want_event = !self.event.is_null() || traced.is_some();
        let Some(core) = enqueue(Enqueue { waits: &waits, blocking, want_event })? else { return Ok(()) };
        if let Some((track, label)) = traced {
            track.add_command(label, core.clone());
        }
        if !self.event.is_null() {
            self.event.set(Object::new(Event { core, origin: Origin::Command(queue.share(), kind) }).handle());
        }
        Ok(())
    }
}

#[cold]
fn call_label() -> String {
    traced_call().trim_start_matches("clEnqueue").to_owned()
}

#[cold]
fn bytes_moved(command: &Command) -> Option<u64> {
    match command {
        Command::Read(transfer) | Command::Write(transfer) => Some(transfer.bytes()),
        Command::Copy { rect, .. } => Some(rect.bytes()),
        Command::Fill { range, .. } => Some(range.end - range.start),
        _ => None,
    }
}

#[apply(entry_point)]
fn clCreateUserEvent(context: &Object<Context>) -> Result<Ref<Event>> {
    Ok(Object::new(Event { core: CoreEvent::user(context.core.clone()), origin: Origin::User(context.share()) }))
}

#[apply(entry_point)]
fn clSetUserEventStatus(event: &Object<Event>, status: cl_int) -> Result<()> {
    ensure!(matches!(event.origin, Origin::User(_)), InvalidEvent, "{:p} is not a user event", event.handle());
    ensure!(status <= CL_COMPLETE, InvalidValue, "status {status} is neither CL_COMPLETE nor negative");
    // The event's callbacks, and threads that it wakes, may release it before this returns.
    let core = event.core.clone();
    ensure!(core.set_user_status(status), InvalidOperation, "the status is already {}", core.status().code());
    Ok(())
}

#[apply(entry_point)]
fn clRetainEvent(event: &Object<Event>) -> Result<()> {
    event.retain()
}

#[apply(entry_point)]
fn clReleaseEvent(event: Releasing<Event>) -> Result<()> {
    event.release()
}

#[apply(entry_point)]
fn clWaitForEvents(events: List<Event>) -> Result<()> {
    let events = events.required()?;
    events.iter().try_for_each(|event| events[0].owner().validate_owns(event))?;
    CoreEvent::wait_all(&events.into_iter().map(|event| event.core.clone()).collect::<SmallVec<[_; 8]>>())
}

#[apply(entry_point)]
fn clSetEventCallback(
    event: &Object<Event>,
    status: cl_int,
    notify: Option<unsafe extern "C" fn(cl_event, cl_int, *mut c_void)>,
    user_data: UserData,
) -> Result<()> {
    let notify = notify.ok_or_else(|| error!(InvalidValue, "pfn_notify is NULL"))?;
    let status = match status {
        CL_SUBMITTED => Status::Submitted,
        CL_RUNNING => Status::Running,
        CL_COMPLETE => Status::Complete,
        _ => fail!(InvalidValue, "status {status} is not CL_SUBMITTED, CL_RUNNING or CL_COMPLETE"),
    };
    // The handle stays valid until the callback has run, even if the application releases it.
    let (core, event) = (event.core.clone(), event.share());
    // SAFETY: the application gave this callback for these arguments.
    core.on_status(
        status,
        Box::new(move |reached| unsafe { notify(event.handle(), reached.code(), user_data.pointer()) }),
    );
    Ok(())
}

#[apply(entry_point)]
fn clGetEventInfo(event: &Object<Event>, name: cl_event_info, reply: Reply) -> Result<()> {
    let (queue, kind) = match &event.origin {
        Origin::User(_) => (std::ptr::null_mut(), CL_COMMAND_USER),
        Origin::Command(queue, kind) => (queue.handle(), *kind),
    };
    match name {
        CL_EVENT_COMMAND_QUEUE => reply.value(queue),
        CL_EVENT_CONTEXT => reply.value(event.owner().handle()),
        CL_EVENT_COMMAND_TYPE => reply.value(kind),
        CL_EVENT_COMMAND_EXECUTION_STATUS => reply.value::<cl_int>(event.core.status().code()),
        CL_EVENT_REFERENCE_COUNT => reply.value(event.references()),
        _ => reply.unknown(name),
    }
}

#[apply(entry_point)]
fn clGetEventProfilingInfo(event: &Object<Event>, name: cl_profiling_info, reply: Reply) -> Result<()> {
    let profile = || {
        let Origin::Command(queue, _) = &event.origin else {
            fail!(ProfilingInfoNotAvailable, "a user event has no times")
        };
        let is_profiled = queue.flags & CL_QUEUE_PROFILING_ENABLE != 0;
        ensure!(is_profiled, ProfilingInfoNotAvailable, "the queue was made without CL_QUEUE_PROFILING_ENABLE");
        event.core.profile().ok_or_else(|| {
            error!(ProfilingInfoNotAvailable, "the status is {}, not CL_COMPLETE", event.core.status().code())
        })
    };
    match name {
        CL_PROFILING_COMMAND_QUEUED => reply.value::<cl_ulong>(profile()?.queued),
        CL_PROFILING_COMMAND_SUBMIT => reply.value::<cl_ulong>(profile()?.submitted),
        CL_PROFILING_COMMAND_START => reply.value::<cl_ulong>(profile()?.started),
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => reply.value::<cl_ulong>(profile()?.ended),
        _ => reply.unknown(name),
    }
}
