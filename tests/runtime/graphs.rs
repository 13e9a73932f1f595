//! Seeded random graphs of commands, over several queues and threads, against a sequential model.
//!
//! A command names in its wait list only what OpenCL needs it to, so the driver must find all other conflicts itself.
//! `GRAPH_SEEDS=N` makes a longer run.

use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use trefoil_tests::*;

use crate::{Commands, Random, assert_same, with_each_memory};

const MIX: &str = "kernel void mix(global uint *to, global const uint *from, uint to_start, uint from_start, uint n) {
    size_t i = get_global_id(0);
    to[to_start + i] = 3 * to[to_start + i] + from[from_start + i] + n;
}";

/// In words. The last is large enough to be moved in pieces.
const SIZES: [usize; 6] = [256, 1024, 1024, 4096, 40_000, 400_000];
const QUEUES: [cl_command_queue_properties; 4] =
    [0, 0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE];

/// A command's queue and event.
type Done = (usize, Arc<Event>);

/// A buffer, and what it holds once all commands so far have run.
struct Tracked {
    /// The whole buffer and some sub-buffers, each with its first word.
    views: Vec<(usize, Buffer<u32>)>,
    model: Vec<u32>,
    writer: Option<Done>,
    readers: Vec<Done>,
}

/// Some words of a tracked buffer, seen through one of its views.
#[derive(Clone, Copy)]
struct Place {
    view: usize,
    in_view: usize,
    in_model: usize,
}

impl Tracked {
    fn new(cl: &Cl, model: Vec<u32>) -> Self {
        let (whole, size) = (cl.buffer(&model), model.len());
        let starts = [size / 8 / 32 * 32, size / 2 / 32 * 32];
        let mut views: Vec<_> = starts.iter().map(|&start| (start, whole.part(start..size))).collect();
        views.push((0, whole));
        Self { views, model, writer: None, readers: Vec::new() }
    }

    fn place(&self, count: usize, align: usize, random: &mut Random) -> Place {
        let in_model = random.below(self.model.len() - count + 1) / align * align;
        let views: Vec<_> = (0..self.views.len()).filter(|&view| self.views[view].0 <= in_model).collect();
        let view = views[random.below(views.len())];
        Place { view, in_view: in_model - self.views[view].0, in_model }
    }

    fn buffer(&self, place: Place) -> &Buffer<u32> {
        &self.views[place.view].1
    }

    fn words(&mut self, place: Place, count: usize) -> &mut [u32] {
        &mut self.model[place.in_model..][..count]
    }
}

pub struct Graph {
    /// Each with whether it is in order.
    queues: Vec<(Cl, bool)>,
    buffers: Vec<Mutex<Tracked>>,
    program: Program,
}

/// One thread's part.
struct Author<'a> {
    graph: &'a Graph,
    random: Random,
    kernel: Kernel,
    /// User events, for another thread to end with this status.
    gates: Sender<(Arc<Event>, cl_int)>,
    /// The host's memory of each read and write, and what it must hold in the end.
    host: Vec<(Vec<u32>, Vec<u32>)>,
    events: Vec<Arc<Event>>,
    doomed: Vec<Event>,
}

impl Graph {
    pub fn new(cl: &Cl, devices: &[cl_device_id], queue_count: usize) -> Self {
        let queue = |index: usize| {
            let properties = QUEUES[index % QUEUES.len()];
            let is_in_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
            (cl.with_queue_on(devices[index % devices.len()], properties), is_in_order)
        };
        // The first is the context's own, so that with one queue it is alone on its device.
        let queues = [(cl.clone(), true)].into_iter().chain((1..queue_count).map(queue)).collect();
        let buffers = SIZES.map(|size| Mutex::new(Tracked::new(cl, Random(size as u64).words(size)))).into();
        Self { queues, buffers, program: cl.build(MIX, "") }
    }

    pub fn check(&self, threads: u64, steps: usize) {
        let seeds = std::env::var("GRAPH_SEEDS").map_or(2, |seeds| seeds.parse().unwrap());
        (0..seeds).for_each(|seed| self.check_seed(seed, threads, steps));
    }

