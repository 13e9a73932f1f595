//! `trefoil cache`.

use std::io::{self, Write};

use trefoil_core::DiskCache;

use crate::{Result, mebibytes};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_enum, default_value_t = Action::Show)]
    action: Action,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Action {
    /// Print the folder, the number of entries and their size.
    Show,
    /// Remove every entry.
    Clear,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<()> {
    let Some(cache) = DiskCache::get() else {
        return Ok(writeln!(out, "The cache is off: TREFOIL_CACHE_SIZE is 0, or neither HOME nor a folder is set.")?);
    };
    let folder = cache.folder().display();
    let in_folder = |error: io::Error| format!("{folder}: {error}");
    if arguments.action == Action::Clear {
        cache.clear().map_err(in_folder)?;
    }
    let usage = cache.usage().map_err(in_folder)?;
    writeln!(out, "Folder:  {folder}")?;
    writeln!(out, "Entries: {}", usage.entries)?;
    writeln!(out, "Size:    {:.1} MiB of {} MiB", mebibytes(usage.bytes), mebibytes(cache.limit_bytes()))?;
    Ok(())
}
