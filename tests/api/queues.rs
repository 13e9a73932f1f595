//! Command queues, markers and barriers.

use trefoil_tests::*;

use crate::scene::Scene;

const PROPERTIES: u64 = CL_QUEUE_PROPERTIES as u64;
const SIZE: u64 = CL_QUEUE_SIZE as u64;

fn with_properties(s: &Scene, properties: &[cl_queue_properties]) -> ClResult<Owned> {
    let queue = create!(clCreateCommandQueueWithProperties(s.context(), s.device(), properties.as_ptr()))?;
    Ok(Owned::new(queue, function!(clReleaseCommandQueue)))
}

rules! { s;
    context_must_be_valid: create!(clCreateCommandQueue(s.queue(), s.device(), 0)) => CL_INVALID_CONTEXT;
    device_must_be_valid: create!(clCreateCommandQueue(s.context(), null_mut(), 0)) => CL_INVALID_DEVICE;
    flags_must_be_known: create!(clCreateCommandQueue(s.context(), s.device(), 1 << 20)) => CL_INVALID_VALUE;
    property_must_be_known: with_properties(s, &[0x7777, 0, 0]) => CL_INVALID_VALUE;
    property_must_not_repeat: with_properties(s, &[PROPERTIES, 0, PROPERTIES, 0, 0]) => CL_INVALID_VALUE;
    size_is_for_device_queues: with_properties(s, &[SIZE, 4096, 0]) => CL_INVALID_VALUE;
    default_is_for_device_queues: with_properties(s, &[PROPERTIES, CL_QUEUE_ON_DEVICE_DEFAULT, 0]) => CL_INVALID_VALUE;
    device_queues_are_out_of_order: with_properties(s, &[PROPERTIES, CL_QUEUE_ON_DEVICE, 0]) => CL_INVALID_VALUE;
    retaining_needs_a_queue: call!(clRetainCommandQueue(s.context())) => CL_INVALID_COMMAND_QUEUE;
    releasing_needs_a_queue: call!(clReleaseCommandQueue(s.context())) => CL_INVALID_COMMAND_QUEUE;
    flushing_needs_a_queue: call!(clFlush(s.context())) => CL_INVALID_COMMAND_QUEUE;
    finishing_needs_a_queue: call!(clFinish(s.context())) => CL_INVALID_COMMAND_QUEUE;
    query_must_be_known: info!(clGetCommandQueueInfo(s.queue(), CL_CONTEXT_DEVICES)) => CL_INVALID_VALUE;
    a_host_queue_has_no_size: info!(clGetCommandQueueInfo(s.queue(), CL_QUEUE_SIZE)) => CL_INVALID_COMMAND_QUEUE;
    properties_cannot_change: call!(clSetCommandQueueProperty(
        s.queue(), CL_QUEUE_PROFILING_ENABLE, CL_TRUE, null_mut())) => CL_INVALID_OPERATION;
    marker_needs_a_queue: enqueue!(clEnqueueMarkerWithWaitList(s.context())) => CL_INVALID_COMMAND_QUEUE;
    barrier_needs_a_queue: enqueue!(clEnqueueBarrierWithWaitList(s.context())) => CL_INVALID_COMMAND_QUEUE;
    old_marker_needs_an_output: call!(clEnqueueMarker(s.queue(), null_mut())) => CL_INVALID_VALUE;
    old_wait_needs_events: call!(clEnqueueWaitForEvents(s.queue(), 0, null())) => CL_INVALID_VALUE;
    old_wait_needs_valid_events: call!(clEnqueueWaitForEvents(s.queue(), 1, &s.mem())) => CL_INVALID_EVENT;
    old_wait_needs_one_context:
        call!(clEnqueueWaitForEvents(s.queue(), 1, &s.other().cl.marker(&[]).raw())) => CL_INVALID_CONTEXT;
    wait_list_needs_an_array:
        call!(clEnqueueMarkerWithWaitList(s.queue(), 1, null(), null_mut())) => CL_INVALID_EVENT_WAIT_LIST;
    wait_list_needs_a_count: call!(clEnqueueMarkerWithWaitList(s.queue(), 0, &s.cl.marker(&[]).raw(), null_mut()))
        => CL_INVALID_EVENT_WAIT_LIST;
    wait_list_needs_events:
        call!(clEnqueueMarkerWithWaitList(s.queue(), 1, &s.mem(), null_mut())) => CL_INVALID_EVENT_WAIT_LIST;
    wait_list_needs_one_context:
        enqueue!(clEnqueueBarrierWithWaitList(s.queue()), &[&s.other().cl.marker(&[])]) => CL_INVALID_CONTEXT;
    native_kernels_are_refused: enqueue!(clEnqueueNativeKernel(s.queue(), Some(nothing), null_mut(), 0, 0, null(),
        null_mut())) => CL_INVALID_OPERATION;
}

extern "C" fn nothing(_: *mut std::ffi::c_void) {}

#[test]
fn a_queue_tells_how_it_was_made() {
    let scene = Scene::default();
    let properties = [PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0];
    let queue = with_properties(&scene, &properties).unwrap();
    let ask = |name| info!(clGetCommandQueueInfo(queue.raw(), name));
    assert_eq!(ask(CL_QUEUE_CONTEXT).handle(), scene.context());
    assert_eq!(ask(CL_QUEUE_DEVICE).handle(), devices()[0]);
    assert_eq!(ask(CL_QUEUE_PROPERTIES).value::<u64>(), CL_QUEUE_PROFILING_ENABLE);
    assert_eq!(ask(CL_QUEUE_PROPERTIES_ARRAY).values::<u64>(), properties);
    assert!(info!(clGetCommandQueueInfo(scene.queue(), CL_QUEUE_PROPERTIES_ARRAY)).values::<u64>().is_empty());
}

#[test]
fn the_old_wait_holds_later_commands_back() {
    let cl = Cl::new();
    let gate = cl.user_event();
    assert_eq!(call!(clEnqueueWaitForEvents(cl.queue(), 1, &gate.raw())), CL_SUCCESS);
    assert_eq!(call!(clEnqueueBarrier(cl.queue())), CL_SUCCESS);
    let marker = Event::enqueued(&[], |_, _, event| call!(clEnqueueMarker(cl.queue(), event))).unwrap();
    cl.flush();
    assert!(marker.status() > CL_RUNNING);
    gate.set_status(CL_COMPLETE);
    marker.wait();
    assert_eq!(marker.status(), CL_COMPLETE);
}
