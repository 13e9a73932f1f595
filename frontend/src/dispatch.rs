//! The table through which the ICD loader calls us, and the functions of extensions.

use opencl_sys::cl_icd::cl_icd_dispatch;

use crate::command_buffer::{self, commands, mutable};
use crate::prelude::*;
use crate::{
    buffer, context, device, device_address, device_info, device_queue, event, image, image_info, image_transfer,
    kernel, kernel_info, launch, memory, optional, pipe, platform, program, program_info, queue, sampler, svm,
    transfer,
};

/// Fills each slot with the entry point of its name, or with a function that refuses.
macro_rules! table {
    ($($module:ident: $($function:ident)+;)* @refused $($refused:ident)*) => {
        cl_icd_dispatch {
            $($($function: Some($module::$function),)+)*
            $($refused: Some(Refusal::REFUSAL),)*
            clGetKernelSubGroupInfoKHR: Some(kernel_info::clGetKernelSubGroupInfo),
        }
    };
}

pub static DISPATCH: cl_icd_dispatch = table! {
    buffer: clCreateBuffer clCreateBufferWithProperties clCreateSubBuffer;
    context: clCreateContext clCreateContextFromType clRetainContext clReleaseContext clGetContextInfo
        clSetContextDestructorCallback;
    device: clGetDeviceIDs clRetainDevice clReleaseDevice clGetDeviceAndHostTimer clGetHostTimer;
    device_info: clGetDeviceInfo;
    device_queue: clSetDefaultDeviceCommandQueue;
    event: clCreateUserEvent clSetUserEventStatus clRetainEvent clReleaseEvent clWaitForEvents clSetEventCallback
        clGetEventInfo clGetEventProfilingInfo;
    image: clCreateImage clCreateImageWithProperties clCreateImage2D clCreateImage3D;
    image_info: clGetImageInfo clGetSupportedImageFormats;
    image_transfer: clEnqueueReadImage clEnqueueWriteImage clEnqueueCopyImage clEnqueueCopyImageToBuffer
        clEnqueueCopyBufferToImage clEnqueueFillImage clEnqueueMapImage;
    kernel: clCreateKernel clCreateKernelsInProgram clCloneKernel clRetainKernel clReleaseKernel clSetKernelArg;
    kernel_info: clGetKernelInfo clGetKernelArgInfo clGetKernelWorkGroupInfo clGetKernelSubGroupInfo;
    launch: clEnqueueNDRangeKernel clEnqueueTask clGetKernelSuggestedLocalWorkSize;
    memory: clRetainMemObject clReleaseMemObject clSetMemObjectDestructorCallback clGetMemObjectInfo
        clEnqueueUnmapMemObject clEnqueueMigrateMemObjects;
    optional: clCreateSubDevices clSetCommandQueueProperty clSetProgramReleaseCallback clEnqueueNativeKernel;
    pipe: clCreatePipe clGetPipeInfo;
    platform: clGetPlatformIDs clGetPlatformInfo clGetExtensionFunctionAddress clGetExtensionFunctionAddressForPlatform
        clUnloadPlatformCompiler clUnloadCompiler;
    program: clCreateProgramWithSource clCreateProgramWithIL clCreateProgramWithBinary clCreateProgramWithBuiltInKernels
        clRetainProgram clReleaseProgram clSetProgramSpecializationConstant clBuildProgram clCompileProgram
        clLinkProgram;
    program_info: clGetProgramInfo clGetProgramBuildInfo;
    queue: clCreateCommandQueue clCreateCommandQueueWithProperties clRetainCommandQueue clReleaseCommandQueue
        clGetCommandQueueInfo clFlush clFinish clEnqueueMarkerWithWaitList clEnqueueBarrierWithWaitList
        clEnqueueMarker clEnqueueBarrier clEnqueueWaitForEvents;
    sampler: clCreateSampler clCreateSamplerWithProperties clRetainSampler clReleaseSampler clGetSamplerInfo;
    svm: clSVMAlloc clSVMFree clEnqueueSVMFree clEnqueueSVMMemcpy clEnqueueSVMMemFill clEnqueueSVMMap clEnqueueSVMUnmap
        clEnqueueSVMMigrateMem clSetKernelArgSVMPointer clSetKernelExecInfo;
    transfer: clEnqueueReadBuffer clEnqueueWriteBuffer clEnqueueReadBufferRect clEnqueueWriteBufferRect
        clEnqueueCopyBuffer clEnqueueCopyBufferRect clEnqueueFillBuffer clEnqueueMapBuffer;
    // Extensions that are not offered. The loader calls their slots all the same.
    @refused
        clCreateFromGLBuffer clCreateFromGLTexture2D clCreateFromGLTexture3D clCreateFromGLRenderbuffer
        clGetGLObjectInfo clGetGLTextureInfo clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects clGetGLContextInfoKHR
        clGetDeviceIDsFromD3D10KHR clCreateFromD3D10BufferKHR clCreateFromD3D10Texture2DKHR
        clCreateFromD3D10Texture3DKHR clEnqueueAcquireD3D10ObjectsKHR clEnqueueReleaseD3D10ObjectsKHR
        clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT clCreateEventFromGLsyncKHR clCreateFromGLTexture
        clGetDeviceIDsFromD3D11KHR clCreateFromD3D11BufferKHR clCreateFromD3D11Texture2DKHR
        clCreateFromD3D11Texture3DKHR clCreateFromDX9MediaSurfaceKHR clEnqueueAcquireD3D11ObjectsKHR
        clEnqueueReleaseD3D11ObjectsKHR clGetDeviceIDsFromDX9MediaAdapterKHR clEnqueueAcquireDX9MediaSurfacesKHR
        clEnqueueReleaseDX9MediaSurfacesKHR clCreateFromEGLImageKHR clEnqueueAcquireEGLObjectsKHR
        clEnqueueReleaseEGLObjectsKHR clCreateEventFromEGLSyncKHR
};

