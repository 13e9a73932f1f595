//! Events.

use std::ffi::c_void;

use trefoil_tests::*;

use crate::scene::Scene;

extern "C" fn ignore(_: cl_event, _: cl_int, _: *mut c_void) {}

fn profiling(s: &Scene) -> Cl {
    s.cl.with_queue(CL_QUEUE_PROFILING_ENABLE)
}

rules! { s;
    user_event_needs_a_context: create!(clCreateUserEvent(s.queue())) => CL_INVALID_CONTEXT;
    only_user_events_take_a_status: call!(clSetUserEventStatus(s.cl.marker(&[]).raw(), 0)) => CL_INVALID_EVENT;
    status_must_be_final: call!(clSetUserEventStatus(s.cl.user_event().raw(), CL_RUNNING)) => CL_INVALID_VALUE;
    status_is_set_once: call!(clSetUserEventStatus(s.failed_event().raw(), CL_COMPLETE)) => CL_INVALID_OPERATION;
    wait_needs_events: call!(clWaitForEvents(0, &s.cl.marker(&[]).raw())) => CL_INVALID_VALUE;
    wait_needs_valid_events: call!(clWaitForEvents(2, [s.cl.marker(&[]).raw(), s.mem()].as_ptr())) => CL_INVALID_EVENT;
    wait_needs_one_context: call!(clWaitForEvents(2, [s.cl.marker(&[]).raw(), s.other().cl.marker(&[]).raw()].as_ptr()))
        => CL_INVALID_CONTEXT;
    wait_reports_a_failure: s.failed_event().try_wait() => CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    callback_must_be_given:
        call!(clSetEventCallback(s.cl.marker(&[]).raw(), CL_COMPLETE, None, null_mut())) => CL_INVALID_VALUE;
    callback_cannot_wait_for_queued:
        call!(clSetEventCallback(s.cl.marker(&[]).raw(), CL_QUEUED, Some(ignore), null_mut())) => CL_INVALID_VALUE;
    callback_needs_an_event:
        call!(clSetEventCallback(s.queue(), CL_COMPLETE, Some(ignore), null_mut())) => CL_INVALID_EVENT;
    retaining_needs_an_event: call!(clRetainEvent(s.queue())) => CL_INVALID_EVENT;
    releasing_needs_an_event: call!(clReleaseEvent(s.queue())) => CL_INVALID_EVENT;
    query_must_be_known: s.cl.marker(&[]).info(CL_QUEUE_DEVICE) => CL_INVALID_VALUE;
    times_need_a_profiling_queue: s.cl.marker(&[]).profile(CL_PROFILING_COMMAND_END) => CL_PROFILING_INFO_NOT_AVAILABLE;
    user_events_have_no_times: s.cl.user_event().profile(CL_PROFILING_COMMAND_END) => CL_PROFILING_INFO_NOT_AVAILABLE;
    failed_commands_have_no_times: profiling(s).marker(&[&s.failed_event()]).profile(CL_PROFILING_COMMAND_END)
        => CL_PROFILING_INFO_NOT_AVAILABLE;
    time_must_be_known: profiling(s).marker(&[]).profile(CL_EVENT_CONTEXT) => CL_INVALID_VALUE;
}

#[test]
fn an_event_tells_where_it_came_from() {
    let scene = Scene::default();
    let (queue, mem, host) = (scene.queue(), scene.mem(), scene.host());
    for (event, kind) in [
        (Ok(scene.cl.user_event()), CL_COMMAND_USER),
        (enqueue!(clEnqueueMarkerWithWaitList(queue)), CL_COMMAND_MARKER),
        (enqueue!(clEnqueueBarrierWithWaitList(queue)), CL_COMMAND_BARRIER),
        (enqueue!(clEnqueueReadBuffer(queue, mem, CL_TRUE, 0, 4, host)), CL_COMMAND_READ_BUFFER),
        (enqueue!(clEnqueueWriteBuffer(queue, mem, CL_TRUE, 0, 4, host)), CL_COMMAND_WRITE_BUFFER),
        (enqueue!(clEnqueueCopyBuffer(queue, mem, mem, 0, 4, 4)), CL_COMMAND_COPY_BUFFER),
        (enqueue!(clEnqueueFillBuffer(queue, mem, host, 4, 0, 4)), CL_COMMAND_FILL_BUFFER),
        (enqueue!(clEnqueueMigrateMemObjects(queue, 1, &mem, 0)), CL_COMMAND_MIGRATE_MEM_OBJECTS),
    ] {
        let event = event.unwrap();
        assert_eq!(event.info(CL_EVENT_COMMAND_TYPE).value::<u32>(), kind);
        assert_eq!(event.info(CL_EVENT_CONTEXT).handle(), scene.context());
        assert_eq!(
            event.info(CL_EVENT_COMMAND_QUEUE).handle(),
            if kind == CL_COMMAND_USER { null_mut() } else { queue }
        );
    }
    scene.cl.finish();
}
