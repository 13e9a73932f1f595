//! Trefoil's platform, and a context with a queue on its first device.

use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::{Arc, Mutex};

use crate::*;

/// Trefoil's platform, or else the first.
fn best_platform() -> Option<cl_platform_id> {
    let (mut platforms, mut count) = ([null_mut(); 16], 0);
    call!(clGetPlatformIDs(platforms.len() as u32, platforms.as_mut_ptr(), &mut count));
    platforms.into_iter().take(count as usize).min_by_key(|platform| !is_trefoil(platform))
}

fn is_trefoil(platform: &cl_platform_id) -> bool {
    info!(clGetPlatformInfo(*platform, CL_PLATFORM_VENDOR)).text() == "Trefoil"
}

/// Trefoil's platform. A test that would run on another driver fails here.
pub fn platform() -> cl_platform_id {
    best_platform().filter(is_trefoil).expect("the ICD loader does not find Trefoil: run the tests with scripts/test")
}

/// The address of an extension's function. A benchmark gets that of the driver that it runs on.
pub fn extension_symbol(name: &str) -> usize {
    let (platform, c_name) = (best_platform().expect("a platform"), CString::new(name).expect("a name without NUL"));
    let address = call!(clGetExtensionFunctionAddressForPlatform(platform, c_name.as_ptr()));
    assert!(!address.is_null(), "the platform has no {name}");
    address as usize
}

/// All of Trefoil's devices; at least one.
pub fn devices() -> Vec<cl_device_id> {
    let mut devices = [null_mut(); 16];
    let mut count = 0;
    let code = call!(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 16, devices.as_mut_ptr(), &mut count));
    assert_eq!(code, CL_SUCCESS, "Trefoil offers no device: TREFOIL_DEBUG=device says why");
    devices.into_iter().take(count as usize).collect()
}

/// Whether the devices are Vulkan's, and not those of the DRM backend.
pub fn is_on_vulkan() -> bool {
    !std::env::var("TREFOIL_BACKEND").is_ok_and(|name| name == "drm")
}

/// A context and one of its queues. Clones share both, and so do the objects made from it.
#[derive(Clone, Debug)]
pub struct Cl {
    queue: Arc<Owned>,
    context: Arc<Owned>,
    reasons: &'static Reasons,
}

type Reasons = Mutex<Vec<String>>;

extern "C" fn keep_reason(reason: *const c_char, _: *const c_void, _: usize, reasons: *mut c_void) {
    // SAFETY: the driver passes a C string, and the user data that `Cl::on` gave it.
    let (reason, reasons) = unsafe { (CStr::from_ptr(reason), &*reasons.cast::<Reasons>()) };
    let reason = reason.to_string_lossy().into_owned();
    // The test runner shows this only if the test fails.
    println!("{reason}");
    reasons.lock().unwrap().push(reason);
}

impl Default for Cl {
    fn default() -> Self {
        Self::new()
    }
}

impl Cl {
    /// A new context on the first device, with an in-order queue.
    pub fn new() -> Self {
        Self::on(&devices()[..1])
    }

    /// A new context on these devices, with a queue on the first.
    pub fn on(devices: &[cl_device_id]) -> Self {
        // The context may outlive this wrapper, and report errors for as long as it does.
        let reasons: &Reasons = Box::leak(Box::default());
        let user_data = std::ptr::from_ref(reasons).cast_mut().cast();
        let context =
            create!(clCreateContext(null(), devices.len() as u32, devices.as_ptr(), Some(keep_reason), user_data));
        Self { reasons, ..Self::adopt(context.expect("clCreateContext")) }
    }

    /// Takes over the reference to a context that the test made itself, and adds a queue on its first device.
    pub fn adopt(context: cl_context) -> Self {
        static UNHEARD: Reasons = Mutex::new(Vec::new());
        let device = info!(clGetContextInfo(context, CL_CONTEXT_DEVICES)).values::<usize>()[0] as cl_device_id;
        let context = Arc::new(Owned::new(context, function!(clReleaseContext)));
        Self { queue: new_queue(&context, device, 0), context, reasons: &UNHEARD }
    }

    /// The same context with a new queue, as in `cl.with_queue(CL_QUEUE_PROFILING_ENABLE)`.
    pub fn with_queue(&self, properties: cl_command_queue_properties) -> Self {
        self.with_queue_on(self.device(), properties)
    }

    pub fn with_queue_on(&self, device: cl_device_id, properties: cl_command_queue_properties) -> Self {
        Self { queue: new_queue(&self.context, device, properties), ..self.clone() }
    }

    /// Makes the queue that kernels get from `get_default_queue`.
    pub fn default_device_queue(&self) -> Owned {
        let flags = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        let properties = [CL_QUEUE_PROPERTIES.into(), flags, 0];
        let queue = create!(clCreateCommandQueueWithProperties(self.context(), self.device(), properties.as_ptr()));
        Owned::new(queue.expect("an on-device queue"), function!(clReleaseCommandQueue))
    }

    pub fn context(&self) -> cl_context {
        self.context.raw()
    }

    pub fn queue(&self) -> cl_command_queue {
        self.queue.raw()
    }

    /// The queue's device.
    pub fn device(&self) -> cl_device_id {
        info!(clGetCommandQueueInfo(self.queue(), CL_QUEUE_DEVICE)).handle()
    }

    pub fn device_info(&self, name: cl_device_info) -> Info {
        info!(clGetDeviceInfo(self.device(), name))
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.device_info(CL_DEVICE_EXTENSIONS).text().split(' ').any(|extension| extension == name)
    }

    pub fn has_images(&self) -> bool {
        self.device_info(CL_DEVICE_IMAGE_SUPPORT).value::<cl_bool>() == CL_TRUE
    }

    #[track_caller]
    pub fn flush(&self) {
        check(call!(clFlush(self.queue()))).expect("clFlush");
    }

    #[track_caller]
    pub fn finish(&self) {
        check(call!(clFinish(self.queue()))).expect("clFinish");
    }

    /// The latest message to the context's callback.
    #[track_caller]
    pub fn last_reason(&self) -> String {
        let last = self.reasons.lock().unwrap().last().cloned();
        last.expect("no error has been reported to the context")
    }
}

fn new_queue(context: &Owned, device: cl_device_id, properties: cl_command_queue_properties) -> Arc<Owned> {
    let queue = create!(clCreateCommandQueue(context.raw(), device, properties)).expect("clCreateCommandQueue");
    Arc::new(Owned::new(queue, function!(clReleaseCommandQueue)))
}
