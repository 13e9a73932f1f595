//! The timeline that `TREFOIL_TRACE` asks for, in the Trace Event Format's JSON array, which Perfetto opens.
//!
//! That format lets the closing bracket be missing, so the file can be read whenever and however the process ends.

use std::collections::{HashMap, VecDeque};
use std::fmt::Display;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use serde_json::{Value, json};
use trefoil_pipe::host_time_ns;

use crate::queue::Event;
use crate::{say, settings};

/// After a span this long, a write to the file distorts nothing.
const FLUSH_AFTER_NS: u64 = 1_000_000;

/// With the process that it belongs to.
static TRACE: LazyLock<Option<(u32, Mutex<Trace>)>> = LazyLock::new(|| Trace::open(settings().trace.as_ref()?));

struct Trace {
    file: BufWriter<File>,
    /// Commands whose times are not known yet, oldest first.
    commands: VecDeque<(Arc<Event>, Track, String)>,
    vacant: HashMap<String, Vec<Track>>,
    has_exited: bool,
}

#[inline]
pub fn is_on() -> bool {
    TRACE.is_some()
}

/// A forked child would write its parent's records again.
fn with_trace<T>(action: impl FnOnce(&mut Trace) -> T) -> Option<T> {
    TRACE.as_ref().filter(|(owner, _)| *owner == std::process::id()).map(|(_, trace)| action(&mut trace.lock()))
}

/// A row of the timeline.
#[derive(Clone, Copy)]
pub struct Track(u32);

impl Track {
    /// `None` if no trace is written.
    pub fn new(name: impl Display) -> Option<Self> {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        with_trace(|trace| {
            let track = Self(COUNT.fetch_add(1, Ordering::Relaxed) + 1);
            trace.write(track, json!({"ph": "M", "name": "thread_name", "args": {"name": name.to_string()}}));
            track
        })
    }

    fn of_this_thread() -> Option<Self> {
        thread_local!(static TRACK: ThreadTrack = ThreadTrack::take());
        // The application's destructors may call after the thread's own have run.
        TRACK.try_with(|own| own.track).unwrap_or_else(|_| ThreadTrack::take().track)
    }

    /// Shows a command of a queue that profiles, once it has completed.
    pub fn add_command(self, name: String, event: Arc<Event>) {
        with_trace(|trace| trace.commands.push_back((event, self, name)));
    }
}

/// A thread that ends leaves its row to the next of its name, since each compilation may have a thread of its own.
struct ThreadTrack {
    name: String,
    track: Option<Track>,
}

impl ThreadTrack {
    fn take() -> Self {
        let name =
            std::fs::read_to_string("/proc/thread-self/comm").map_or("thread".into(), |it| it.trim_end().to_owned());
        let vacant = with_trace(|trace| trace.vacant.get_mut(&name)?.pop()).flatten();
        Self { track: vacant.or_else(|| Track::new(&name)), name }
    }
}

impl Drop for ThreadTrack {
    fn drop(&mut self) {
        with_trace(|trace| trace.vacant.entry(std::mem::take(&mut self.name)).or_default().extend(self.track));
    }
}

/// Shows on this thread's track from its making until it is dropped.
pub struct Span {
    category: &'static str,
    name: String,
    start: u64,
    pub error: Option<String>,
}

impl Span {
    #[inline]
    pub fn begin(category: &'static str, name: impl Display) -> Option<Self> {
        is_on().then(|| Self { category, name: name.to_string(), error: None, start: host_time_ns() })
    }
}

impl Drop for Span {
    #[cold]
    fn drop(&mut self) {
        let end = host_time_ns();
        let Some(track) = Track::of_this_thread() else { return };
        with_trace(|trace| {
            let details = self.error.as_ref().map_or(json!({}), |error| json!({"error": error}));
            trace.write_slice(track, self.category, &self.name, [self.start, end], details);
            if end - self.start >= FLUSH_AFTER_NS || trace.has_exited {
                trace.flush();
            }
        });
    }
}

/// Writes the commands that have ended. No lock may be held, since their events may be the last to keep a context.
#[cold]
pub fn collect_commands() {
    let ended = with_trace(|trace| {
        let count = trace.commands.iter().take_while(|(event, ..)| event.known_status().has_ended()).count();
        let ended: Vec<_> = trace.commands.drain(..count).collect();
        ended.iter().for_each(|command| trace.write_command(command));
        ended
    });
    drop(ended);
}

impl Trace {
    #[cold]
    fn open(pattern: &Path) -> Option<(u32, Mutex<Self>)> {
        let with_id = |text: &str| PathBuf::from(text.replace("%p", &std::process::id().to_string()));
        let path = pattern.to_str().map_or(pattern.into(), with_id);
        let opened = File::create(&path).and_then(|mut file| file.write_all(b"[\n").map(|()| BufWriter::new(file)));
        let file = opened.map_err(|why| say(format_args!("TREFOIL_TRACE: cannot write {path:?}: {why}"))).ok()?;
        trefoil_system::at_exit(finish);
        Some((
            std::process::id(),
            Mutex::new(Self { file, commands: VecDeque::new(), vacant: HashMap::new(), has_exited: false }),
        ))
    }

    fn write_command(&mut self, (event, track, name): &(Arc<Event>, Track, String)) {
        if let Some(times) = event.known_status().has_ended().then(|| event.profile()).flatten() {
            let details = json!({"waited_us": microseconds(times.started - times.queued)});
            self.write_slice(*track, "device", name, [times.started, times.ended], details);
        }
    }

    fn write_slice(&mut self, track: Track, category: &str, name: &str, [start, end]: [u64; 2], details: Value) {
        let (time, duration) = (microseconds(start), microseconds(end - start));
        self.write(
            track,
            json!({"ph": "X", "cat": category, "name": name, "ts": time, "dur": duration, "args": details}),
        );
    }

    /// A full disk is no reason to fail the application.
    fn write(&mut self, track: Track, mut record: Value) {
        (record["pid"], record["tid"]) = (std::process::id().into(), track.0.into());
        // In one piece, so that the file always ends with a whole record.
        let _ = self.file.write_all(format!("{record},\n").as_bytes());
    }

    fn flush(&mut self) {
        let _ = self.file.flush();
    }
}

extern "C" fn finish() {
    with_trace(|trace| {
        // Nothing is torn down at exit.
        let commands = Vec::from(std::mem::take(&mut trace.commands)).leak();
        commands.iter().for_each(|command| trace.write_command(command));
        trace.has_exited = true;
        trace.flush();
    });
}

fn microseconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e3
}
