//! The `AMDGPU_SIM_*` variables. They are read when a process first looks for a GPU.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use crate::chip::{CHIPS, Chip};
use crate::kernel::{errno_named, is_call};
use crate::report::fault;

pub struct Settings {
    pub chip: &'static Chip,
    /// The size of VRAM, and of GTT.
    pub memory: u64,
    pub failures: Vec<Failure>,
    /// What goes wrong, and in which submission.
    pub mishap: Option<(Mishap, u64)>,
    pub timeout: Option<Duration>,
    pub delay: Duration,
    pub execute: bool,
    pub hazards_are_fatal: bool,
    pub dump: Option<PathBuf>,
    pub counts: Option<PathBuf>,
}

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let milliseconds = |text: &str| text.parse().ok().map(Duration::from_millis);
    let either = |yes, no| move |text: &str| (text == yes || text == no).then_some(text == yes);
    let path = |name| std::env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
    let chips = CHIPS.each_ref().map(|chip| chip.name).join(", ");
    let mebibytes = |text: &str| text.parse::<u32>().ok().filter(|&size| size > 0);
    Settings {
        chip: variable("CHIP", &format!("one of {chips}"), Chip::named).unwrap_or(&CHIPS[0]),
        memory: u64::from(variable("MEMORY", "a number of MiB", mebibytes).unwrap_or(2048)) << 20,
        failures: variable("FAIL", "a list of CALL:ERRNO:WHEN", |text| text.split(',').map(Failure::parse).collect())
            .unwrap_or_default(),
        mishap: variable("MISHAP", "hang:N, timeout:N, reset:N or soft:N", Mishap::parse),
        timeout: variable("TIMEOUT", "a number of milliseconds", milliseconds),
        delay: variable("DELAY", "a number of milliseconds", milliseconds).unwrap_or_default(),
        execute: variable("EXECUTE", "1 or 0", either("1", "0")).unwrap_or(true),
        hazards_are_fatal: variable("HAZARDS", "abort or warn", either("abort", "warn")).unwrap_or(true),
        dump: path("AMDGPU_SIM_DUMP"),
        counts: path("AMDGPU_SIM_COUNTS"),
    }
});

fn variable<T>(name: &str, expected: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    let text = std::env::var_os(format!("AMDGPU_SIM_{name}")).filter(|text| !text.is_empty())?;
    let value = text.to_str().and_then(parse);
    value.or_else(|| fault(format_args!("AMDGPU_SIM_{name} is {text:?}, which is not {expected}")))
}

/// An error that a call is made to return.
pub struct Failure {
    /// None for any ioctl.
    pub call: Option<String>,
    pub errno: i32,
    first: u64,
    /// 0 for once.
    period: u64,
}

impl Failure {
    fn parse(text: &str) -> Option<Self> {
        let [call, errno, when] = text.split(':').collect::<Vec<_>>().try_into().ok()?;
        let number = |text: &str| text.parse().ok().filter(|&number| number > 0);
        let (first, period) = match (when.strip_prefix('%'), when.strip_suffix('+')) {
            (Some(period), _) => (number(period)?, number(period)?),
            (_, Some(first)) => (number(first)?, 1),
            _ => (number(when)?, 0),
        };
        let call = if call == "*" { None } else { Some(is_call(call).then(|| call.to_owned())?) };
        Some(Self { call, errno: errno_named(errno)?, first, period })
    }

    /// Whether it is due at a call, counted from 1.
    pub fn is_due(&self, count: u64) -> bool {
        count.checked_sub(self.first).is_some_and(|since| since.checked_rem(self.period).unwrap_or(since) == 0)
    }
}

/// The ways in which Linux ends a job that does not end itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    /// Its waves are killed, and the rest of its packets run.
    Soft,
    /// Its queue is reset.
    Timeout,
    /// The whole GPU is reset because of it.
    Hang,
    /// The whole GPU is reset because of another process.
    Reset,
}

impl Mishap {
    fn parse(text: &str) -> Option<(Self, u64)> {
        let (kind, submission) = text.split_once(':')?;
        let kinds = [("soft", Self::Soft), ("timeout", Self::Timeout), ("hang", Self::Hang), ("reset", Self::Reset)];
        Some((kinds.iter().find(|(name, _)| *name == kind)?.1, submission.parse().ok()?))
    }
}
