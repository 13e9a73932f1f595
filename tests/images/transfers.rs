//! Reads, writes, copies, fills and maps, against a copy of each image on the host.

use trefoil_tests::*;

use crate::image::{Image, Shape, Triple, random_bytes, texels, try_create, volume};
use crate::texel::{Format, R_UINT};

/// An image, and what it should hold.
struct Mirrored {
    image: Image,
    bytes: Vec<u8>,
}

impl Mirrored {
    fn new(cl: &Cl, random: &mut fastrand::Rng, shape: Shape, format: Format, size: Triple) -> Self {
        let bytes = random_bytes(random, volume(size) * format.bytes());
        Self { image: Image::new(cl, 0, shape, format, size, &bytes), bytes }
    }

    /// Where the rows of a box are among the bytes.
    fn rows(&self, origin: Triple, size: Triple) -> Vec<std::ops::Range<usize>> {
        let ([width, height, _], texel) = (self.image.size, self.image.format.bytes());
        let start = |[_, y, z]: Triple| (((origin[2] + z) * height + origin[1] + y) * width + origin[0]) * texel;
        texels([1, size[1], size[2]]).map(|at| start(at)..start(at) + size[0] * texel).collect()
    }

    fn get(&self, origin: Triple, size: Triple) -> Vec<u8> {
        self.rows(origin, size).into_iter().map(|row| &self.bytes[row]).collect::<Vec<_>>().concat()
    }

    fn set(&mut self, origin: Triple, size: Triple, packed: &[u8]) {
        for (row, new) in self.rows(origin, size).into_iter().zip(packed.chunks(size[0] * self.image.format.bytes())) {
            self.bytes[row].copy_from_slice(new);
        }
    }

    fn random_origin(&self, random: &mut fastrand::Rng, size: Triple) -> Triple {
        [0, 1, 2].map(|axis| random.usize(..=self.image.size[axis] - size[axis]))
    }

    #[track_caller]
    fn assert_same(&self) {
        assert!(self.image.read() == self.bytes, "{:?} {:x?} differs", self.image.shape, self.image.format);
    }
}

/// Rows of so many bytes in the host's memory.
#[derive(Clone, Copy)]
struct Rows {
    size: Triple,
    pitches: [usize; 2],
}

impl Rows {
    fn with_gaps(random: &mut fastrand::Rng, size: Triple, texel: usize) -> Self {
        let row = size[0] * texel + [0, 1, texel * 4][random.usize(..3)];
        let slice = row * size[1] + [0, 5, row][random.usize(..3)];
        Self { size: [size[0] * texel, size[1], size[2]], pitches: [row, slice] }
    }

    fn bytes(self) -> usize {
        self.starts().last().unwrap() + self.size[0]
    }

    fn starts(self) -> impl Iterator<Item = usize> {
        texels([1, self.size[1], self.size[2]]).map(move |[_, y, z]| y * self.pitches[0] + z * self.pitches[1])
    }

    fn gather(self, memory: &[u8]) -> Vec<u8> {
        self.starts().map(|start| &memory[start..][..self.size[0]]).collect::<Vec<_>>().concat()
    }

    fn scatter(self, memory: &mut [u8], packed: &[u8]) {
        let rows = self.starts().zip(packed.chunks(self.size[0]));
        rows.for_each(|(start, row)| memory[start..][..row.len()].copy_from_slice(row));
    }
}

fn write(random: &mut fastrand::Rng, own: &mut Mirrored, origin: Triple, size: Triple) {
    let rows = Rows::with_gaps(random, size, own.image.format.bytes());
    let host = random_bytes(random, rows.bytes());
    own.image.try_write(origin, size, own.image.shape.pitches(rows.pitches[0], rows.pitches[1]), &host).unwrap();
    own.set(origin, size, &rows.gather(&host));
}

