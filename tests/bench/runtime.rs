//! Transfers, launches and builds.

use std::time::Duration;

use trefoil_tests::*;

use crate::{Bench, RUNS, Row, random_words};

pub const ROWS: &[Row] = &[
    ("round_trip_64k", |bench| round_trip(bench, 1 << 14)),
    ("round_trip_4m", |bench| round_trip(bench, 1 << 20)),
    ("map_4k", |bench| map(bench, 1 << 10)),
    ("map_32m", |bench| map(bench, 1 << 23)),
    ("create_with_data", create_with_data),
    ("fill", fill),
    ("copy", copy),
    ("rectangle", rectangle),
    ("launch_profiled", profiled),
    ("launch_threads", threads),
    ("build_many_kernels", many_kernels),
];

fn incrementer(bench: &Bench, values: &Buffer<u32>) -> Kernel {
    let kernel = bench.program.kernel("increment");
    kernel.arg(0, values);
    kernel
}

#[track_caller]
fn assert_all(values: &[u32], wanted: usize) {
    assert!(values.iter().all(|&value| value as usize == wanted), "not every result is {wanted}");
}

fn round_trip(bench: &Bench, count: usize) -> Duration {
    let (mut host, values) = (vec![0u32; count], bench.cl.zeros(count));
    let kernel = incrementer(bench, &values);
    let time = bench.time(51, || {
        values.write(0, &host);
        kernel.run(&[count]);
        let (queue, data) = (bench.cl.queue(), host.as_mut_ptr().cast());
        check(call!(clEnqueueReadBuffer(queue, values.raw(), CL_TRUE, 0, count * 4, data, 0, null(), null_mut())))
            .unwrap();
    });
    assert_all(&host, 52);
    time
}

fn map(bench: &Bench, count: usize) -> Duration {
    let (queue, values) = (bench.cl.queue(), bench.cl.zeros::<u32>(count));
    let kernel = incrementer(bench, &values);
    let time = bench.time(21, || {
        kernel.run(&[count]);
        let flags = CL_MAP_READ | CL_MAP_WRITE;
        let mapped =
            create!(clEnqueueMapBuffer(queue, values.raw(), CL_TRUE, flags, 0, count * 4, 0, null(), null_mut()));
        let mapped = mapped.expect("a map");
        // SAFETY: the map covers `count` words until the next call.
        unsafe { std::slice::from_raw_parts_mut(mapped.cast::<u32>(), count) }.iter_mut().for_each(|value| *value += 1);
        check(call!(clEnqueueUnmapMemObject(queue, values.raw(), mapped, 0, null(), null_mut()))).unwrap();
    });
    assert_all(&values.read(), 44);
    time
}

fn create_with_data(bench: &Bench) -> Duration {
    let (host, mut last) = (vec![6u32; 1 << 22], None);
    let time = bench.time(RUNS, || {
        let values = last.insert(bench.cl.buffer(&host));
        incrementer(bench, values).run(&[host.len()]);
    });
    assert_all(&last.expect("a run").read(), 7);
    time
}

fn fill(bench: &Bench) -> Duration {
    let (count, pattern) = (bench.size(1 << 22, 1 << 26), [1u32, 2, 3, 4]);
    let values = bench.cl.zeros::<[u32; 4]>(count / 4);
    let time = bench.time(RUNS, || {
        enqueue!(clEnqueueFillBuffer(bench.cl.queue(), values.raw(), pattern.as_ptr().cast(), 16, 0, count * 4))
            .unwrap();
    });
    assert!(values.read().iter().all(|&value| value == pattern), "the fill is wrong");
    time
}

fn copy(bench: &Bench) -> Duration {
    let input = random_words(bench.size(1 << 22, 1 << 26));
    let (from, to) = (bench.cl.buffer(&input), bench.cl.zeros::<u32>(input.len()));
    let time = bench.time(RUNS, || {
        enqueue!(clEnqueueCopyBuffer(bench.cl.queue(), from.raw(), to.raw(), 0, 0, input.len() * 4)).unwrap();
    });
    assert!(to.read() == input, "the copy is wrong");
    time
}

