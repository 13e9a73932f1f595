//! Contexts.

use std::ffi::CString;

use trefoil_core::ErrorCallback;
use trefoil_core::memory::{DeviceAddresses, SharedMemory};

use crate::device::{device_handles, devices_of_type};
use crate::device_queue::DefaultQueues;
use crate::platform::Platform;
use crate::prelude::*;

pub struct Context {
    pub shared_memory: SharedMemory,
    pub device_addresses: DeviceAddresses,
    pub core: Arc<trefoil_core::Context>,
    pub default_queues: DefaultQueues,
    properties: Vec<cl_context_properties>,
}

impl Kind for Context {
    const NAME: &str = "cl_context";
    const INVALID: Code = Code::InvalidContext;

    fn context(&self) -> Option<&Arc<trefoil_core::Context>> {
        Some(&self.core)
    }
}

impl Context {
    pub fn devices(&self) -> &[&'static trefoil_core::Device] {
        self.core.devices()
    }

    /// Checks that an object belongs to this context.
    #[inline]
    pub fn validate_owns<T: Kind>(&self, object: &Object<T>) -> Result<()> {
        ensure!(
            object.context().is_some_and(|context| Arc::ptr_eq(context, &self.core)),
            InvalidContext,
            "the {} {:p} belongs to another context",
            T::NAME,
            object.handle()
        );
        Ok(())
    }
}

type Notify = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

#[apply(entry_point)]
fn clCreateContext(
    properties: Properties<cl_context_properties>,
    devices: List<Device>,
    notify: Notify,
    user_data: UserData,
) -> Result<Ref<Context>> {
    create(&properties, notify, user_data, || {
        let mut distinct = Vec::new();
        for device in devices.required()? {
            if !distinct.contains(&device.core) {
                distinct.push(device.core);
            }
        }
        Ok(distinct)
    })
}

#[apply(entry_point)]
fn clCreateContextFromType(
    properties: Properties<cl_context_properties>,
    types: cl_device_type,
    notify: Notify,
    user_data: UserData,
) -> Result<Ref<Context>> {
    create(&properties, notify, user_data, || devices_of_type(types))
}

fn create(
    properties: &Properties<cl_context_properties>,
    notify: Notify,
    user_data: UserData,
    devices: impl FnOnce() -> Result<Vec<&'static trefoil_core::Device>>,
) -> Result<Ref<Context>> {
    user_data.validate_has(&notify)?;
    let on_error = notify.map(|notify| -> ErrorCallback {
        Box::new(move |message| {
            let message = CString::new(message.replace('\0', "")).unwrap_or_default();
            // SAFETY: the application gave this callback for these arguments.
            unsafe { notify(message.as_ptr(), std::ptr::null(), 0, user_data.pointer()) }
        })
    });
    let devices = validate_properties(properties).and_then(|()| devices());
    if let (Err(error), Some(on_error)) = (&devices, &on_error) {
        on_error(&format!("no context was made: {error}"));
    }
    let core = trefoil_core::Context::new(devices?, on_error);
    Ok(Object::new(Context {
        shared_memory: SharedMemory::default(),
        device_addresses: DeviceAddresses::default(),
        core,
        default_queues: DefaultQueues::default(),
        properties: properties.as_slice().to_vec(),
    }))
}

fn validate_properties(properties: &Properties<cl_context_properties>) -> Result<()> {
    for (name, value) in properties.pairs(Code::InvalidProperty)? {
        match name {
            CL_CONTEXT_PLATFORM => _ = Object::<Platform>::resolve(value as Handle)?,
            CL_CONTEXT_INTEROP_USER_SYNC => {
                ensure!(matches!(value, 0 | 1), InvalidProperty, "CL_CONTEXT_INTEROP_USER_SYNC is {value}, not 0 or 1");
            }
            _ => fail!(InvalidProperty, "{name:#x} is not a context property of this platform"),
        }
    }
    Ok(())
}

#[apply(entry_point)]
fn clRetainContext(context: &Object<Context>) -> Result<()> {
    context.retain()
}

#[apply(entry_point)]
fn clReleaseContext(context: Releasing<Context>) -> Result<()> {
    context.release()
}

#[apply(entry_point)]
fn clGetContextInfo(context: &Object<Context>, name: cl_context_info, reply: Reply) -> Result<()> {
    match name {
        CL_CONTEXT_REFERENCE_COUNT => reply.value(context.references()),
        CL_CONTEXT_NUM_DEVICES => reply.value(context.devices().len() as cl_uint),
        CL_CONTEXT_DEVICES => reply.slice(&device_handles(context.devices())),
        CL_CONTEXT_PROPERTIES => reply.slice(&context.properties),
        _ => reply.unknown(name),
    }
}

#[apply(entry_point)]
fn clSetContextDestructorCallback(
    context: &Object<Context>,
    notify: Option<unsafe extern "C" fn(cl_context, *mut c_void)>,
    user_data: UserData,
) -> Result<()> {
    context.core.on_destroy(user_data.bind(notify, context.handle())?);
    Ok(())
}
