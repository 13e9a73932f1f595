//! Making images.

use trefoil_core::image::{Description, Format, Image};
use trefoil_core::memory::Layout;
use trefoil_protocol::ImageShape;

use crate::memory::{
    Storage, contents, inherit_flags, kernel_access, validate_flags, validate_host_ptr, validate_no_properties,
};
use crate::prelude::*;

pub const TYPES: [(cl_mem_object_type, ImageShape); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageShape::D1),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageShape::Buffer),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageShape::D1Array),
    (CL_MEM_OBJECT_IMAGE2D, ImageShape::D2),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageShape::D2Array),
    (CL_MEM_OBJECT_IMAGE3D, ImageShape::D3),
];

pub fn validate_type(kind: cl_mem_object_type) -> Result<ImageShape> {
    let found = TYPES.iter().find(|(known, _)| *known == kind);
    found.map(|&(_, shape)| shape).ok_or_else(|| error!(InvalidValue, "{kind:#x} is not an image type"))
}

pub fn validate_has_images(context: &Context) -> Result<()> {
    ensure!(
        context.devices().iter().any(|it| it.has_images()),
        InvalidOperation,
        "no device of the context has images"
    );
    Ok(())
}

/// Rows and slices of the application's memory, in bytes.
#[derive(Clone, Copy)]
pub struct Pitches {
    pub row: u64,
    /// 0 for an image without slices or layers.
    pub slice: u64,
}

pub fn has_slices(shape: ImageShape) -> bool {
    shape.is_array() || shape == ImageShape::D3
}

impl Pitches {
    /// Resolves the pitches of a box of bytes, rows and slices, where 0 means tightly packed.
    pub fn validate(shape: ImageShape, [bytes, rows, slices]: [u64; 3], row: usize, slice: usize) -> Result<Self> {
        let row = if row == 0 { bytes } else { row as u64 };
        ensure!(row >= bytes, InvalidValue, "the row pitch, {row}, is less than a row of {bytes} bytes");
        let (rows, slices) = if shape == ImageShape::D1Array { (1, rows) } else { (rows, slices) };
        let packed = row.saturating_mul(rows);
        let slice = if slice == 0 || !has_slices(shape) { packed } else { slice as u64 };
        ensure!(slice >= packed, InvalidValue, "the slice pitch, {slice}, is less than {rows} rows of {row} bytes");
        ensure!(
            slice.saturating_mul(slices) <= isize::MAX as u64,
            InvalidValue,
            "{slices} slices of {slice} bytes leave the address space"
        );
        Ok(Self { row, slice: if has_slices(shape) { slice } else { 0 } })
    }

    /// The layers of a 1D array are the layout's rows.
    pub fn layout(self, shape: ImageShape) -> Layout {
        let row_pitch = if shape == ImageShape::D1Array { self.slice } else { self.row };
        Layout { offset: 0, row_pitch, slice_pitch: self.slice }
    }
}

#[apply(entry_point)]
fn clCreateImage(
    context: &Object<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    descriptor: In<cl_image_desc>,
    host_ptr: *mut c_void,
) -> Result<Ref<Mem>> {
    create(context, &[], flags, format, descriptor.get(), host_ptr)
}

#[apply(entry_point)]
fn clCreateImageWithProperties(
    context: &Object<Context>,
    properties: Properties<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    descriptor: In<cl_image_desc>,
    host_ptr: *mut c_void,
) -> Result<Ref<Mem>> {
    validate_no_properties(&properties)?;
    create(context, properties.as_slice(), flags, format, descriptor.get(), host_ptr)
}

#[apply(entry_point)]
fn clCreateImage2D(
    context: &Object<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host_ptr: *mut c_void,
) -> Result<Ref<Mem>> {
    create_plain(context, flags, format, CL_MEM_OBJECT_IMAGE2D, [width, height, 1], [row_pitch, 0], host_ptr)
}

#[apply(entry_point)]
fn clCreateImage3D(
    context: &Object<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host_ptr: *mut c_void,
) -> Result<Ref<Mem>> {
    ensure!(depth > 1, InvalidImageSize, "the depth is {depth}; this function needs at least 2");
    let (size, pitches) = ([width, height, depth], [row_pitch, slice_pitch]);
    create_plain(context, flags, format, CL_MEM_OBJECT_IMAGE3D, size, pitches, host_ptr)
}

/// For the calls without a descriptor, which give its errors another code.
fn create_plain(
    context: &Object<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    image_type: cl_mem_object_type,
    [image_width, image_height, image_depth]: [usize; 3],
    [image_row_pitch, image_slice_pitch]: [usize; 2],
    host_ptr: *mut c_void,
) -> Result<Ref<Mem>> {
    let descriptor = cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_array_size: 0,
        image_row_pitch,
        image_slice_pitch,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: std::ptr::null_mut(),
    };
    create(context, &[], flags, format, Some(descriptor), host_ptr).map_err(|error| match error.code() {
        Code::InvalidImageDescriptor => error.with_code(Code::InvalidImageSize),
        _ => error,
    })
}

fn in_descriptor(error: trefoil_core::Error) -> trefoil_core::Error {
    error.with_code(Code::InvalidImageDescriptor)
}

