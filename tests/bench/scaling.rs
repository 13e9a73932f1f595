//! How time and memory grow when there is ten times as much of something. Each measurement has a process of its own.

use std::io;
use std::process::Command;
use std::time::Instant;

use trefoil_tests::*;

use crate::Bench;

/// With the smaller of its two sizes.
type Case = (&'static str, usize, fn(&Bench, usize));

const CASES: &[Case] = &[
    ("kernels", 50, kernels),
    ("source_lines", 200, source_lines),
    ("live_buffers", 20_000, live_buffers),
    ("queued_commands", 20_000, queued_commands),
    ("waiting_events", 10_000, waiting_events),
    ("waiting_markers", 10_000, waiting_markers),
];

/// Prints the cases whose names are wanted.
pub fn run(is_wanted: impl Fn(&str) -> bool) -> io::Result<()> {
    println!("{:16} {:>8} {:>28} {:>28} {:>28}", "#", "size", "ms", "MiB", "the compiler's MiB");
    let mut resident = f64::INFINITY;
    for &(name, size, _) in CASES.iter().filter(|(name, ..)| is_wanted(name)) {
        let (small, large) = (measure_in_child(name, size)?, measure_in_child(name, 10 * size)?);
        print!("{name:16} {size:8}");
        for (small, large) in small.iter().zip(&large).skip(1) {
            let growth = if small.min(*large) > 0.0 { format!("{:.1}x", large / small) } else { String::new() };
            print!(" {small:10.1} {large:10.1} {growth:>6}");
        }
        println!();
        resident = resident.min(small[0]);
    }
    println!("resident {resident:.2} MiB");
    Ok(())
}

fn measure_in_child(name: &str, size: usize) -> io::Result<Vec<f64>> {
    let output = Command::new(std::env::current_exe()?).args(["--case-size", &size.to_string(), name]).output()?;
    if !output.status.success() {
        return Err(io::Error::other(format!("{name} failed: {}", String::from_utf8_lossy(&output.stderr))));
    }
    let text = String::from_utf8_lossy(&output.stdout);
    text.lines().last().unwrap_or_default().split(' ').map(|field| field.parse().map_err(io::Error::other)).collect()
}

/// Prints the process's memory after one launch, and then the case's time, what it adds to that, and its compilers' peak.
pub fn measure(name: &str, size: usize) {
    // A driver may detach its compiler, which then comes back to this process.
    // SAFETY: it only sets a flag of the process.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1) };
    let (bench, &(.., case)) = (Bench::new(), CASES.iter().find(|case| case.0 == name).expect("a known case"));
    let (kernel, values) = incrementer(&bench);
    kernel.run(&[1]);
    assert_eq!(values.read(), [1]);
    let (before, start) = (process_status("VmRSS:"), Instant::now());
    case(&bench, size);
    let (milliseconds, added) = (start.elapsed().as_secs_f64() * 1e3, process_status("VmHWM:") - before);
    let [before, added, compilers] = [before, added, largest_child_kib()].map(|kib| kib as f64 / 1024.0);
    println!("{before} {milliseconds} {added} {compilers}");
}

fn largest_child_kib() -> u64 {
    let peak = |entry: std::fs::DirEntry| {
        let status = std::fs::read_to_string(entry.path().join("status")).ok()?;
        let field = |name| status.lines().find_map(|it| it.strip_prefix(name)?.split_whitespace().next()?.parse().ok());
        field("VmHWM:").filter(|_| field("PPid:") == Some(u64::from(std::process::id())))
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(peak).max().unwrap_or(0)
}

fn incrementer(bench: &Bench) -> (Kernel, Buffer<u32>) {
    let (kernel, values) = (bench.program.kernel("increment"), bench.cl.zeros(1));
    kernel.arg(0, &values);
    (kernel, values)
}

fn out_of_order(bench: &Bench) -> Cl {
    bench.cl.with_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
}

/// Builds a new program, and launches each of its kernels.
fn kernels(bench: &Bench, count: usize) {
    let salt = fastrand::u32(..1 << 20);
    let kernel = |index| format!("kernel void k{index}(global uint *sum) {{ *sum += {salt} + {index}; }}\n");
    let (program, sum) = (bench.cl.build((0..count).map(kernel).collect::<String>(), ""), bench.cl.zeros::<u32>(1));
    (0..count).for_each(|index| program.kernel(&format!("k{index}")).args(&[&sum]).run(&[1]));
    assert_eq!(sum.read(), [(salt..).take(count).sum::<u32>()]);
}

/// Builds and launches one new kernel of so many statements.
fn source_lines(bench: &Bench, count: usize) {
    let terms: Vec<u32> = (0..count).map(|_| fastrand::u32(..)).collect();
    let body: String = terms.iter().map(|term| format!("value = (value ^ value >> 7) + {term}u;\n")).collect();
    let source = format!("kernel void long_one(global uint *out) {{ uint value = *out;\n{body} *out = value; }}");
    let out = bench.cl.zeros::<u32>(1);
    bench.cl.kernel(&source).args(&[&out]).run(&[1]);
    assert_eq!(out.read(), [terms.iter().fold(0u32, |value, term| (value ^ value >> 7).wrapping_add(*term))]);
}

/// Makes the buffers, launches a kernel on each, and releases them.
fn live_buffers(bench: &Bench, count: usize) {
    let (kernel, _) = incrementer(bench);
    let buffers: Vec<_> = (0..count as u32).map(|index| bench.cl.buffer(&[index; 64])).collect();
    buffers.iter().for_each(|buffer| kernel.arg(0, buffer).run(&[1]));
    crate::sample(count).for_each(|index| assert_eq!(buffers[index].read()[0] as usize, index + 1));
}

/// All the launches wait behind one user event.
fn queued_commands(bench: &Bench, count: usize) {
    let ((kernel, values), gate) = (incrementer(bench), bench.cl.user_event());
    bench.cl.marker(&[&gate]);
    (0..count).for_each(|_| kernel.run(&[1]));
    gate.set_status(CL_COMPLETE);
    assert_eq!(values.read(), [count as u32]);
}

/// Each marker of an out-of-order queue waits for a user event of its own, and one launch waits for them all.
fn waiting_events(bench: &Bench, count: usize) {
    let (cl, (kernel, values)) = (out_of_order(bench), incrementer(bench));
    let gates: Vec<_> = (0..count).map(|_| cl.user_event()).collect();
    let markers: Vec<_> = gates.iter().map(|gate| cl.marker(&[gate])).collect();
    let last = kernel.launch(Range { global: &[1], waits: &Vec::from_iter(&markers), ..Range::NONE });
    // In this order the launch's wait list ends one event at a time.
    for (gate, marker) in gates.iter().zip(&markers) {
        gate.set_status(CL_COMPLETE);
        marker.wait();
    }
    last.wait();
    assert_eq!(values.read(), [1]);
}

/// Each marker of an out-of-order queue follows all before it, and the first waits for a user event.
fn waiting_markers(bench: &Bench, count: usize) {
    let (cl, gate) = (out_of_order(bench), bench.cl.user_event());
    cl.marker(&[&gate]);
    let markers: Vec<_> = (0..count).map(|_| cl.marker(&[])).collect();
    assert!(markers.iter().all(|marker| marker.status() > CL_COMPLETE), "a marker did not wait");
    gate.set_status(CL_COMPLETE);
    cl.finish();
    assert!(markers.iter().all(|marker| marker.status() == CL_COMPLETE), "a marker did not end");
}