fn read(random: &mut fastrand::Rng, own: &Mirrored, origin: Triple, size: Triple) {
    let rows = Rows::with_gaps(random, size, own.image.format.bytes());
    let mut wanted = random_bytes(random, rows.bytes());
    let mut host = wanted.clone();
    own.image.try_read(origin, size, own.image.shape.pitches(rows.pitches[0], rows.pitches[1]), &mut host).unwrap();
    rows.scatter(&mut wanted, &own.get(origin, size));
    assert!(host == wanted, "{:?}: a read of {size:?} at {origin:?}", own.image.shape);
}

fn fill(random: &mut fastrand::Rng, own: &mut Mirrored, origin: Triple, size: Triple) {
    let (colour, channels) = ([(); 4].map(|()| random.u32(..256)), own.image.format.channels().len());
    own.image.try_fill(origin, size, colour).unwrap();
    let width = own.image.format.bytes() / channels;
    let texel: Vec<_> = colour[..channels].iter().flat_map(|part| part.to_le_bytes()[..width].to_vec()).collect();
    own.set(origin, size, &texel.repeat(volume(size)));
}

fn map(random: &mut fastrand::Rng, own: &mut Mirrored, origin: Triple, size: Triple) {
    let flags = [CL_MAP_READ, CL_MAP_READ | CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION][random.usize(..3)];
    let (pointer, [row, slice]) = own.image.try_map(flags, origin, size).unwrap();
    let pitches = if own.image.shape == Shape::D1Array { [slice, 0] } else { [row, slice] };
    let rows = Rows { size: [size[0] * own.image.format.bytes(), size[1], size[2]], pitches };
    // SAFETY: the map holds these rows until it is closed.
    let memory = unsafe { std::slice::from_raw_parts_mut(pointer, rows.bytes()) };
    assert!(flags & CL_MAP_READ == 0 || rows.gather(memory) == own.get(origin, size), "a map of {size:?}");
    if flags != CL_MAP_READ {
        let new = random_bytes(random, volume(rows.size));
        rows.scatter(memory, &new);
        own.set(origin, size, &new);
    }
    own.image.try_unmap(pointer).unwrap();
}

/// Out to a buffer at any offset, and back in at another place.
fn copy_through_buffer(random: &mut fastrand::Rng, own: &mut Mirrored, origin: Triple, size: Triple) {
    let (offset, moved, target) =
        ([0, 3, 16][random.usize(..3)], own.get(origin, size), own.random_origin(random, size));
    let buffer = own.image.cl.zeros::<u8>(offset + moved.len() + 1);
    own.image.try_copy_to(origin, size, buffer.raw(), offset).unwrap();
    own.image.try_copy_from(target, size, buffer.raw(), offset).unwrap();
    own.set(target, size, &moved);
    let (wanted, Image { shape, format, .. }) = ([&vec![0; offset], &moved[..], &[0]].concat(), &own.image);
    assert!(buffer.read() == wanted, "{shape:?} {format:x?}: a copy of {size:?} at {origin:?} to offset {offset}");
}

#[test]
fn random_commands_on_every_type_match_the_host() {
    let (cl, mut random) = (Cl::new(), fastrand::Rng::with_seed(6));
    let random = &mut random;
    for format in [Format(CL_R, CL_UNSIGNED_INT8), Format(CL_RG, CL_UNSIGNED_INT16), Format(CL_RGBA, CL_UNSIGNED_INT32)]
    {
        let mut all = Shape::ALL.map(|shape| Mirrored::new(&cl, random, shape, format, shape.size([11, 5, 4])));
        for _ in 0..1500 {
            let (one, other) = (random.usize(..all.len()), random.usize(..all.len()));
            let size = all[one].image.size.map(|most| random.usize(1..=most));
            let origin = all[one].random_origin(random, size);
            match random.u8(..8) {
                0 => write(random, &mut all[one], origin, size),
                1 => read(random, &all[one], origin, size),
                2 => fill(random, &mut all[one], origin, size),
                3 => map(random, &mut all[one], origin, size),
                4 => copy_through_buffer(random, &mut all[one], origin, size),
                _ => {
                    let size = all[other].image.shape.size(size);
                    let target = all[other].random_origin(random, size);
                    let overlaps = one == other && (0..3).all(|axis| origin[axis].abs_diff(target[axis]) < size[axis]);
                    let code = all[one].image.try_copy(origin, size, &all[other].image, target).code();
                    assert_eq!(code, if overlaps { CL_MEM_COPY_OVERLAP } else { CL_SUCCESS });
                    if !overlaps {
                        let moved = all[one].get(origin, size);
                        all[other].set(target, size, &moved);
                    }
                }
            }
        }
        all.iter().for_each(Mirrored::assert_same);
    }
}

