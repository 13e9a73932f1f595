//! Times the benchmark's launch rows in bare Vulkan, on the first device. No driver on top of Vulkan can start the same
//! dispatches sooner.

mod device;
mod kernel;

use std::error::Error;
use std::time::{Duration, Instant};

use ash::vk::Pipeline;

use self::device::Device;
use self::kernel::{ITEMS, MATRICES, SIDE};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const RUNS: usize = 201;

/// The medians of the time until the launches are submitted, and until they have ended.
fn time(device: &mut Device, kernels: &[Pipeline], launches: usize, groups: u32) -> Result<[Duration; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..RUNS {
        device.begin()?;
        let start = Instant::now();
        device.submit_launches(kernels, launches, groups)?;
        times[0].push(start.elapsed());
        device.wait()?;
        times[1].push(start.elapsed());
    }
    Ok(times.map(|mut times| *times.select_nth_unstable(RUNS / 2).1))
}

fn product(device: &mut Device) -> Result<Duration> {
    let (n, [left, right, result, _]) = (SIDE as usize, MATRICES.map(|word| word as usize));
    // Small whole numbers keep every sum exact.
    let factor = |word: usize| (word * word % 97) as f32;
    (left..result).for_each(|word| device.words()[word] = factor(word).to_bits());
    let kernel = device.pipeline(&kernel::product()?)?;
    let [_, time] = time(device, &[kernel], 1, SIDE)?;
    for (at, &bits) in device.words()[result..].iter().enumerate() {
        let wanted: f32 = (0..n).map(|k| factor(left + at / n * n + k) * factor(right + k * n + at % n)).sum();
        assert_eq!(f32::from_bits(bits), wanted, "element {at} of the product");
    }
    Ok(time)
}

fn main() -> Result<()> {
    let mut device = Device::open()?;
    let increments = [device.pipeline(&kernel::increment(0)?)?, device.pipeline(&kernel::increment(ITEMS - 1)?)?];
    let [_, one] = time(&mut device, &increments, 1, 1)?;
    let status = std::fs::read_to_string("/proc/self/status")?;
    let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next());
    let resident_kib: f64 = resident.ok_or("the process's status has no VmRSS")?.parse()?;
    let [host, hundred] = time(&mut device, &increments, 100, 1)?;
    assert_eq!(device.words()[0] as usize, RUNS * 101, "a launch was lost");
    let rows = [("launch_finish", one), ("hundred_alternating", hundred), ("hundred_alternating_host", host)];
    for (name, time) in rows.into_iter().chain([("kernel_product_small", product(&mut device)?)]) {
        println!("{name:24} {:12.2} us", time.as_secs_f64() * 1e6);
    }
    println!("{:24} {:12.2} MiB", "resident", resident_kib / 1024.0);
    Ok(())
}
