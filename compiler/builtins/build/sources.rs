//! The library's OpenCL C files.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::Result;

pub const ROOT: &str = "cl";

pub fn list() -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(ROOT).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "cl") {
            files.push(path);
        }
    }
    Ok(files)
}

/// The text of a file and of every header of ours that it includes.
pub fn with_headers(file: &Path) -> Result<Vec<u8>> {
    let mut files = vec![file.to_owned(), Path::new(ROOT).join("library.h")];
    let mut all = Vec::new();
    let mut done = 0;
    while let Some(file) = files.get(done).cloned() {
        let text = fs::read_to_string(&file).map_err(|error| format!("{}: {error}", file.display()))?;
        for name in text.lines().filter_map(|line| line.strip_prefix("#include \"")?.split('"').next()) {
            let candidates = [file.with_file_name(name), Path::new(ROOT).join(name)];
            let header = candidates.iter().find_map(|path| path.canonicalize().ok());
            files.extend(header.filter(|header| !files.contains(header)));
        }
        all.extend(text.into_bytes());
        done += 1;
    }
    Ok(all)
}