#[test]
fn large_commands_go_in_pieces() {
    let (cl, mut random) = (Cl::new(), fastrand::Rng::with_seed(7));
    let format = Format(CL_RGBA, CL_UNSIGNED_INT32);
    for (shape, size) in [(Shape::D2, [701, 503, 1]), (Shape::D3, [67, 71, 73]), (Shape::D2Array, [1500, 1, 200])] {
        let mut own = Mirrored::new(&cl, &mut random, shape, format, size);
        let part = size.map(|side| side - side / 20);
        for change in [write, fill, map, copy_through_buffer] {
            let origin = own.random_origin(&mut random, part);
            change(&mut random, &mut own, origin, part);
            read(&mut random, &own, [0; 3], size);
        }
    }
}

#[test]
fn transfers_reach_the_memory_of_a_map_at_any_alignment() {
    let (cl, mut random) = (Cl::new(), fastrand::Rng::with_seed(8));
    let (lender, size) = (Image::zeros(&cl, Shape::D1, R_UINT, [4096, 1, 1]), [9, 4, 3]);
    let (pointer, _) = lender.try_map(CL_MAP_WRITE, [0; 3], lender.size).unwrap();
    // SAFETY: the map has so many bytes until it is closed.
    let memory = unsafe { std::slice::from_raw_parts_mut(pointer, 4 * 4096) };
    let mut own = Mirrored::new(&cl, &mut random, Shape::D3, R_UINT, size);
    for start in (0..8).cycle().take(64) {
        let (rows, host) = (Rows::with_gaps(&mut random, size, 4), &mut memory[start..]);
        own.image.try_read([0; 3], size, rows.pitches, host).unwrap();
        assert_eq!(rows.gather(host), own.bytes);
        random.fill(host);
        own.image.try_write([0; 3], size, rows.pitches, host).unwrap();
        own.bytes = rows.gather(host);
    }
    own.assert_same();
    lender.try_unmap(pointer).unwrap();
}

#[test]
fn a_map_shows_the_texels_in_the_applications_own_memory() {
    let (cl, shape, size) = (Cl::new(), Shape::D2Array, [3, 2, 2]);
    let mut host: Vec<u32> = (0..24).collect();
    let descriptor = cl_image_desc { image_row_pitch: 16, image_slice_pitch: 48, ..shape.descriptor(size) };
    let start = host.as_mut_ptr();
    let handle = try_create(&cl, CL_MEM_USE_HOST_PTR, R_UINT, descriptor, start.cast()).unwrap();
    let image = Image { handle, cl: cl.clone(), shape, format: R_UINT, size };
    assert_eq!(image.read(), bytemuck::cast_slice(&[0u32, 1, 2, 4, 5, 6, 12, 13, 14, 16, 17, 18]));

    image.try_fill([1, 0, 1], [2, 2, 1], [99; 4]).unwrap();
    let (pointer, pitches) = image.try_map(CL_MAP_READ, [1, 0, 1], [2, 2, 1]).unwrap();
    assert_eq!((pointer, pitches), (start.wrapping_add(13).cast(), [16, 48]));
    assert_eq!(info!(clGetMemObjectInfo(image.raw(), CL_MEM_MAP_COUNT)).value::<u32>(), 1);
    assert_eq!(host[12..20], [12, 99, 99, 15, 16, 99, 99, 19]);
    image.try_unmap(pointer).unwrap().wait();
    assert_eq!(image.try_unmap(pointer).code(), CL_INVALID_VALUE);
}
