//! Every addressing and filter mode, against the formulas of "Image Addressing and Filtering".

use trefoil_tests::*;

use crate::image::{Image, Shape, texels, volume};
use crate::texel::{Colour, Format, RGBA_FLOAT, RGBA8};

#[derive(Clone, Copy, Debug)]
struct Mode {
    normalized: bool,
    addressing: cl_addressing_mode,
    linear: bool,
}

impl Mode {
    fn all() -> impl Iterator<Item = Self> {
        let modes = (CL_ADDRESS_NONE..=CL_ADDRESS_MIRRORED_REPEAT).flat_map(|addressing| {
            (0..4).map(move |bits| Self { normalized: bits & 1 != 0, addressing, linear: bits & 2 != 0 })
        });
        modes.filter(|mode| mode.normalized || mode.addressing < CL_ADDRESS_REPEAT)
    }

    fn sampler(self, cl: &Cl) -> Owned {
        let filter = if self.linear { CL_FILTER_LINEAR } else { CL_FILTER_NEAREST };
        let handle = create!(clCreateSampler(cl.context(), self.normalized.into(), self.addressing, filter));
        Owned::new(handle.expect("clCreateSampler"), function!(clReleaseSampler))
    }

    fn literal(self) -> String {
        let addressing = ["NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT"];
        format!(
            "(CLK_NORMALIZED_COORDS_{}|CLK_ADDRESS_{}|CLK_FILTER_{})",
            if self.normalized { "TRUE" } else { "FALSE" },
            addressing[(self.addressing - CL_ADDRESS_NONE) as usize],
            if self.linear { "LINEAR" } else { "NEAREST" }
        )
    }

    /// The texels along one axis and their weights. `None` is the border.
    fn taps(self, coordinate: f32, size: usize) -> Vec<(Option<usize>, f64)> {
        let (size, position) = (size as i64, f64::from(coordinate) * if self.normalized { size as f64 } else { 1.0 });
        let address = |index: f64| match (self.addressing, index as i64) {
            (CL_ADDRESS_CLAMP, index) => (0..size).contains(&index).then_some(index),
            (CL_ADDRESS_REPEAT, index) => Some(index.rem_euclid(size)),
            (CL_ADDRESS_MIRRORED_REPEAT, index) => Some(index.rem_euclid(2 * size).min((!index).rem_euclid(2 * size))),
            (_, index) => Some(index.clamp(0, size - 1)),
        };
        let low = (position - 0.5).floor();
        let taps = match self.linear {
            true => vec![(low, 1.5 - position + low), (low + 1.0, position - 0.5 - low)],
            false => vec![(position.floor(), 1.0)],
        };
        taps.into_iter().map(|(index, weight)| (address(index).map(|index| index as usize), weight)).collect()
    }

    fn sample(self, image: &Image, bytes: &[u8], at: [f32; 4]) -> Colour {
        let (Image { shape, format, size, .. }, mut sum) = (image, [0.0; 4]);
        let taps = [0, 1, 2].map(|axis| match shape.layer_axis() == Some(axis) {
            true => vec![(Some((at[axis].round_ties_even() as usize).min(size[axis] - 1)), 1.0)],
            false if axis < shape.coordinates() => self.taps(at[axis], size[axis]),
            false => vec![(Some(0), 1.0)],
        });
        let border = vec![0; format.bytes()];
        for corner in texels([0, 1, 2].map(|axis| taps[axis].len())) {
            let [(x, a), (y, b), (z, c)] = [0, 1, 2].map(|axis| taps[axis][corner[axis]]);
            let index = x.zip(y).zip(z).map(|((x, y), z)| (z * size[1] + y) * size[0] + x);
            let colour = format.decode(index.map_or(&border, |index| &bytes[index * border.len()..][..border.len()]));
            (0..4).for_each(|part| sum[part] += a * b * c * colour[part]);
        }
        sum
    }

    /// Coordinates that are not so near a texel's edge that rounding may pick its neighbour. A layer may be any half.
    fn random_position(self, random: &mut fastrand::Rng, image: &Image) -> [f32; 4] {
        std::array::from_fn(|axis| {
            let size = *image.size.get(axis).unwrap_or(&1) as i32;
            if image.shape.layer_axis() == Some(axis) {
                return random.i32(-3..2 * size + 3) as f32 / 2.0;
            }
            let texel = if self.addressing == CL_ADDRESS_NONE { 0..size } else { -2 * size..3 * size };
            let position = random.i32(texel) as f32 + random.u8(1..16) as f32 / 16.0;
            if self.normalized { position / size as f32 } else { position }
        })
    }
}

fn sampling_kernel(cl: &Cl, shape: Shape, format: Format, coordinates: &str, literal: Option<Mode>) -> Kernel {
    let ((kind, suffix), sampler) = (format.kind(), literal.map_or("given".into(), Mode::literal));
    let source = format!(
        "kernel void sample(read_only IMAGE image, sampler_t given, global const float4 *at, global {kind}4 *out) {{
            const sampler_t sampler = {sampler};
            size_t i = get_global_id(0);
            out[i] = read_image{suffix}(image, sampler, AT(convert_{coordinates}4_rtn(at[i])));
        }}"
    );
    cl.kernel_with(source, &shape.options())
}

#[track_caller]
fn assert_samples(kernel: &Kernel, image: &Image, mode: Mode, positions: &[[f32; 4]]) {
    // Hardware has eight bits for each weight, and the specification sets no bound on filtering.
    let tolerance = if mode.linear { 1.0 / 64.0 } else { 1e-6 };
    assert_within(tolerance, kernel, image, mode, positions);
}

