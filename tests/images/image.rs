//! An image of any type, and the kernels' names for it.

use trefoil_tests::*;

use crate::texel::Format;

pub type Triple = [usize; 3];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    D1,
    D1Buffer,
    D1Array,
    D2,
    /// A 2D image in a buffer, with a gap after each row.
    D2Buffer,
    D2Array,
    D3,
}

use Shape::*;

impl Shape {
    pub const ALL: [Self; 7] = [D1, D1Buffer, D1Array, D2, D2Buffer, D2Array, D3];

    pub fn code(self) -> cl_mem_object_type {
        match self {
            D1 => CL_MEM_OBJECT_IMAGE1D,
            D1Buffer => CL_MEM_OBJECT_IMAGE1D_BUFFER,
            D1Array => CL_MEM_OBJECT_IMAGE1D_ARRAY,
            D2 | D2Buffer => CL_MEM_OBJECT_IMAGE2D,
            D2Array => CL_MEM_OBJECT_IMAGE2D_ARRAY,
            D3 => CL_MEM_OBJECT_IMAGE3D,
        }
    }

    /// An array's layer included.
    pub fn coordinates(self) -> usize {
        match self {
            D1 | D1Buffer => 1,
            D1Array | D2 | D2Buffer => 2,
            D2Array | D3 => 3,
        }
    }

    pub fn layer_axis(self) -> Option<usize> {
        matches!(self, D1Array | D2Array).then(|| self.coordinates() - 1)
    }

    /// As much of a size as the shape has.
    pub fn size(self, size: Triple) -> Triple {
        std::array::from_fn(|axis| if axis < self.coordinates() { size[axis] } else { 1 })
    }

    /// Defines `IMAGE` as the type, and `AT(v)` as the coordinates among the lanes of `v`.
    pub fn options(self) -> String {
        let name = match self {
            D1 => "1d",
            D1Buffer => "1d_buffer",
            D1Array => "1d_array",
            D2 | D2Buffer => "2d",
            D2Array => "2d_array",
            D3 => "3d",
        };
        let lanes = ["x", "xy", "xyzw"][self.coordinates() - 1];
        format!("-cl-std=CL3.0 -DIMAGE=image{name}_t -DAT(v)=(v).{lanes}")
    }

    pub fn descriptor(self, [width, height, depth]: Triple) -> cl_image_desc {
        cl_image_desc {
            image_type: self.code(),
            image_width: width,
            image_height: height,
            image_depth: depth,
            image_array_size: if self == D1Array { height } else { depth },
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: null_mut(),
        }
    }

    /// The row and slice pitches that the API takes for rows and slices so far apart.
    pub fn pitches(self, row: usize, slice: usize) -> [usize; 2] {
        match self {
            D1Array => [0, row],
            D2Array | D3 => [row, slice],
            _ => [row, 0],
        }
    }
}

pub struct Image {
    pub handle: Owned,
    pub cl: Cl,
    pub shape: Shape,
    pub format: Format,
    pub size: Triple,
}

impl Argument for Image {
    fn bytes(&self) -> Result<Vec<u8>, usize> {
        self.handle.bytes()
    }
}

pub fn try_create(
    cl: &Cl,
    flags: cl_mem_flags,
    format: Format,
    descriptor: cl_image_desc,
    host: *const u8,
) -> ClResult<Owned> {
    let handle = create!(clCreateImage(cl.context(), flags, &format.to_c(), &descriptor, host.cast_mut().cast()))?;
    Ok(Owned::new(handle, function!(clReleaseMemObject)))
}

pub fn volume(size: Triple) -> usize {
    size.iter().product()
}

/// The texels of a box, row after row.
pub fn texels([width, height, depth]: Triple) -> impl Iterator<Item = Triple> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

pub fn random_bytes(random: &mut fastrand::Rng, count: usize) -> Vec<u8> {
    let mut bytes = vec![0; count];
    random.fill(&mut bytes);
    bytes
}

