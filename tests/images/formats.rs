//! Every format that the device offers: read and written by kernels, and filled.

use std::collections::HashMap;

use trefoil_tests::*;

use crate::image::{Image, Shape, texels, volume};
use crate::texel::{Format, supported, to_srgb};

const SOURCE: &str = "
    #define HERE AT((int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0))
    kernel void read(read_only IMAGE image, global COLOUR *colours) {
        colours[get_global_linear_id()] = READ(image, HERE);
    }
    kernel void write(write_only IMAGE image, global const COLOUR *colours) {
        write_image(image, HERE, colours[get_global_linear_id()]);
    }
    kernel void swap(read_write IMAGE image, global COLOUR *colours) {
        COLOUR old = READ(image, HERE);
        write_image(image, HERE, colours[get_global_linear_id()]);
        colours[get_global_linear_id()] = old;
    }";

/// One kernel for each kind of channel. It meets so many formats that it ends up with code for any.
struct Kernels {
    cl: Cl,
    shape: Shape,
    name: &'static str,
    built: HashMap<&'static str, Kernel>,
}

impl Kernels {
    fn new(cl: &Cl, shape: Shape, name: &'static str) -> Self {
        Self { cl: cl.clone(), shape, name, built: HashMap::new() }
    }

    fn run(&mut self, image: &Image, colours: &[[u32; 4]]) -> Vec<[u32; 4]> {
        let (kind, suffix) = image.format.kind();
        let kernel = self.built.entry(kind).or_insert_with(|| {
            let names = format!("-DCOLOUR={kind}4 -DREAD=read_image{suffix} -Dwrite_image=write_image{suffix}");
            self.cl.build(SOURCE, &format!("{} {names}", self.shape.options())).kernel(self.name)
        });
        let colours = self.cl.buffer(colours);
        kernel.args(&[image, &colours]).run(&image.size);
        colours.read()
    }
}

/// Colours in and beyond the format's range.
fn random_colours(random: &mut fastrand::Rng, format: Format, count: usize) -> Vec<[u32; 4]> {
    let mut part = || match (format.kind().0, random.u8(..16)) {
        ("float", 0) => [0.0, 1.0, -1.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN][random.usize(..6)].to_bits(),
        ("float", _) => (random.f32() * 2.6 - 1.3).to_bits(),
        _ => (random.i32(..) >> random.u8(..32)) as u32,
    };
    (0..count).map(|_| std::array::from_fn(|_| part())).collect()
}

#[track_caller]
fn assert_read(image: &Image, bytes: &[u8], colours: &[[u32; 4]]) {
    let format = image.format;
    for ((texel, &colour), at) in bytes.chunks(format.bytes()).zip(colours).zip(texels(image.size)) {
        let (wanted, read) = (format.stored(texel), format.colour(colour));
        let is_right = |part: usize| match format.range(part) {
            (_, _, step) if format.is_srgb() && part < 3 => (to_srgb(read[part]) - wanted[part]).abs() <= 0.5 * step,
            (_, most, _) if most == 1.0 && wanted[part].abs() != 1.0 => {
                (read[part] - wanted[part]).abs() <= 1.5 * f64::from(f32::EPSILON) * wanted[part].abs()
            }
            _ => read[part] == wanted[part],
        };
        assert!((0..4).all(is_right), "{:?} {format:x?} at {at:?}: {read:?}, not {wanted:?}", image.shape);
    }
}

#[track_caller]
fn assert_written(image: &Image, colours: &[[u32; 4]]) {
    let format = image.format;
    for ((texel, &colour), at) in image.read().chunks(format.bytes()).zip(colours).zip(texels(image.size)) {
        let (stored, given) = (format.stored(texel), format.colour(colour));
        let is_right = |part: usize| {
            let (least, most, step) = format.range(part);
            let wanted = if format.is_srgb() && part < 3 { to_srgb(given[part]) } else { given[part] };
            let error = (stored[part] - wanted.clamp(least, most)).abs();
            match format.1 {
                _ if wanted.is_nan() => {
                    if step == 0.0 {
                        stored[part].is_nan()
                    } else {
                        stored[part] == 0.0
                    }
                }
                CL_HALF_FLOAT if wanted.is_finite() => error <= (wanted.abs() / 1024.0).max(2f64.powi(-14)),
                _ => stored[part] == wanted || error <= 0.6 * step,
            }
        };
        let all_right = format.channels().iter().all(|parts| is_right(parts[0]));
        assert!(all_right, "{:?} {format:x?} at {at:?}: {given:?} became {stored:?}", image.shape);
    }
}