fn create(
    context: &Object<Context>,
    properties: &[cl_mem_properties],
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    descriptor: Option<cl_image_desc>,
    host_ptr: *mut c_void,
) -> Result<Ref<Mem>> {
    validate_has_images(context)?;
    validate_flags(flags)?;
    let format = format.get().ok_or_else(|| error!(InvalidImageFormatDescriptor, "image_format is NULL"))?;
    let format = Format::new(format.image_channel_order, format.image_channel_data_type)?;
    let descriptor = descriptor.ok_or_else(|| error!(InvalidImageDescriptor, "image_desc is NULL"))?;
    let shape = validate_type(descriptor.image_type).map_err(in_descriptor)?;
    let parent = validate_parent(context, shape, descriptor.buffer).map_err(in_descriptor)?;
    let all_flags = parent.map_or(Ok(flags), |parent| inherit_flags(flags, parent))?;
    validate_host_ptr(flags, host_ptr)?;
    let size = validate_size(shape, &descriptor)?;
    let (description, mut pitches) =
        validate_layout(shape, format, size, &descriptor, parent.is_some() || !host_ptr.is_null())
            .map_err(in_descriptor)?;

    let in_buffer = parent.is_some_and(|parent| parent.image().map_or(true, |image| image.is_in_buffer()));
    let device = find_device(context, &description, in_buffer, all_flags)?;
    let core = match parent.map(|parent| &parent.storage) {
        None => {
            // SAFETY: memory to copy is valid during the call, and memory to use for as long as the image lives.
            let contents = unsafe { contents(flags, host_ptr, description.extent()) }?;
            Image::new(context.core.clone(), device, description, contents)?
        }
        Some(Storage::Buffer(buffer)) => {
            let (needed, bytes) = (description.extent(), buffer.size());
            ensure!(needed <= bytes, InvalidImageSize, "the image needs {needed} bytes; its buffer has {bytes}");
            Image::in_buffer(buffer, description)
        }
        Some(Storage::Pipe(_)) => fail!(InvalidImageDescriptor, "an image cannot be made from a pipe"),
        Some(Storage::Image(viewed, own_pitches)) => {
            validate_view(viewed.description(), &description, descriptor.image_row_pitch)?;
            pitches = *own_pitches;
            viewed.viewed_as(format)
        }
    };
    let used = if flags & CL_MEM_USE_HOST_PTR != 0 { host_ptr.addr() } else { 0 };
    Ok(Object::new(Mem {
        storage: Storage::Image(core, pitches),
        context: context.share(),
        parent: parent.map(Object::share),
        flags: all_flags,
        host_ptr: parent.map_or(used, |parent| parent.host_ptr),
        properties: properties.to_vec(),
    }))
}

fn validate_parent<'call>(context: &Context, shape: ImageShape, handle: cl_mem) -> Result<Option<&'call Object<Mem>>> {
    if handle.is_null() && shape != ImageShape::Buffer {
        return Ok(None);
    }
    ensure!(matches!(shape, ImageShape::Buffer | ImageShape::D2), InvalidValue, "a {shape} takes no mem_object");
    let parent = Object::<Mem>::resolve(handle)?;
    context.validate_owns(parent)?;
    if shape == ImageShape::Buffer {
        parent.buffer()?;
    }
    Ok(Some(parent))
}

fn validate_size(shape: ImageShape, descriptor: &cl_image_desc) -> Result<[u32; 3]> {
    let mut given = [descriptor.image_width, descriptor.image_height, descriptor.image_depth];
    given[shape.dimensions()..].fill(1);
    if shape.is_array() {
        given[shape.dimensions()] = descriptor.image_array_size;
    }
    let size = given.map(|side| u32::try_from(side).unwrap_or(0));
    ensure!(!size.contains(&0), InvalidImageSize, "an image cannot have {given:?} texels");
    Ok(size)
}

fn validate_layout(
    shape: ImageShape,
    format: Format,
    size: [u32; 3],
    descriptor: &cl_image_desc,
    has_memory: bool,
) -> Result<(Description, Pitches)> {
    let &cl_image_desc { image_row_pitch: row, image_slice_pitch: slice, num_mip_levels, num_samples, .. } = descriptor;
    ensure!(
        num_mip_levels == 0 && num_samples == 0,
        InvalidValue,
        "num_mip_levels is {num_mip_levels} and num_samples is {num_samples}; both must be 0"
    );
    let are_default = row == 0 && (slice == 0 || !has_slices(shape));
    ensure!(has_memory || are_default, InvalidValue, "without host_ptr the pitches must be 0, not {row} and {slice}");
    let pitches = Pitches::validate(shape, format.in_bytes(size), row, slice)?;
    let (Pitches { row, slice }, texel) = (pitches, format.texel_bytes());
    ensure!(row % texel == 0, InvalidValue, "the row pitch, {row}, is not a multiple of a texel's {texel} bytes");
    ensure!(slice % row == 0, InvalidValue, "the slice pitch, {slice}, is not a multiple of the row pitch, {row}");
    Ok((Description { shape, format, size, layout: pitches.layout(shape) }, pitches))
}

/// A device that can hold the image, or else the first one's reason.
fn find_device(
    context: &Context,
    description: &Description,
    in_buffer: bool,
    flags: cl_mem_flags,
) -> Result<&'static trefoil_core::Device> {
    let devices = context.devices().iter().filter(|device| device.has_images());
    let tried =
        devices.map(|&device| description.validate_on(device, in_buffer, kernel_access(flags)).map(|()| device));
    tried.min_by_key(Result::is_err).expect("some device has images")
}

fn validate_view(viewed: &Description, new: &Description, row_pitch: usize) -> Result<()> {
    ensure!(
        (new.shape, new.size) == (viewed.shape, viewed.size)
            && [0, viewed.layout.row_pitch].contains(&(row_pitch as u64)),
        InvalidImageDescriptor,
        "mem_object is a {} of {:?} texels with a row pitch of {}, and the descriptor differs",
        viewed.shape,
        viewed.size,
        viewed.layout.row_pitch
    );
    let (new, old) = (new.format, viewed.format);
    ensure!(new.can_view(old), InvalidImageFormatDescriptor, "{new} cannot share the texels of {old}");
    Ok(())
}
