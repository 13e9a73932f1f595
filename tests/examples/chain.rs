//! Runs chains of 1,000 dependent launches, as many as its argument says, and prints the enqueuing thread's least time
//! for one launch. It reads no result, so it also runs on a simulated device that only checks its packets.

use std::time::Instant;

use trefoil_tests::*;

const LAUNCHES: u32 = 1000;

fn main() {
    let chains: u32 = std::env::args().nth(1).map_or(100, |text| text.parse().expect("a number of chains"));
    let cl = Cl::new();
    let (kernel, data) = (cl.kernel("kernel void f(global uint *p) { p[get_global_id(0)]++; }"), cl.zeros::<u32>(64));
    kernel.args(&[&data]);
    let chain = |_| {
        let start = Instant::now();
        (0..LAUNCHES).for_each(|_| kernel.run(&[64]));
        let time = start.elapsed() / LAUNCHES;
        cl.finish();
        time
    };
    println!("{:?} for each launch", (0..chains).map(chain).min().unwrap_or_default());
}
