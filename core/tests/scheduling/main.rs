//! What the C API cannot show of the scheduler: where barriers and batches fall, and what follows a backend's failure.

mod watched;

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use smallvec::smallvec;
use trefoil_core::memory::{Buffer, Contents, MapAccess, Rect, Use};
use trefoil_core::queue::{Command, Dispatch, Enqueue, Event, Launch, Queue, QueueProperties, Status, Transfer};
use trefoil_core::{Code, Context, Result};
use trefoil_pipe::HostRange;
use trefoil_protocol::Access;

fn queue(context: &Arc<Context>, profiling: bool) -> Result<Arc<Queue>> {
    Queue::new(context.clone(), context.devices()[0], QueueProperties { profiling, ..QueueProperties::default() })
}

fn launch(queue: &Arc<Queue>, written: &Arc<Buffer>, dispatches: usize, expected: Duration) {
    let dispatch = |_| Dispatch { pipeline: Arc::new(watched::Logged), groups: [1; 3], inputs: smallvec![], expected };
    let uses = smallvec![Use::new(written.clone(), Access::all())];
    let launch = Launch { dispatches: (0..dispatches).map(dispatch).collect(), uses, ..Launch::default() };
    queue.enqueue(Command::Launch(launch), Enqueue::default()).unwrap();
}

#[test]
fn barriers_part_dependent_launches_and_no_others() {
    let (context, watch) = watched::context();
    let (queue, whole) = (queue(&context, false).unwrap(), Buffer::new(context, 1 << 16, Contents::Undefined).unwrap());
    let parts: Vec<_> = (0..100).map(|index| whole.sub_buffer(128 * index..128 * index + 128)).collect();
    parts.iter().for_each(|part| launch(&queue, part, 1, Duration::from_nanos(1)));
    queue.finish().unwrap();
    assert!(watch.batches.lock().drain(..).all(|runs| runs.len() == 1));

    parts.iter().flat_map(|part| [part, &whole]).for_each(|buffer| launch(&queue, buffer, 1, Duration::from_nanos(1)));
    queue.finish().unwrap();
    assert_eq!(watch.batches.lock().concat().into_iter().filter(|&run| run > 0).collect::<Vec<_>>(), [1; 200]);
}

#[test]
fn a_minute_of_work_reaches_the_device_in_short_batches() {
    let (context, watch) = watched::context();
    let (queue, buffer) = (queue(&context, false).unwrap(), Buffer::new(context, 64, Contents::Undefined).unwrap());
    let each = Duration::from_millis(30);
    launch(&queue, &buffer, 1000, each);
    (0..1000).for_each(|_| launch(&queue, &buffer, 1, each));
    queue.finish().unwrap();
    let dispatches: Vec<u32> = watch.batches.lock().iter().map(|runs| runs.iter().sum()).collect();
    assert_eq!(dispatches.iter().sum::<u32>(), 2000);
    assert!(dispatches.iter().all(|&count| count * each <= Duration::from_millis(100)), "{dispatches:?}");
}

#[test]
fn a_batch_that_runs_out_of_timestamps_loses_no_barrier() {
    let (context, watch) = watched::context();
    let (queue, buffer) = (queue(&context, true).unwrap(), Buffer::new(context, 64, Contents::Undefined).unwrap());
    // Batches grow long only behind a busy device.
    let stall = watch.stall.write();
    for number in 0..2000 {
        let (pipeline, expected) = (Arc::new(watched::Logged), Duration::from_nanos(1));
        let launch = Launch {
            dispatches: smallvec![Dispatch { pipeline, groups: [1; 3], inputs: smallvec![], expected }],
            uses: smallvec![Use::new(buffer.clone(), Access::all())],
            timer: Some(Box::new(drop)),
            ..Launch::default()
        };
        queue.enqueue(Command::Launch(launch), Enqueue { want_event: number % 4 == 0, ..Enqueue::default() }).unwrap();
    }
    drop(stall);
    queue.finish().unwrap();
    assert_eq!(watch.batches.lock().concat().into_iter().max(), Some(1));
}

#[test]
fn a_new_queue_sees_the_last_of_any_number_of_blocking_writes() {
    for count in 1..40u8 {
        let (context, _) = watched::context();
        let buffer = Buffer::new(context.clone(), 1, Contents::Undefined).unwrap();
        let run = |queue: &Arc<Queue>, command: fn(Transfer) -> Command, mut byte: u8| {
            // SAFETY: the command blocks.
            let transfer = Transfer::linear(buffer.clone(), 0, unsafe { HostRange::new(&raw mut byte, 1) });
            queue.enqueue(command(transfer), Enqueue { blocking: true, ..Enqueue::default() }).unwrap();
            byte
        };
        let first = queue(&context, false).unwrap();
        (1..=count).for_each(|byte| _ = run(&first, Command::Write, byte));
        assert_eq!(run(&queue(&context, false).unwrap(), Command::Read, 0), count);
    }
}

