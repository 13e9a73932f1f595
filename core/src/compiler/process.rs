//! One running compiler, and the socket to it.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::net::SendFlags;
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use serde::de::DeserializeOwned;
use trefoil_protocol::{Request, receive, send};
use trefoil_system::spawn_detached;

use crate::settings;

/// How much of a dead compiler's standard error goes into the log.
const LAST_WORDS_BYTES: u64 = 4096;

pub(super) struct Process {
    socket: UnixStream,
    standard_error: File,
    id: Option<Pid>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("the compiler process ended unexpectedly\n{0}")]
    Ended(String),
    #[error("the compiler was stopped at the limit of {0} s, which TREFOIL_BUILD_TIMEOUT sets")]
    TimedOut(u64),
    #[error("cannot talk to the compiler: {0}")]
    Garbled(io::Error),
}

impl Process {
    pub fn start(program: &Path) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let standard_error = memfd_create("trefoil-compile", MemfdFlags::CLOEXEC)?;
        let (socket, theirs) = (past_standard_streams(ours)?, past_standard_streams(theirs)?);
        let standard_error = past_standard_streams(standard_error)?;
        let id = spawn_detached(program, [theirs.as_fd(), theirs.as_fd(), standard_error.as_fd()])?;
        Ok(Self { socket: socket.into(), standard_error: standard_error.into(), id })
    }

    pub fn ask<Reply: DeserializeOwned>(&mut self, request: &Request) -> Result<Reply, Failure> {
        let limit = settings().build_timeout_seconds;
        let deadline = Instant::now() + Duration::from_secs(limit.min(u32::MAX.into()));
        let mut stream = Stream { socket: &self.socket, deadline };
        send(&mut stream, request).and_then(|()| receive(&mut stream)).map_err(|error| match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => {
                // Its end of the socket is open, so the id is still its own.
                self.id.map(|id| kill_process(id, Signal::KILL));
                Failure::TimedOut(limit)
            }
            ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe | ErrorKind::ConnectionReset => {
                self.reap_if_adopted();
                Failure::Ended(self.last_words().unwrap_or_default())
            }
            _ => Failure::Garbled(error),
        })
    }

    fn last_words(&self) -> io::Result<String> {
        let length = self.standard_error.metadata()?.len();
        let start = length.saturating_sub(LAST_WORDS_BYTES);
        let mut bytes = vec![0; (length - start) as usize];
        self.standard_error.read_exact_at(&mut bytes, start)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Orphans go to process 1, which in a container may be the application itself.
    fn reap_if_adopted(&self) {
        if let (Some(id), 1) = (self.id, std::process::id()) {
            let _ = waitpid(Some(id), WaitOptions::NOHANG);
        }
    }
}

/// Where the application has closed a standard stream, a new descriptor takes its number and would get its output.
fn past_standard_streams(descriptor: impl AsFd) -> io::Result<OwnedFd> {
    Ok(rustix::io::fcntl_dupfd_cloexec(descriptor, 3)?)
}

/// The socket, with one deadline for a whole exchange however many signals interrupt it, and without `SIGPIPE`.
struct Stream<'a> {
    socket: &'a UnixStream,
    deadline: Instant,
}

impl Stream<'_> {
    fn time_left(&self) -> Option<Duration> {
        Some(self.deadline.saturating_duration_since(Instant::now()).max(Duration::from_micros(1)))
    }
}

impl Read for Stream<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.socket.set_read_timeout(self.time_left())?;
        self.socket.read(bytes)
    }
}

impl Write for Stream<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.socket.set_write_timeout(self.time_left())?;
        Ok(rustix::net::send(self.socket, bytes, SendFlags::NOSIGNAL)?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
