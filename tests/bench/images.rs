//! Kernels on images of four bytes a pixel.

use std::time::Duration;

use trefoil_tests::*;

use crate::{Bench, Row, assert_near, random_words, sample};

pub const ROWS: &[Row] = &[
    ("kernel_image_linear", |bench| {
        filter(bench, "enlarge", |x, y| {
            [0, 1].iter().flat_map(|i| [0, 1].map(|j| [(x + i) / 2, (y + j) / 2])).collect()
        })
    }),
    ("kernel_image_nearest", |bench| {
        filter(bench, "box_filter", |x, y| (0..25).map(|tap| [x + tap % 5 - 2, y + tap / 5 - 2]).collect())
    }),
];

pub fn image(
    cl: &Cl,
    access: cl_mem_flags,
    format: cl_image_format,
    side: usize,
    pixels: &mut [u32],
) -> ClResult<Owned> {
    let (flags, data) = (access | CL_MEM_COPY_HOST_PTR, pixels.as_mut_ptr().cast());
    let handle =
        create!(clCreateImage2D(cl.context(), flags, std::ptr::from_ref(&format).cast_mut(), side, side, 0, data));
    Ok(Owned::new(handle?, function!(clReleaseMemObject)))
}

/// Times a kernel that gives each pixel the mean of those at `sources`.
fn filter(bench: &Bench, name: &str, sources: fn(isize, isize) -> Vec<[isize; 2]>) -> Duration {
    let side = bench.size(512, 6000);
    let (mut input, mut output) = (random_words(side * side), vec![0u32; side * side]);
    let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNORM_INT8 };
    let [from, to] = [&mut input, &mut output]
        .map(|pixels| image(&bench.cl, CL_MEM_READ_WRITE, format, side, pixels).expect("an image"));
    let time = bench.time_kernel(name, &[&to, &from], &[side, side], &[]);
    let (origin, region, data) = ([0; 3], [side, side, 1], output.as_mut_ptr().cast());
    enqueue!(clEnqueueReadImage(bench.cl.queue(), to.raw(), CL_TRUE, origin.as_ptr(), region.as_ptr(), 0, 0, data))
        .expect("clEnqueueReadImage");
    for at in sample(input.len()) {
        let places = sources((at % side) as isize, (at / side) as isize);
        let clamped = places.iter().map(|place| place.map(|index| index.clamp(0, side as isize - 1) as usize));
        let red: f64 = clamped.map(|[x, y]| f64::from(input[y * side + x] as u8)).sum();
        assert_near(f64::from(output[at] as u8) / 255.0, red / places.len() as f64 / 255.0, 1.5 / 255.0);
    }
    time
}
