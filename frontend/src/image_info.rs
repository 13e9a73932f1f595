//! Queries of images and of their formats.

use trefoil_core::image::{Description, Format};
use trefoil_protocol::{Access, ImageShape};

use crate::image::{Pitches, TYPES, has_slices, validate_type};
use crate::memory::{Storage, kernel_access, validate_flags};
use crate::prelude::*;

fn to_c(format: Format) -> cl_image_format {
    let [image_channel_order, image_channel_data_type] = format.codes();
    cl_image_format { image_channel_order, image_channel_data_type }
}

/// `CL_MEM_TYPE` and `CL_MEM_SIZE`.
pub fn type_and_size(&Description { shape, size, .. }: &Description, pitches: Pitches) -> (cl_mem_object_type, u64) {
    let (kind, _) = TYPES.into_iter().find(|&(_, known)| known == shape).expect("every shape has a type");
    let (pitch, count) =
        if has_slices(shape) { (pitches.slice, size[shape.coordinates() - 1]) } else { (pitches.row, size[1]) };
    (kind, pitch * u64::from(count))
}

#[apply(entry_point)]
fn clGetImageInfo(mem: &Object<Mem>, name: cl_image_info, reply: Reply) -> Result<()> {
    let Storage::Image(image, pitches) = &mem.storage else { return mem.image().map(drop) };
    let &Description { shape, format, size, .. } = image.description();
    let side = |axis: usize, has_it: bool| if has_it { size[axis] as usize } else { 0 };
    match name {
        CL_IMAGE_FORMAT => reply.value(to_c(format)),
        CL_IMAGE_ELEMENT_SIZE => reply.value(format.texel_bytes() as usize),
        CL_IMAGE_ROW_PITCH => reply.value(pitches.row as usize),
        CL_IMAGE_SLICE_PITCH => reply.value(pitches.slice as usize),
        CL_IMAGE_WIDTH => reply.value(side(0, true)),
        CL_IMAGE_HEIGHT => reply.value(side(1, shape.dimensions() > 1)),
        CL_IMAGE_DEPTH => reply.value(side(2, shape == ImageShape::D3)),
        CL_IMAGE_ARRAY_SIZE => reply.value(side(shape.dimensions(), shape.is_array())),
        CL_IMAGE_BUFFER => {
            let buffer = mem.parent.as_ref().filter(|parent| parent.buffer().is_ok());
            reply.value(buffer.map_or(std::ptr::null_mut(), |buffer| buffer.handle()))
        }
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => reply.value::<cl_uint>(0),
        _ => reply.unknown(name),
    }
}

#[apply(entry_point)]
fn clGetSupportedImageFormats(
    context: &Object<Context>,
    flags: cl_mem_flags,
    kind: cl_mem_object_type,
    formats: Listing<cl_image_format>,
) -> Result<()> {
    let in_one_kernel = flags & CL_MEM_KERNEL_READ_AND_WRITE != 0;
    let flags = validate_flags(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    let (shape, access) = (validate_type(kind)?, if in_one_kernel { Access::all() } else { kernel_access(flags) });
    let feature = if in_one_kernel { "__opencl_c_read_write_images" } else { "__opencl_c_images" };
    let devices = context.devices().iter().filter(|device| device.has(feature));
    let caps: Vec<_> = devices.filter_map(|device| device.caps().images.as_ref()).collect();
    let offered = Format::all().filter(|format| caps.iter().any(|caps| format.is_offered(caps, shape, false, access)));
    formats.fill(&offered.map(to_c).collect::<Vec<_>>())
}