const BYTES: usize = 1200 << 10;

/// What a run of commands leaves to check, whether or not it came to its end.
struct Run {
    host: [Vec<u8>; 2],
    queues: Vec<Arc<Queue>>,
    events: Vec<Arc<Event>>,
    gate: Arc<Event>,
    /// Each buffer holds a copy until it is destroyed.
    alive: mpsc::Sender<()>,
}

impl Run {
    fn enqueue(&mut self, queue: usize, command: Command, blocking: bool) -> Result<()> {
        let waits = &self.events[self.events.len().saturating_sub(1)..];
        let event = self.queues[queue].enqueue(command, Enqueue { waits, blocking, want_event: true })?;
        self.events.extend(event);
        Ok(())
    }

    /// Takes every path to the device: staged, in pieces, pinned, across queues, profiled, and from the backlog.
    fn commands(&mut self, context: &Arc<Context>) -> Result<()> {
        // SAFETY: the caller waits for all commands before it looks at the vectors or drops them.
        let [source, target] = self.host.each_mut().map(|host| unsafe { HostRange::new(host.as_mut_ptr(), BYTES) });
        for profiling in [false, true] {
            self.queues.push(queue(context, profiling)?);
        }
        let buffer = |contents| -> Result<_> {
            let (buffer, alive) = (Buffer::new(context.clone(), BYTES as u64, contents)?, self.alive.clone());
            buffer.on_destroy(Box::new(move || drop(alive)));
            Ok(buffer)
        };
        let (a, b) = (buffer(Contents::Copy(source))?, buffer(Contents::Undefined)?);
        self.enqueue(0, Command::Write(Transfer::linear(b.clone(), 0, source)), false)?;
        self.enqueue(1, Command::Fill { buffer: a.clone(), range: 0..64, pattern: smallvec![2] }, false)?;
        self.enqueue(0, Command::Copy { from: a, to: b.clone(), rect: Rect::linear(0, 0, 128) }, false)?;
        let (mapped, map) = b.map(&self.queues[1], 64..128, MapAccess::Write)?;
        self.enqueue(1, map, true)?;
        mapped.write(0, &[3; 64]);
        self.enqueue(1, b.unmap(mapped.as_ptr()).unwrap(), false)?;
        let waits = [self.gate.clone()];
        self.queues[0].enqueue(Command::Marker, Enqueue { waits: &waits, ..Enqueue::default() })?;
        self.enqueue(0, Command::Read(Transfer::linear(b.clone(), 100, target.part(100, BYTES as u64 - 100))), false)?;
        self.enqueue(1, Command::Read(Transfer::linear(b, 0, target.part(0, 100))), false)
    }
}

/// Returns whether the fault was reached.
fn check_fault(call: i64, loses_device: bool) -> bool {
    let (context, watch) = watched::context();
    watch.loses_device.store(loses_device, SeqCst);
    watch.calls_until_fault.store(call, SeqCst);
    let ((alive, all_destroyed), gate) = (mpsc::channel(), Event::user(context.clone()));
    let mut run = Run { host: [vec![1; BYTES], vec![0; BYTES]], queues: vec![], events: vec![], gate, alive };
    let mut results = vec![run.commands(&context)];
    run.gate.set_user_status(0);
    results.extend(run.queues.iter().map(Queue::finish));

    let codes = [
        Code::OutOfResources,
        Code::MemObjectAllocationFailure,
        Code::MapFailure,
        Code::ExecStatusErrorForEventsInWaitList,
    ];
    assert!(results.iter().filter_map(|result| result.as_ref().err()).all(|error| codes.contains(&error.code())));
    let statuses: Vec<_> = run.events.iter().map(|event| event.wait()).collect();
    if results[0].is_ok() && statuses.iter().all(|status| *status == Status::Complete) {
        let wanted = [&[2; 64][..], &[3; 64], &[1; BYTES - 128]].concat();
        assert!(run.host[1] == wanted, "a fault in call {call} lost data and failed nothing");
    } else {
        assert!(watch.calls_until_fault.load(SeqCst) <= 0, "{results:?} {statuses:?}");
    }
    drop(run);
    assert_eq!(all_destroyed.recv_timeout(Duration::from_secs(30)), Err(mpsc::RecvTimeoutError::Disconnected));
    watch.calls_until_fault.load(SeqCst) <= 0
}

#[test]
fn a_failure_of_any_call_is_reported_or_made_good() {
    assert!((1..).take_while(|&call| check_fault(call, false)).count() > 30);
}

#[test]
fn a_lost_device_ends_every_event_and_frees_every_buffer() {
    assert!((1..).take_while(|&call| check_fault(call, true)).count() > 30);
}
