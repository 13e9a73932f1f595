//! Contexts.

use std::ffi::c_void;
use std::sync::mpsc::{Sender, channel};

use trefoil_tests::*;

use crate::scene::{Scene, dangling};

fn with_properties(properties: &[cl_context_properties]) -> ClResult<Owned> {
    let context = create!(clCreateContext(properties.as_ptr(), 1, &devices()[0], None, null_mut()))?;
    Ok(Owned::new(context, function!(clReleaseContext)))
}

fn from_type(types: cl_device_type, user_data: *mut c_void) -> ClResult<cl_context> {
    create!(clCreateContextFromType([CL_CONTEXT_PLATFORM, platform() as _, 0].as_ptr(), types, None, user_data))
}

rules! { s;
    platform_must_be_valid: with_properties(&[CL_CONTEXT_PLATFORM, s.impostor() as _, 0]) => CL_INVALID_PLATFORM;
    property_must_be_known: with_properties(&[0x7777, 1, 0]) => CL_INVALID_PROPERTY;
    property_value_must_be_valid: with_properties(&[CL_CONTEXT_INTEROP_USER_SYNC, 2, 0]) => CL_INVALID_PROPERTY;
    property_must_not_repeat: with_properties(&[CL_CONTEXT_INTEROP_USER_SYNC, 1, CL_CONTEXT_INTEROP_USER_SYNC, 1, 0])
        => CL_INVALID_PROPERTY;
    devices_must_be_given: create!(clCreateContext(
        [CL_CONTEXT_PLATFORM, platform() as _, 0].as_ptr(), 0, &s.device(), None, null_mut())) => CL_INVALID_VALUE;
    devices_must_be_valid:
        create!(clCreateContext(null(), 2, [s.device(), s.queue()].as_ptr(), None, null_mut())) => CL_INVALID_DEVICE;
    user_data_needs_a_callback: create!(clCreateContext(null(), 1, &s.device(), None, dangling())) => CL_INVALID_VALUE;
    user_data_needs_a_callback_by_type: from_type(CL_DEVICE_TYPE_ALL, dangling()) => CL_INVALID_VALUE;
    type_must_be_valid: from_type(0, null_mut()) => CL_INVALID_DEVICE_TYPE;
    type_must_be_present: from_type(CL_DEVICE_TYPE_CUSTOM, null_mut()) => CL_DEVICE_NOT_FOUND;
    retaining_needs_a_context: call!(clRetainContext(s.queue())) => CL_INVALID_CONTEXT;
    releasing_needs_a_context: call!(clReleaseContext(s.queue())) => CL_INVALID_CONTEXT;
    query_needs_a_context: info!(clGetContextInfo(s.queue(), CL_CONTEXT_DEVICES)) => CL_INVALID_CONTEXT;
    query_must_be_known: info!(clGetContextInfo(s.context(), CL_QUEUE_DEVICE)) => CL_INVALID_VALUE;
    destructor_must_be_given: call!(clSetContextDestructorCallback(s.context(), None, null_mut())) => CL_INVALID_VALUE;
}

#[test]
fn properties_are_given_back() {
    let properties = [CL_CONTEXT_INTEROP_USER_SYNC, 1, CL_CONTEXT_PLATFORM, platform() as _, 0];
    let context = with_properties(&properties).unwrap();
    assert_eq!(info!(clGetContextInfo(context.raw(), CL_CONTEXT_PROPERTIES)).values::<isize>(), properties);
    assert!(info!(clGetContextInfo(Cl::new().context(), CL_CONTEXT_PROPERTIES)).values::<isize>().is_empty());
}

#[test]
fn a_device_named_twice_counts_once() {
    let cl = Cl::on(&[devices()[0]; 2]);
    assert_eq!(info!(clGetContextInfo(cl.context(), CL_CONTEXT_NUM_DEVICES)).value::<u32>(), 1);
    assert_eq!(info!(clGetContextInfo(cl.context(), CL_CONTEXT_DEVICES)).handle(), devices()[0]);
}

#[test]
fn destructors_run_newest_first_after_the_last_object() {
    extern "C" fn tell(_: *mut c_void, note: *mut c_void) {
        // SAFETY: `note` below made it, and it is used once.
        let (sender, name) = *unsafe { Box::from_raw(note.cast::<(Sender<&str>, &str)>()) };
        sender.send(name).unwrap();
    }
    let (sender, heard) = channel::<&str>();
    let note = |name: &'static str| Box::into_raw(Box::new((sender.clone(), name))).cast();

    let scene = Scene::default();
    let mem = create!(clCreateBuffer(scene.context(), 0, 4, null_mut())).unwrap();
    assert_eq!(call!(clSetContextDestructorCallback(scene.context(), Some(tell), note("older"))), CL_SUCCESS);
    assert_eq!(call!(clSetContextDestructorCallback(scene.context(), Some(tell), note("newer"))), CL_SUCCESS);
    assert_eq!(call!(clSetMemObjectDestructorCallback(mem, Some(tell), note("buffer"))), CL_SUCCESS);
    drop(scene);
    assert!(heard.try_recv().is_err(), "the buffer keeps its context");
    assert_eq!(call!(clReleaseMemObject(mem)), CL_SUCCESS);
    assert_eq!(heard.iter().take(3).collect::<Vec<_>>(), ["buffer", "newer", "older"]);
}