/// The function of a name, among those that are listed, or NULL.
macro_rules! by_name {
    ($name:expr; $($module:ident: $($function:ident)+;)*) => {
        match $name {
            $($(name if name == stringify!($function).as_bytes() => $module::$function as _,)+)*
            _ => std::ptr::null_mut(),
        }
    };
}

/// The function of this name, or NULL.
pub fn extension_function(name: Option<&CStr>) -> *mut c_void {
    match name.unwrap_or_default().to_bytes() {
        b"clIcdGetPlatformIDsKHR" => platform::clGetPlatformIDs as _,
        // ocl-icd asks for this one here before it tries the library's exports.
        b"clGetPlatformInfo" => platform::clGetPlatformInfo as _,
        b"clCreateCommandQueueWithPropertiesKHR" => queue::clCreateCommandQueueWithProperties as _,
        b"clCreateProgramWithILKHR" => program::clCreateProgramWithIL as _,
        b"clGetKernelSubGroupInfoKHR" => kernel_info::clGetKernelSubGroupInfo as _,
        b"clGetKernelSuggestedLocalWorkSizeKHR" => launch::clGetKernelSuggestedLocalWorkSize as _,
        name => by_name! { name;
            command_buffer: clCreateCommandBufferKHR clRetainCommandBufferKHR clReleaseCommandBufferKHR
                clFinalizeCommandBufferKHR clEnqueueCommandBufferKHR clGetCommandBufferInfoKHR;
            commands: clCommandBarrierWithWaitListKHR clCommandCopyBufferKHR clCommandCopyBufferRectKHR
                clCommandFillBufferKHR clCommandCopyImageKHR clCommandCopyImageToBufferKHR clCommandCopyBufferToImageKHR
                clCommandFillImageKHR clCommandSVMMemcpyKHR clCommandSVMMemFillKHR;
            device_address: clSetKernelArgDevicePointerEXT;
            mutable: clCommandNDRangeKernelKHR clUpdateMutableCommandsKHR clGetMutableCommandInfoKHR;
        },
    }
}

/// A function of any slot's type that fails with `CL_INVALID_OPERATION`.
trait Refusal {
    const REFUSAL: Self;
}

macro_rules! refusals {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first, $($rest),*> Refusal for unsafe extern "C" fn($first, $($rest),*) -> cl_int {
            const REFUSAL: Self = {
                extern "C" fn refuse<$first, $($rest),*>(_: $first, $(_: $rest),*) -> cl_int {
                    CL_INVALID_OPERATION
                }
                refuse
            };
        }

        impl<$($rest),*> Refusal for unsafe extern "C" fn($($rest,)* *mut cl_int) -> Handle {
            const REFUSAL: Self = {
                extern "C" fn refuse<$($rest),*>($(_: $rest,)* errcode_ret: *mut cl_int) -> Handle {
                    Out::from(errcode_ret).set(CL_INVALID_OPERATION);
                    std::ptr::null_mut()
                }
                refuse
            };
        }

        refusals!($($rest)*);
    };
}

refusals!(A B C D E F G H I J K L);
