//! Keeps the pieces of each source under a hash of everything that they are made from.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::tools::Tools;
use crate::{Result, split};

/// The code that decides what an entry holds.
const RECIPE: [&str; 5] = [
    include_str!("cache.rs"),
    include_str!("libclc.rs"),
    include_str!("mangling.rs"),
    include_str!("split.rs"),
    include_str!("tools.rs"),
];

/// A line for each piece, `DEFINES... : NEEDS...`. The piece on line `N`, from 0, is in `N.bc`.
const LIST: &str = "list";

pub struct Piece {
    /// In the order of the module's functions.
    pub defines: Vec<String>,
    pub needs: Vec<String>,
    pub bitcode: PathBuf,
}

pub struct Cache<'a> {
    folder: PathBuf,
    tools: &'a Tools,
}

impl<'a> Cache<'a> {
    pub fn open(folder: PathBuf, tools: &'a Tools) -> Result<Self> {
        fs::create_dir_all(&folder)?;
        Ok(Self { folder, tools })
    }

    /// The pieces of the IR text that `translate` makes from `source`.
    pub fn pieces(&self, source: &[u8], translate: impl FnOnce() -> Result<String>) -> Result<Vec<Piece>> {
        let mut hasher = DefaultHasher::new();
        (RECIPE, &self.tools.version, source).hash(&mut hasher);
        let entry = self.folder.join(format!("{:016x}", hasher.finish()));
        if !entry.exists() {
            let draft = tempfile::tempdir_in(&self.folder)?;
            self.fill(draft.path(), &translate()?)?;
            // Another build may have made the same entry in the meantime.
            fs::rename(draft.path(), &entry).or_else(|error| if entry.exists() { Ok(()) } else { Err(error) })?;
        }
        read(&entry)
    }

    fn fill(&self, entry: &Path, module: &str) -> Result<()> {
        let mut list = String::new();
        let mut files = Vec::new();
        for (number, piece) in split::split(module, &self.tools.target()?).iter().enumerate() {
            list += &format!("{} : {}\n", piece.defines.join(" "), piece.needs.join(" "));
            files.push(format!("{number}.ll"));
            fs::write(entry.join(&files[number]), &piece.text)?;
        }
        self.tools.assemble(entry, &files)?;
        files.iter().try_for_each(|file| fs::remove_file(entry.join(file)))?;
        Ok(fs::write(entry.join(LIST), list)?)
    }
}

fn read(entry: &Path) -> Result<Vec<Piece>> {
    let words = |text: &str| text.split_whitespace().map(str::to_owned).collect();
    let list = fs::read_to_string(entry.join(LIST))?;
    let pieces = list.lines().filter_map(|line| line.split_once(':')).enumerate().map(|(number, (defines, needs))| {
        Piece { defines: words(defines), needs: words(needs), bitcode: entry.join(format!("{number}.bc")) }
    });
    Ok(pieces.collect())
}
