//! Pipes.

use trefoil_core::memory::{Buffer, Contents};
use trefoil_protocol::pipe;

use crate::memory::{Storage, host_range};
use crate::prelude::*;

pub const MAX_PACKET_BYTES: cl_uint = 1 << 16;

const FLAGS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;

pub struct Pipe {
    pub buffer: Arc<Buffer>,
    packet_bytes: cl_uint,
    max_packets: cl_uint,
}

impl Pipe {
    pub fn bytes(&self) -> u64 {
        u64::from(self.packet_bytes) * u64::from(self.max_packets)
    }
}

impl Mem {
    pub fn pipe(&self) -> Result<&Pipe> {
        match &self.storage {
            Storage::Pipe(pipe) => Ok(pipe),
            _ => fail!(InvalidMemObject, "the memory object is not a pipe"),
        }
    }
}

#[apply(entry_point)]
fn clCreatePipe(
    context: &Object<Context>,
    flags: cl_mem_flags,
    packet_bytes: cl_uint,
    max_packets: cl_uint,
    properties: *const cl_pipe_properties,
) -> Result<Ref<Mem>> {
    let devices = context.devices().iter().filter(|device| device.has("__opencl_c_pipes"));
    let Some(limit) = devices.map(|device| device.limits().max_buffer_bytes).max() else {
        fail!(InvalidOperation, "no device of the context has pipes")
    };
    ensure!(flags & !FLAGS == 0, InvalidValue, "a pipe's flags {flags:#x} have bits outside {FLAGS:#x}");
    ensure!(properties.is_null(), InvalidValue, "a pipe has no properties, so they must be NULL");
    ensure!(
        (1..=MAX_PACKET_BYTES).contains(&packet_bytes),
        InvalidPipeSize,
        "the packet size is {packet_bytes} bytes; a packet has 1 to {MAX_PACKET_BYTES}"
    );
    ensure!(max_packets > 0, InvalidPipeSize, "pipe_max_packets is 0");
    let bytes = pipe::bytes(packet_bytes, max_packets);
    ensure!(
        bytes <= limit && max_packets <= pipe::MAX_PACKETS,
        MemObjectAllocationFailure,
        "{max_packets} packets take {bytes} bytes; the limits are {} packets and {limit} bytes",
        pipe::MAX_PACKETS
    );

    let header = pipe::header(packet_bytes, max_packets);
    // SAFETY: the header outlives the call that copies it.
    let contents = Contents::Copy(unsafe { host_range(header.as_ptr().cast(), size_of_val(&header) as u64) }?);
    let buffer = Buffer::new(context.core.clone(), bytes, contents)?;
    Ok(Object::new(Mem {
        storage: Storage::Pipe(Pipe { buffer, packet_bytes, max_packets }),
        context: context.share(),
        parent: None,
        flags: if flags == 0 { FLAGS } else { flags },
        host_ptr: 0,
        properties: Vec::new(),
    }))
}

#[apply(entry_point)]
fn clGetPipeInfo(mem: &Object<Mem>, name: cl_pipe_info, reply: Reply) -> Result<()> {
    let pipe = mem.pipe()?;
    match name {
        CL_PIPE_PACKET_SIZE => reply.value(pipe.packet_bytes),
        CL_PIPE_MAX_PACKETS => reply.value(pipe.max_packets),
        CL_PIPE_PROPERTIES => reply.slice::<cl_pipe_properties>(&[]),
        _ => reply.unknown(name),
    }
}