/// Calls `test` with an image of random texels in each format. The shapes that share their code with another have only
/// a few of the formats.
fn for_images(flags: cl_mem_flags, name: &'static str, test: impl Fn(&mut Kernels, &Image, &[u8], &[[u32; 4]])) {
    let (cl, mut random) = (Cl::new(), fastrand::Rng::with_seed(1));
    for shape in Shape::ALL {
        let (mut kernels, size) = (Kernels::new(&cl, shape, name), shape.size([37, 3, 2]));
        let mut formats = supported(&cl, flags, if shape == Shape::D2Buffer { Shape::D1Buffer } else { shape });
        if !matches!(shape, Shape::D2 | Shape::D1Buffer) {
            random.shuffle(&mut formats);
            formats.truncate(3);
        }
        for format in formats {
            let bytes = format.random(&mut random, volume(size));
            let image = Image::new(&cl, flags & !CL_MEM_KERNEL_READ_AND_WRITE, shape, format, size, &bytes);
            test(&mut kernels, &image, &bytes, &random_colours(&mut random, format, volume(size)));
        }
    }
}

#[test]
fn kernels_read_every_format() {
    for_images(CL_MEM_READ_ONLY, "read", |kernels, image, bytes, colours| {
        assert_read(image, bytes, &kernels.run(image, colours));
    });
}

#[test]
fn kernels_write_every_format() {
    for_images(CL_MEM_WRITE_ONLY, "write", |kernels, image, _, colours| {
        kernels.run(image, colours);
        assert_written(image, colours);
    });
}

#[test]
fn one_kernel_reads_and_writes_every_format() {
    for_images(CL_MEM_KERNEL_READ_AND_WRITE, "swap", |kernels, image, bytes, colours| {
        assert_read(image, bytes, &kernels.run(image, colours));
        assert_written(image, colours);
    });
}

#[test]
fn every_way_to_read_srgb_gives_the_same_bits() {
    let (cl, format, bytes) =
        (Cl::new(), Format(CL_sRGBA, CL_UNORM_INT8), (0..=255).flat_map(|it| [it; 4]).collect::<Vec<u8>>());
    let [first, others @ ..] =
        [(Shape::D1, "read"), (Shape::D1Buffer, "read"), (Shape::D2, "swap")].map(|(shape, name)| {
            Kernels::new(&cl, shape, name).run(&Image::new(&cl, 0, shape, format, [256, 1, 1], &bytes), &[[0; 4]; 256])
        });
    assert!(others.iter().all(|other| *other == first));
}

#[test]
fn srgb_alpha_is_rounded_to_the_nearest_even_byte() {
    let cl = Cl::new();
    let ties = (0..255u8).map(|byte| ((f32::from(byte) + 0.5) / 255.0).to_bits());
    let colours: Vec<_> = ties.flat_map(|tie| [tie - 1, tie, tie + 1]).map(|alpha| [0, 0, 0, alpha]).collect();
    let wanted: Vec<_> = colours.iter().map(|it| (f32::from_bits(it[3]) * 255.0).round_ties_even() as u8).collect();
    let (mut kernels, size) = (Kernels::new(&cl, Shape::D2, "write"), [colours.len(), 1, 1]);
    for format in supported(&cl, CL_MEM_WRITE_ONLY, Shape::D2).into_iter().filter(|format| format.is_srgb()) {
        let image = Image::new(&cl, CL_MEM_WRITE_ONLY, Shape::D2, format, size, &vec![0; 4 * colours.len()]);
        kernels.run(&image, &colours);
        assert_eq!(Vec::from_iter(image.read().chunks(4).map(|texel| texel[3])), wanted, "{format:x?}");
    }
}

#[test]
fn a_fill_converts_its_colour_to_every_format() {
    for_images(CL_MEM_READ_ONLY, "", |_, image, _, colours| {
        for (at, &colour) in texels(image.size).zip(&colours[..20]) {
            image.try_fill(at, [1; 3], colour).unwrap();
        }
        assert_written(image, &colours[..20]);
    });
}

#[test]
fn the_required_formats_are_offered_for_every_type() {
    let cl = Cl::new();
    let integers = CL_SIGNED_INT8..=CL_UNSIGNED_INT32;
    let types = integers.chain([CL_UNORM_INT8, CL_UNORM_INT16, CL_HALF_FLOAT, CL_FLOAT]);
    let plain = types.flat_map(|data_type| [Format(CL_R, data_type), Format(CL_RGBA, data_type)]);
    let required: Vec<_> = plain.chain([CL_BGRA, CL_sRGBA].map(|order| Format(order, CL_UNORM_INT8))).collect();
    for shape in Shape::ALL {
        for flags in [CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY, CL_MEM_READ_WRITE, CL_MEM_KERNEL_READ_AND_WRITE] {
            let offered = supported(&cl, flags, shape);
            assert!(required.iter().all(|format| offered.contains(format)), "{shape:?} has {offered:x?}");
            let has_depth = [CL_UNORM_INT16, CL_FLOAT].map(|data_type| offered.contains(&Format(CL_DEPTH, data_type)));
            assert_eq!(has_depth, [matches!(shape, Shape::D2 | Shape::D2Buffer | Shape::D2Array); 2]);
        }
    }
}
