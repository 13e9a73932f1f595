//! A hundred short launches, enqueued one by one and as a command buffer.

use std::time::{Duration, Instant};

use crate::{Bench, Row};

pub const ROWS: &[Row] = &[
    ("hundred_enqueued", |bench| hundred(bench, false).whole),
    ("hundred_enqueued_host", |bench| hundred(bench, false).host),
    ("hundred_replayed", |bench| hundred(bench, true).whole),
    ("hundred_replayed_host", |bench| hundred(bench, true).host),
];

const LAUNCHES: usize = 100;
const ITEMS: usize = 64;

struct Times {
    /// Until all is enqueued and flushed.
    host: Duration,
    whole: Duration,
}

fn hundred(bench: &Bench, replays: bool) -> Times {
    let (values, kernel) = (bench.cl.zeros::<u32>(ITEMS), bench.program.kernel("increment"));
    let list = bench.cl.command_buffer(&[0]);
    (0..LAUNCHES).for_each(|_| list.launch(kernel.arg(0, &values), &[ITEMS]));
    list.finalise();
    let mut host = Vec::new();
    let whole = bench.time(101, || {
        let start = Instant::now();
        match replays {
            true => drop(list.try_enqueue(&bench.cl, &[]).unwrap()),
            false => (0..LAUNCHES).for_each(|_| kernel.run(&[ITEMS])),
        }
        bench.cl.flush();
        host.push(start.elapsed());
    });
    assert_eq!(values.read(), [(host.len() * LAUNCHES) as u32; ITEMS]);
    host.sort();
    Times { host: host[host.len() / 2], whole }
}