#[track_caller]
fn assert_within(tolerance: f64, kernel: &Kernel, image: &Image, mode: Mode, positions: &[[f32; 4]]) {
    let (cl, bytes, format) = (&image.cl, image.read(), image.format);
    let (at, out) = (cl.buffer(positions), cl.zeros::<[u32; 4]>(positions.len()));
    kernel.args(&[image, &mode.sampler(cl), &at, &out]).run(&[positions.len()]);
    for (&at, read) in positions.iter().zip(out.read()) {
        let (wanted, read) = (mode.sample(image, &bytes, at), format.colour(read));
        let is_near = (0..4).all(|part| (wanted[part] - read[part]).abs() <= tolerance);
        assert!(is_near, "{:?} {format:x?} {mode:x?} at {at:?}: {read:?}, not {wanted:?}", image.shape);
    }
}

fn random_image(cl: &Cl, random: &mut fastrand::Rng, shape: Shape, format: Format) -> Image {
    let size = shape.size([7, 5, 3]);
    Image::new(cl, CL_MEM_READ_ONLY, shape, format, size, &format.random(random, volume(size)))
}

fn sampled_shapes() -> impl Iterator<Item = Shape> + Clone {
    Shape::ALL.into_iter().filter(|&shape| shape != Shape::D1Buffer)
}

#[test]
fn sampler_arguments_address_and_filter_every_type() {
    let (cl, mut random) = (Cl::new(), fastrand::Rng::with_seed(2));
    let others = [Format(CL_R, CL_HALF_FLOAT), Format(CL_A, CL_UNORM_INT16), Format(CL_sBGRA, CL_UNORM_INT8)];
    for shape in sampled_shapes() {
        let kernel = sampling_kernel(&cl, shape, RGBA8, "float", None);
        for format in [RGBA8, RGBA_FLOAT, Format(CL_RG, CL_SNORM_INT8)].into_iter().chain(others) {
            let image = random_image(&cl, &mut random, shape, format);
            for mode in Mode::all() {
                let positions: Vec<_> = (0..128).map(|_| mode.random_position(&mut random, &image)).collect();
                assert_samples(&kernel, &image, mode, &positions);
            }
        }
    }
}

#[test]
fn every_sampler_works_as_a_literal() {
    let (cl, mut random) = (Cl::new(), fastrand::Rng::with_seed(3));
    for (mode, shape) in Mode::all().zip(sampled_shapes().cycle()) {
        let image = random_image(&cl, &mut random, shape, RGBA_FLOAT);
        let positions: Vec<_> = (0..128).map(|_| mode.random_position(&mut random, &image)).collect();
        assert_samples(&sampling_kernel(&cl, shape, RGBA_FLOAT, "float", Some(mode)), &image, mode, &positions);
    }
}

#[test]
fn integer_coordinates_clamp_however_far_out_they_are() {
    let (cl, mut random) = (Cl::new(), fastrand::Rng::with_seed(4));
    let formats = [Format(CL_RGBA, CL_SIGNED_INT16), Format(CL_R, CL_UNSIGNED_INT8), Format(CL_RA, CL_FLOAT)];
    for (shape, format) in sampled_shapes().zip(formats.into_iter().cycle()) {
        let (image, kernel) =
            (random_image(&cl, &mut random, shape, format), sampling_kernel(&cl, shape, format, "int", None));
        let mut coordinate = || if random.u8(..8) == 0 { random.i32(..) >> 8 << 8 } else { random.i32(-1..8) } as f32;
        let positions: Vec<_> = (0..512).map(|_| std::array::from_fn(|_| coordinate())).collect();
        for addressing in [CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE] {
            assert_samples(&kernel, &image, Mode { normalized: false, addressing, linear: false }, &positions);
        }
    }
}

#[test]
fn filtering_bytes_is_accurate_to_one_step() {
    let (cl, mut random) = (Cl::new(), fastrand::Rng::with_seed(9));
    let mode = Mode { normalized: false, addressing: CL_ADDRESS_CLAMP_TO_EDGE, linear: true };
    let image = random_image(&cl, &mut random, Shape::D3, RGBA8);
    // No hardware has to round the weights at a texel's corner.
    let corners: Vec<_> = texels(image.size).map(|[x, y, z]| [x as f32, y as f32, z as f32, 0.0]).collect();
    assert_within(1.0 / 255.0, &sampling_kernel(&cl, Shape::D3, RGBA8, "float", None), &image, mode, &corners);
}

#[test]
fn the_nearest_texel_is_exact_at_its_very_edges() {
    let (cl, mut random) = (Cl::new(), fastrand::Rng::with_seed(5));
    let size = [16384, 1, 1];
    let image = Image::new(&cl, 0, Shape::D2, RGBA8, size, &RGBA8.random(&mut random, volume(size)));
    let around = |edge: f32| [f32::from_bits(edge.to_bits() - 1), edge, f32::from_bits(edge.to_bits() + 1), -edge];
    let edges = [1e-30, 1.0, 2.0, 255.0, 8191.0, 16383.0, 16384.0, 1e30];
    let positions: Vec<_> = edges.into_iter().flat_map(around).map(|x| [x, 0.0, 0.0, 0.0]).collect();
    let kernel = sampling_kernel(&cl, Shape::D2, RGBA8, "float", None);
    for addressing in [CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE] {
        assert_samples(&kernel, &image, Mode { normalized: false, addressing, linear: false }, &positions);
    }
}
