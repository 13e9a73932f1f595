//! Every `TREFOIL_*` environment setting, declared once. A test checks `docs/settings.md` against this table.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::LazyLock;

use crate::Backend;

macro_rules! settings {
    ($(#[doc = $meaning:literal] $variable:literal $field:ident: $type:ty = $default:expr, $shown:literal;)*) => {
        pub struct Settings {
            $(#[doc = $meaning] pub $field: $type,)*
        }

        impl Settings {
            /// Each setting's variable, default and meaning.
            pub const TABLE: &[[&str; 3]] = &[$([$variable, $shown, $meaning.trim_ascii()],)*];

            fn from_environment() -> Self {
                Self { $($field: read($variable).unwrap_or_else(|| $default),)* }
            }
        }
    };
}

settings! {
    /// Topics to report on standard error, with commas between: `api`, `device`, `build`, or `all`.
    "TREFOIL_DEBUG" debug: Topics = Topics::empty(), "none";
    /// A file to write a timeline to. `%p` in its name stands for the process's id.
    "TREFOIL_TRACE" trace: Option<PathBuf> = None, "none";
    /// Where devices come from: `vulkan`, or `drm` for the kernel's amdgpu driver itself.
    "TREFOIL_BACKEND" backend: Backend = Backend::DEFAULT, "`vulkan`, if it is built";
    /// Offer only the devices whose name holds this text, in any case.
    "TREFOIL_DEVICE" device: Option<String> = None, "all devices";
    /// The folder of the disk cache.
    "TREFOIL_CACHE_DIR" cache_dir: Option<PathBuf> = None, "`$XDG_CACHE_HOME/trefoil`";
    /// The disk cache's limit in MiB. 0 turns it off.
    "TREFOIL_CACHE_SIZE" cache_mib: u64 = 1024, "1024";
    /// Compile variants of a kernel for what its launches reveal, and run small launches in series: 1 or 0.
    "TREFOIL_SPECIALIZE" specialize: bool = true, "1";
    /// A folder in which the compiler saves each program and kernel after each stage.
    "TREFOIL_DUMP" dump: Option<PathBuf> = None, "none";
    /// Seconds after which a compilation is given up.
    "TREFOIL_BUILD_TIMEOUT" build_timeout_seconds: u64 = 600, "600";
    /// MiB of memory past which a compilation is given up.
    "TREFOIL_BUILD_MEMORY" build_memory_mib: u64 = 4096, "4096";
    /// What to leave unused, with commas between: Vulkan extensions or `all` of them, `quirks`, `windows`.
    "TREFOIL_VULKAN_MASK" vulkan_mask: Vec<String> = Vec::new(), "none";
    /// Stage all transfers, as if no device shared memory with the host: 1 or 0.
    "TREFOIL_AS_DISCRETE" as_discrete: bool = false, "0";
    /// Translate pointers to shared virtual memory, as if no device could have the host's addresses: 1 or 0.
    "TREFOIL_SVM_APART" svm_apart: bool = false, "0";
}

/// The settings, as the environment held them at first use.
pub fn settings() -> &'static Settings {
    static SETTINGS: LazyLock<Settings> = LazyLock::new(Settings::from_environment);
    &SETTINGS
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Topics: u8 {
        /// Why each failed call failed.
        const API = 1;
        /// Which devices were found, and why one is not offered.
        const DEVICE = 2;
        /// Build logs, and what the compiler and the caches do.
        const BUILD = 4;
        const ALL = !0;
    }
}

/// Writes a line to standard error if `TREFOIL_DEBUG` names the topic: `debug!(DEVICE, "{name} is too old")`.
#[macro_export]
macro_rules! debug {
    ($topic:ident, $($text:tt)+) => {
        if $crate::settings().debug.contains($crate::Topics::$topic) {
            $crate::say(format_args!($($text)+));
        }
    };
}

/// Writes one line in one piece. Unlike `eprintln!`, it does not panic where standard error is closed.
#[cold]
pub fn say(text: std::fmt::Arguments<'_>) {
    use std::io::Write;
    let _ = std::io::stderr().write_all(format!("trefoil: {text}\n").as_bytes());
}

/// An empty variable counts as unset. A value that makes no sense is reported, since the user meant something by it.
fn read<T: Value>(variable: &str) -> Option<T> {
    let text = std::env::var_os(variable).filter(|text| !text.is_empty())?;
    let value = T::parse(&text);
    if value.is_none() {
        say(format_args!("{variable}={text:?} is ignored: expected {}", T::EXPECTED));
    }
    value
}

trait Value: Sized {
    const EXPECTED: &str;
    fn parse(text: &OsStr) -> Option<Self>;
}

impl Value for u64 {
    const EXPECTED: &str = "a whole number";
    fn parse(text: &OsStr) -> Option<Self> {
        text.to_str()?.trim().parse().ok()
    }
}

impl Value for bool {
    const EXPECTED: &str = "1 or 0";
    fn parse(text: &OsStr) -> Option<Self> {
        u64::parse(text).map(|number| number != 0)
    }
}

impl Value for String {
    const EXPECTED: &str = "UTF-8 text";
    fn parse(text: &OsStr) -> Option<Self> {
        text.to_str().map(str::to_owned)
    }
}

impl Value for Vec<String> {
    const EXPECTED: &str = "names with commas between";
    fn parse(text: &OsStr) -> Option<Self> {
        Some(text.to_str()?.split(',').map(|name| name.trim().to_owned()).collect())
    }
}

impl Value for PathBuf {
    const EXPECTED: &str = "a path";
    fn parse(text: &OsStr) -> Option<Self> {
        Some(text.into())
    }
}

impl Value for Backend {
    const EXPECTED: &str = "vulkan or drm";
    fn parse(text: &OsStr) -> Option<Self> {
        match text.to_str()?.trim().to_lowercase().as_str() {
            "vulkan" => Some(Self::Vulkan),
            "drm" => Some(Self::Drm),
            _ => None,
        }
    }
}

impl Value for Topics {
    const EXPECTED: &str = "api, device, build or all, with commas between";
    fn parse(text: &OsStr) -> Option<Self> {
        Vec::<String>::parse(text)?.iter().map(|name| Self::from_name(&name.to_uppercase())).collect()
    }
}

impl<T: Value> Value for Option<T> {
    const EXPECTED: &str = T::EXPECTED;
    fn parse(text: &OsStr) -> Option<Self> {
        T::parse(text).map(Some)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_exactly_these_settings() {
        let documented: Vec<_> =
            include_str!("../../docs/settings.md").lines().filter(|line| line.starts_with("| `TREFOIL_")).collect();
        let declared: Vec<_> = Settings::TABLE
            .iter()
            .map(|[variable, default, meaning]| format!("| `{variable}` | {default} | {meaning} |"))
            .collect();
        assert_eq!(documented, declared);
    }

    #[test]
    fn topics_are_a_list() {
        assert_eq!(Topics::parse("api, Build".as_ref()), Some(Topics::API | Topics::BUILD));
        assert_eq!(Topics::parse("all".as_ref()), Some(Topics::ALL));
        assert_eq!(Topics::parse("api,nonsense".as_ref()), None);
    }
}
