//! The device queries of pipes, on-device queues, command buffers, and the extensions that add built-in functions.

use trefoil_protocol::enqueue;

use crate::device_info::absent_features;
use crate::device_queue::{self, has_device_queues};
use crate::prelude::*;
use crate::queue::HOST_FLAGS;
use crate::{command_buffer, pipe, spirv_info};

// Those of cl_ext_float_atomics, which opencl-sys lacks.
const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;
/// Loads and stores, additions, and minima and maxima: in global memory, and in local memory.
const ALL_FP_ATOMICS: cl_bitfield = 0x7 | 0x7 << 16;

#[expect(non_upper_case_globals, reason = "the specification's names")]
pub fn optional_features(device: &Device, name: cl_device_info, reply: Reply) -> Result<()> {
    let (has_pipes, enqueues) = (device.has("__opencl_c_pipes"), has_device_queues(device));
    let count_if = |holds: bool, count: cl_uint| if holds { count } else { 0 };
    let bits_if = |holds: bool, bits: cl_bitfield| if holds { bits } else { 0 };
    let float_atomics = |feature| bits_if(device.has(feature), ALL_FP_ATOMICS);
    match name {
        CL_DEVICE_PIPE_SUPPORT => reply.flag(has_pipes),
        // A pipe argument is a pointer like any other.
        CL_DEVICE_MAX_PIPE_ARGS => reply.value(count_if(has_pipes, device.limits().max_constant_args)),
        // A reservation is only a number, so this limit is not enforced.
        CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => reply.value(count_if(has_pipes, 64)),
        CL_DEVICE_PIPE_MAX_PACKET_SIZE => reply.value(count_if(has_pipes, pipe::MAX_PACKET_BYTES)),

        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => {
            reply.value(bits_if(enqueues, CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT))
        }
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => reply.value(bits_if(enqueues, HOST_FLAGS)),
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE => reply.value(count_if(enqueues, device_queue::PREFERRED_BYTES)),
        CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE => reply.value(count_if(enqueues, device_queue::MAX_BYTES)),
        CL_DEVICE_MAX_ON_DEVICE_QUEUES => reply.value(count_if(enqueues, device_queue::MAX_QUEUES)),
        CL_DEVICE_MAX_ON_DEVICE_EVENTS => reply.value(count_if(enqueues, enqueue::EVENTS as cl_uint)),

        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT => {
            reply.value(float_atomics("__opencl_c_ext_fp32_global_atomic_add"))
        }
        CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => {
            reply.value(float_atomics("__opencl_c_ext_fp64_global_atomic_add"))
        }
        CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => {
            reply.value(float_atomics("__opencl_c_ext_fp16_global_atomic_add"))
        }

        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => {
            reply.value(CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED)
        }
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => {
            // Signed, unsigned and mixed products, and the same with a saturating sum.
            let is_fast = cl_bool::from(device.target().dot_product);
            reply.slice(&[is_fast, is_fast, CL_FALSE, is_fast, is_fast, CL_FALSE])
        }

        CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR if device.has("cl_khr_kernel_clock") => {
            let wide = CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR | CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR;
            reply.value(CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR | bits_if(device.caps().has_device_clock, wide))
        }

        CL_DEVICE_SPIRV_CAPABILITIES => reply.slice(&spirv_info::capabilities(device)),
        CL_DEVICE_SPIRV_EXTENSIONS => reply.slice(&spirv_info::extensions(device)),
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => reply.slice(&spirv_info::instruction_sets(device)),

        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => reply.value(command_buffer::capabilities(device)),
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => reply.value(HOST_FLAGS),
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => reply.value::<cl_bitfield>(0),
        CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR => reply.value(command_buffer::mutable::FIELDS),
        _ => absent_features(name, reply),
    }
}