/// Reads a narrow band of a matrix's columns, as a halo exchange does.
fn rectangle(bench: &Bench) -> Duration {
    let (side, band) = (bench.size(2048, 8192), 12);
    let (input, mut output) = (random_words(side * side), vec![0u32; side * band]);
    let (matrix, origin, region) = (bench.cl.buffer(&input), [0; 3], [band * 4, side, 1]);
    let time = bench.time(RUNS, || {
        let (queue, origin, data) = (bench.cl.queue(), origin.as_ptr(), output.as_mut_ptr().cast());
        let region = region.as_ptr();
        enqueue!(clEnqueueReadBufferRect(
            queue,
            matrix.raw(),
            CL_TRUE,
            origin,
            origin,
            region,
            side * 4,
            0,
            0,
            0,
            data
        ))
        .unwrap();
    });
    assert!(output.chunks(band).zip(input.chunks(side)).all(|(got, row)| *got == row[..band]), "the band is wrong");
    time
}

const LAUNCHES: usize = 500;

/// The time per launch, when each one's device time is asked for.
fn profiled(bench: &Bench) -> Duration {
    let (cl, values) = (bench.cl.with_queue(CL_QUEUE_PROFILING_ENABLE), bench.cl.zeros(256));
    let (kernel, range) = (incrementer(bench, &values), Range { global: &[256], on: Some(&cl), ..Range::NONE });
    let time = bench.time(RUNS, || {
        let events: Vec<Event> = (0..LAUNCHES).map(|_| kernel.launch(range)).collect();
        cl.finish();
        for event in events {
            let [start, end] =
                [CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END].map(|at| event.profile(at).value::<u64>());
            assert!(start <= end, "a launch ended before it started");
        }
    });
    assert_all(&values.read(), (RUNS + 1) * LAUNCHES);
    time / LAUNCHES as u32
}

/// The time per launch, with four threads that each have a queue.
fn threads(bench: &Bench) -> Duration {
    let worker = |_| {
        let (cl, values) = (bench.cl.with_queue(0), bench.cl.zeros::<u32>(256));
        (incrementer(bench, &values), cl, values)
    };
    let workers: Vec<_> = (0..4).map(worker).collect();
    let time = bench.time(RUNS, || {
        std::thread::scope(|scope| {
            for (kernel, cl, _) in &workers {
                scope.spawn(move || {
                    let range = Range { global: &[256], on: Some(cl), ..Range::NONE };
                    (0..LAUNCHES).for_each(|_| drop(kernel.launch(range)));
                    cl.finish();
                });
            }
        });
    });
    workers.iter().for_each(|(_, _, values)| assert_all(&values.read(), (RUNS + 1) * LAUNCHES));
    time / (workers.len() * LAUNCHES) as u32
}

/// From a source of 200 kernels that no cache has seen, to the results of ten of them.
fn many_kernels(bench: &Bench) -> Duration {
    bench.time(3, || {
        let salt = fastrand::u32(..);
        let kernel = |index: u32| {
            format!(
                "kernel void k{index}(global uint *values, uint rounds) {{
                    uint value = values[get_global_id(0)];
                    for (uint round = 0; round < rounds; round++) value = rotate(value, {index}u) + {salt}u;
                    values[get_global_id(0)] = value;
                }}\n"
            )
        };
        let (program, values) =
            (bench.cl.build((0..200).map(kernel).collect::<String>(), ""), bench.cl.zeros::<u32>(64));
        let mut wanted = 0u32;
        for index in (0..200).step_by(20) {
            program.kernel(&format!("k{index}")).args(&[&values, &3u32]).run(&[64]);
            wanted = (0..3).fold(wanted, |value, _| value.rotate_left(index).wrapping_add(salt));
        }
        assert_all(&values.read(), wanted as usize);
    })
}
