//! Times the benchmark's launch rows in bare Vulkan, on the first device. No driver on top of Vulkan can start the same
//! dispatches sooner.

mod device;
mod kernel;

use std::error::Error;
use std::time::{Duration, Instant};

use self::device::Device;

const RUNS: usize = 201;

/// The medians of the time until the launches are submitted, and until they have ended.
fn time(device: &mut Device, launches: usize) -> Result<[Duration; 2], Box<dyn Error>> {
    let (before, mut times) = (device.counter(), [Vec::new(), Vec::new()]);
    for _ in 0..RUNS {
        device.begin()?;
        let start = Instant::now();
        device.submit_launches(launches)?;
        times[0].push(start.elapsed());
        device.wait()?;
        times[1].push(start.elapsed());
    }
    assert_eq!((device.counter() - before) as usize, RUNS * launches, "a launch was lost");
    Ok(times.map(|mut times| *times.select_nth_unstable(RUNS / 2).1))
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut device = Device::open()?;
    let [_, one] = time(&mut device, 1)?;
    let status = std::fs::read_to_string("/proc/self/status")?;
    let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next());
    let resident_kib: f64 = resident.ok_or("the process's status has no VmRSS")?.parse()?;
    let [host, hundred] = time(&mut device, 100)?;
    for (name, time) in [("launch_finish", one), ("hundred_alternating", hundred), ("hundred_alternating_host", host)] {
        println!("{name:24} {:12.2} us", time.as_secs_f64() * 1e6);
    }
    println!("{:24} {:12.2} MiB", "resident", resident_kib / 1024.0);
    Ok(())
}