impl Image {
    /// An image that holds a copy of these packed texels.
    #[track_caller]
    pub fn new(cl: &Cl, flags: cl_mem_flags, shape: Shape, format: Format, size: Triple, bytes: &[u8]) -> Self {
        assert_eq!(bytes.len(), volume(size) * format.bytes());
        let mut descriptor = shape.descriptor(size);
        let handle = if matches!(shape, D1Buffer | D2Buffer) {
            let gap = vec![0xEE; if shape == D2Buffer { 3 * format.bytes() } else { 0 }];
            let rows = bytes.chunks(size[0] * format.bytes()).flat_map(|row| [row, &gap].concat());
            let buffer = cl.buffer(&rows.collect::<Vec<_>>());
            (descriptor.buffer, descriptor.image_row_pitch) = (buffer.raw(), size[0] * format.bytes() + gap.len());
            try_create(cl, flags, format, descriptor, null())
        } else {
            try_create(cl, flags | CL_MEM_COPY_HOST_PTR, format, descriptor, bytes.as_ptr())
        };
        Self { handle: handle.expect("clCreateImage"), cl: cl.clone(), shape, format, size }
    }

    #[track_caller]
    pub fn zeros(cl: &Cl, shape: Shape, format: Format, size: Triple) -> Self {
        Self::new(cl, 0, shape, format, size, &vec![0; volume(size) * format.bytes()])
    }

    pub fn raw(&self) -> cl_mem {
        self.handle.raw()
    }

    pub fn info(&self, name: cl_image_info) -> Info {
        info!(clGetImageInfo(self.raw(), name))
    }

    pub fn try_read(&self, origin: Triple, size: Triple, [row, slice]: [usize; 2], into: &mut [u8]) -> ClResult<Event> {
        let (queue, host) = (self.cl.queue(), into.as_mut_ptr().cast());
        enqueue!(clEnqueueReadImage(queue, self.raw(), CL_TRUE, origin.as_ptr(), size.as_ptr(), row, slice, host))
    }

    pub fn try_write(&self, origin: Triple, size: Triple, [row, slice]: [usize; 2], from: &[u8]) -> ClResult<Event> {
        let (queue, host) = (self.cl.queue(), from.as_ptr().cast_mut().cast());
        enqueue!(clEnqueueWriteImage(queue, self.raw(), CL_TRUE, origin.as_ptr(), size.as_ptr(), row, slice, host))
    }

    #[track_caller]
    pub fn read(&self) -> Vec<u8> {
        let mut bytes = vec![0xCD; volume(self.size) * self.format.bytes()];
        self.try_read([0; 3], self.size, [0, 0], &mut bytes).expect("clEnqueueReadImage");
        bytes
    }

    pub fn try_fill(&self, origin: Triple, size: Triple, colour: [u32; 4]) -> ClResult<Event> {
        enqueue!(clEnqueueFillImage(
            self.cl.queue(),
            self.raw(),
            colour.as_ptr().cast(),
            origin.as_ptr(),
            size.as_ptr()
        ))
    }

    pub fn try_copy(&self, origin: Triple, size: Triple, target: &Self, at: Triple) -> ClResult<Event> {
        let (queue, from, to) = (self.cl.queue(), self.raw(), target.raw());
        enqueue!(clEnqueueCopyImage(queue, from, to, origin.as_ptr(), at.as_ptr(), size.as_ptr()))
    }

    pub fn try_copy_to(&self, origin: Triple, size: Triple, buffer: cl_mem, offset: usize) -> ClResult<Event> {
        enqueue!(clEnqueueCopyImageToBuffer(
            self.cl.queue(),
            self.raw(),
            buffer,
            origin.as_ptr(),
            size.as_ptr(),
            offset
        ))
    }

    pub fn try_copy_from(&self, origin: Triple, size: Triple, buffer: cl_mem, offset: usize) -> ClResult<Event> {
        enqueue!(clEnqueueCopyBufferToImage(
            self.cl.queue(),
            buffer,
            self.raw(),
            offset,
            origin.as_ptr(),
            size.as_ptr()
        ))
    }

    /// Gives the pointer, and the row and slice pitches.
    pub fn try_map(&self, flags: cl_map_flags, origin: Triple, size: Triple) -> ClResult<(*mut u8, [usize; 2])> {
        let (queue, origin, size, mut row, mut slice) = (self.cl.queue(), origin.as_ptr(), size.as_ptr(), 0, 0);
        let (image, no_event) = (self.raw(), null_mut());
        create!(clEnqueueMapImage(
            queue,
            image,
            CL_TRUE,
            flags,
            origin,
            size,
            &mut row,
            &mut slice,
            0,
            null(),
            no_event
        ))
        .map(|pointer| (pointer.cast(), [row, slice]))
    }

    pub fn try_unmap(&self, pointer: *mut u8) -> ClResult<Event> {
        enqueue!(clEnqueueUnmapMemObject(self.cl.queue(), self.raw(), pointer.cast()))
    }
}
