//! Events.

use crate::*;

#[derive(Debug)]
pub struct Event(Owned);

impl Cl {
    #[track_caller]
    pub fn user_event(&self) -> Event {
        Event::adopt(create!(clCreateUserEvent(self.context())).expect("clCreateUserEvent"))
    }

    #[track_caller]
    pub fn marker(&self, waits: &[&Event]) -> Event {
        enqueue!(clEnqueueMarkerWithWaitList(self.queue()), waits).expect("clEnqueueMarkerWithWaitList")
    }
}

impl Event {
    /// Takes over a reference.
    pub fn adopt(handle: cl_event) -> Self {
        Self(Owned::new(handle, function!(clReleaseEvent)))
    }

    /// Gives an enqueue function its last three arguments. See [`enqueue!`].
    pub fn enqueued(
        waits: &[&Event],
        enqueue: impl FnOnce(cl_uint, *const cl_event, *mut cl_event) -> cl_int,
    ) -> ClResult<Self> {
        let waits: Vec<_> = waits.iter().map(|event| event.raw()).collect();
        let list = if waits.is_empty() { null() } else { waits.as_ptr() };
        let mut event = null_mut();
        check(enqueue(waits.len() as u32, list, &mut event)).map(|()| Self::adopt(event))
    }

    pub fn raw(&self) -> cl_event {
        self.0.raw()
    }

    pub fn info(&self, name: cl_event_info) -> Info {
        info!(clGetEventInfo(self.raw(), name))
    }

    pub fn profile(&self, name: cl_profiling_info) -> Info {
        info!(clGetEventProfilingInfo(self.raw(), name))
    }

    pub fn status(&self) -> cl_int {
        self.info(CL_EVENT_COMMAND_EXECUTION_STATUS).value()
    }

    /// Completes or fails a user event.
    #[track_caller]
    pub fn set_status(&self, status: cl_int) {
        check(call!(clSetUserEventStatus(self.raw(), status))).expect("clSetUserEventStatus");
    }

    pub fn try_wait(&self) -> ClResult<()> {
        check(call!(clWaitForEvents(1, &self.raw())))
    }

    #[track_caller]
    pub fn wait(&self) {
        self.try_wait().expect("clWaitForEvents");
    }
}
