//! A hundred short launches, enqueued one by one and as a command buffer.

use std::time::{Duration, Instant};

use crate::{Bench, Row};

pub const ROWS: &[Row] = &[
    ("hundred_enqueued", |bench| hundred(bench, &["increment"], false).whole),
    ("hundred_enqueued_host", |bench| hundred(bench, &["increment"], false).host),
    ("hundred_alternating", |bench| hundred(bench, &["increment", "increment_mirrored"], false).whole),
    ("hundred_alternating_host", |bench| hundred(bench, &["increment", "increment_mirrored"], false).host),
];

pub const REPLAYED_ROWS: &[Row] = &[
    ("hundred_replayed", |bench| hundred(bench, &["increment"], true).whole),
    ("hundred_replayed_host", |bench| hundred(bench, &["increment"], true).host),
];

const LAUNCHES: usize = 100;
const ITEMS: usize = 64;

struct Times {
    /// Until all is enqueued and flushed.
    host: Duration,
    whole: Duration,
}

/// The kernels take turns.
fn hundred(bench: &Bench, names: &[&str], replays: bool) -> Times {
    let values = bench.cl.zeros::<u32>(ITEMS);
    let kernels: Vec<_> = names.iter().map(|name| bench.program.kernel(name)).collect();
    kernels.iter().for_each(|kernel| _ = kernel.arg(0, &values));
    let launches = || kernels.iter().cycle().take(LAUNCHES);
    let list = replays.then(|| {
        let list = bench.cl.command_buffer(&[0]);
        launches().for_each(|kernel| list.launch(kernel, &[ITEMS]));
        list.finalise();
        list
    });
    let mut host = Vec::new();
    let whole = bench.time(101, || {
        let start = Instant::now();
        match &list {
            Some(list) => drop(list.try_enqueue(&bench.cl, &[]).unwrap()),
            None => launches().for_each(|kernel| kernel.run(&[ITEMS])),
        }
        bench.cl.flush();
        host.push(start.elapsed());
    });
    assert_eq!(values.read(), [(host.len() * LAUNCHES) as u32; ITEMS]);
    host.sort();
    Times { host: host[host.len() / 2], whole }
}
