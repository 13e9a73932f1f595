//! The memory that a stream's batches are written to, one after another.

use std::collections::VecDeque;
use std::sync::Arc;

use trefoil_pipe::{HostRange, Result};

use crate::batch::START_BYTES;
use crate::device::Shared;
use crate::memory::DrmMemory;

/// Room for a thousand launches with a few arguments each.
const SHEET_BYTES: u64 = 128 << 10;

#[derive(Default)]
pub(crate) struct Sheets {
    /// Oldest first. One that no [`Part`] holds is free.
    all: VecDeque<Arc<DrmMemory>>,
    /// Of the last.
    used: u64,
}

pub(crate) struct Part {
    pub(crate) range: HostRange,
    _sheet: Arc<DrmMemory>,
}

impl Sheets {
    pub(crate) fn take(&mut self, shared: &Arc<Shared>, bytes: u64) -> Result<Part> {
        if bytes > SHEET_BYTES {
            let sheet = Arc::new(DrmMemory::for_commands(shared, bytes)?);
            return Ok(Part { range: sheet.range(), _sheet: sheet });
        }
        if self.all.is_empty() || self.used + bytes > SHEET_BYTES {
            match self.all.front() {
                Some(oldest) if Arc::strong_count(oldest) == 1 => self.all.rotate_left(1),
                _ => self.all.push_back(Arc::new(DrmMemory::for_commands(shared, SHEET_BYTES)?)),
            }
            self.used = 0;
        }
        let sheet = self.all[self.all.len() - 1].clone();
        let range = sheet.range().part(self.used, bytes);
        self.used += bytes.next_multiple_of(START_BYTES as u64);
        Ok(Part { range, _sheet: sheet })
    }
}