    fn check_seed(&self, seed: u64, threads: u64, steps: usize) {
        let (gates, to_end) = mpsc::channel::<(Arc<Event>, cl_int)>();
        thread::scope(|scope| {
            scope.spawn(move || {
                for (gate, status) in to_end {
                    thread::sleep(Duration::from_micros(300));
                    gate.set_status(status);
                }
            });
            for thread in 0..threads {
                let (random, kernel, gates) = (Random(seed << 8 | thread), self.program.kernel("mix"), gates.clone());
                let author =
                    Author { graph: self, random, kernel, gates, host: vec![], events: vec![], doomed: vec![] };
                scope.spawn(move || author.run(steps, seed));
            }
            drop(gates);
        });
        self.queues.iter().for_each(|(queue, _)| queue.finish());
        for (index, tracked) in self.buffers.iter().enumerate() {
            let tracked = tracked.lock().unwrap();
            assert_same(&tracked.views[2].1.read(), &tracked.model, format_args!("seed {seed}, buffer {index}"));
        }
    }
}

impl Author<'_> {
    fn run(mut self, steps: usize, seed: u64) {
        let mut queue = 0;
        for _ in 0..steps {
            if self.random.one_in(3) {
                queue = self.random.below(self.graph.queues.len());
            }
            let first = self.random.below(SIZES.len() - 1);
            let second = first + 1 + self.random.below(SIZES.len() - 1 - first);
            let [mut to, mut from] = [first, second].map(|index| self.graph.buffers[index].lock().unwrap());
            if self.random.one_in(2) {
                std::mem::swap(&mut to, &mut from);
            }
            self.step(queue, &mut to, &mut from);
            match self.random.below(40) {
                0 => self.graph.queues[queue].0.finish(),
                1 | 2 => self.graph.queues[queue].0.flush(),
                _ => {}
            }
        }
        self.events.iter().for_each(|event| event.wait());
        for event in &self.doomed {
            assert_eq!(event.try_wait(), Err(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST));
        }
        for (index, (got, wanted)) in self.host.iter().enumerate() {
            assert_same(got, wanted, format_args!("seed {seed}, transfer {index}"));
        }
    }

    fn gate(&self, queue: usize, status: cl_int) -> Arc<Event> {
        let gate = Arc::new(self.graph.queues[queue].0.user_event());
        self.gates.send((gate.clone(), status)).unwrap();
        gate
    }

    /// Enqueues a command that reads one buffer, writes another, or both.
    fn command(
        &mut self,
        queue: usize,
        read: Option<&mut Tracked>,
        written: Option<&mut Tracked>,
        enqueue: impl FnOnce(&Self, Option<&mut Tracked>, Option<&mut Tracked>, &[&Event]) -> Event,
    ) {
        let (mut read, mut written) = (read, written);
        let writers = read.iter().chain(&written).flat_map(|tracked| &tracked.writer);
        let earlier = writers.chain(written.iter().flat_map(|tracked| &tracked.readers));
        let is_implied = |other: usize| other == queue && self.graph.queues[queue].1;
        let mut waits: Vec<_> = earlier.filter(|done| !is_implied(done.0)).map(|done| done.1.clone()).collect();
        if self.random.one_in(25) {
            waits.push(self.gate(queue, CL_COMPLETE));
        }
        let waits: Vec<_> = waits.iter().map(|event| &**event).collect();
        let event = Arc::new(enqueue(self, read.as_deref_mut(), written.as_deref_mut(), &waits));
        read.into_iter().for_each(|tracked| tracked.readers.push((queue, event.clone())));
        if let Some(tracked) = written {
            (tracked.writer, tracked.readers) = (Some((queue, event.clone())), Vec::new());
        }
        self.events.push(event);
    }

    fn launch(&mut self, queue: usize, to: &mut Tracked, from: &mut Tracked, count: usize) {
        let (cl, random) = (&self.graph.queues[queue].0, &mut self.random);
        let (target, source, number) = (to.place(count, 1, random), from.place(count, 1, random), random.next());
        let added = from.words(source, count).iter();
        for (word, added) in to.words(target, count).iter_mut().zip(added) {
            *word = word.wrapping_mul(3).wrapping_add(*added).wrapping_add(number);
        }
        let starts = [target, source].map(|place| place.in_view as u32);
        self.kernel.args(&[to.buffer(target), from.buffer(source), &starts[0], &starts[1], &number]);
        self.command(queue, Some(from), Some(to), |author, _, _, waits| {
            author.kernel.launch(Range { global: &[count], waits, on: Some(cl), ..Range::NONE })
        });
    }

    fn step(&mut self, queue: usize, to: &mut Tracked, from: &mut Tracked) {
        let (cl, random) = (&self.graph.queues[queue].0, &mut self.random);
        let kind = random.below(16);
        let most = if kind < 9 { to.model.len().min(from.model.len()) } else { to.model.len() };
        let most = if random.one_in(2) { most } else { most.min(200) };
        let count = 8 * (1 + random.below(most / 8));
        let (target, number) = (to.place(count, if kind == 13 { 8 } else { 1 }, random), random.next());
        let source = from.place(count.min(from.model.len()), 1, random);
        let (source_view, target_view) = (from.buffer(source).raw(), to.buffer(target).raw());
        match kind {
            // Small launches in a row, which the driver may run as one.
            0 => {
                for _ in 0..self.random.below(40) {
                    let (to, from) =
                        if self.random.one_in(2) { (&mut *to, &mut *from) } else { (&mut *from, &mut *to) };
                    let count = 8 * (1 + self.random.below(8));
                    self.launch(queue, to, from, count);
                }
            }
            1..6 => self.launch(queue, to, from, count),
            6 | 7 => {
                to.words(target, count).copy_from_slice(from.words(source, count));
                let [read, written, size] = [source.in_view, target.in_view, count].map(|words| 4 * words);
                self.command(queue, Some(from), Some(to), |_, _, _, waits| {
                    enqueue!(clEnqueueCopyBuffer(cl.queue(), source_view, target_view, read, written, size), waits)
                        .unwrap()
                });
            }
            // The write takes from the host what the read has yet to put there.
            8 => {
                let (mut host, wanted) = (vec![0; count], from.words(source, count).to_vec());
                to.words(target, count).copy_from_slice(&wanted);
                let is_in_order = self.graph.queues[queue].1;
                self.command(queue, Some(from), Some(to), |_, from, to, waits| {
                    let read = cl.start_read(from.unwrap().buffer(source), source.in_view, &mut host, waits);
                    let waits: &[_] = if is_in_order { &[] } else { &[&read] };
                    cl.start_write(to.unwrap().buffer(target), target.in_view, &host, waits)
                });
                self.host.push((host, wanted));
            }
            9 | 10 => {
                let (mut host, wanted) = (vec![0; count], to.words(target, count).to_vec());
                self.command(queue, Some(to), None, |_, read, _, waits| {
                    cl.start_read(read.unwrap().buffer(target), target.in_view, &mut host, waits)
                });
                self.host.push((host, wanted));
            }
            11 | 12 => {
                let (mut host, blocking) = (random.words(count), cl_bool::from(kind == 12));
                to.words(target, count).copy_from_slice(&host);
                let (offset, data) = (4 * target.in_view, host.as_ptr().cast());
                self.command(queue, None, Some(to), |_, _, _, waits| {
                    enqueue!(clEnqueueWriteBuffer(cl.queue(), target_view, blocking, offset, 4 * count, data), waits)
                        .unwrap()
                });
                if blocking == CL_TRUE {
                    host.fill(0);
                }
                let wanted = host.clone();
                self.host.push((host, wanted));
            }
            13 => {
                let length = 1 << random.below(4);
                let pattern = random.words(length);
                to.words(target, count).chunks_mut(length).for_each(|words| words.copy_from_slice(&pattern));
                self.command(queue, None, Some(to), |_, _, to, waits| {
                    cl.start_fill(to.unwrap().buffer(target), target.in_view, count, &pattern, waits)
                });
            }
            14 => {
                let flags = [CL_MAP_READ, CL_MAP_READ | CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION][random.below(3)];
                self.command(queue, None, Some(to), |_, _, to, waits| {
                    let to = to.unwrap();
                    let mapped = cl.map(to.buffer(target), flags, target.in_view, count, waits);
                    if flags & CL_MAP_READ != 0 {
                        assert_same(mapped, to.words(target, count), "a map");
                    }
                    if flags != CL_MAP_READ {
                        mapped.fill(number);
                        to.words(target, count).fill(number);
                    }
                    cl.unmap(to.buffer(target), mapped)
                });
            }
            // A command whose wait list fails changes nothing, and holds up nothing.
            _ => {
                let gate = self.gate(queue, -77);
                self.doomed.push(cl.start_fill(to.buffer(target), target.in_view, count, &[number], &[&gate]));
            }
        }
    }
}

fn check(queues: usize, threads: u64, steps: usize) {
    with_each_memory(|| {
        let cl = Cl::new();
        Graph::new(&cl, &[cl.device()], queues).check(threads, steps);
    });
}

#[test]
fn one_queue_matches_the_model() {
    check(1, 1, 400);
}

#[test]
fn four_queues_match_the_model() {
    check(4, 1, 400);
}

#[test]
fn sixteen_threads_on_eight_queues_match_the_model() {
    check(8, 16, 40);
}
