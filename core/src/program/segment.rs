//! A kernel's constants or a program's variables, in device memory.

use std::sync::Arc;

use parking_lot::Mutex;
use trefoil_pipe::Placement;
use trefoil_protocol::DataSegment;

use crate::memory::Block;
use crate::{Device, Result, error};

/// Made when a launch first needs it.
#[derive(Default)]
pub(crate) struct Segment(Mutex<Option<Arc<Block>>>);

impl Segment {
    pub fn block(&self, device: &Device, contents: &DataSegment) -> Result<Arc<Block>> {
        let mut made = self.0.lock();
        if let Some(block) = &*made {
            return Ok(block.clone());
        }
        let engine = device.engine()?;
        let block = Arc::new(engine.allocate(contents.bytes.len().max(1) as u64, Placement::Device)?);
        let mut bytes = contents.bytes.to_vec();
        for &offset in &contents.relocations {
            let word = bytes.get_mut(offset as usize..).and_then(<[u8]>::first_chunk_mut);
            let word = word.ok_or_else(|| error!(OutOfResources, "a pointer at {offset} lies outside its segment"))?;
            *word = u64::from_le_bytes(*word).wrapping_add(block.address()).to_le_bytes();
        }
        if !bytes.is_empty() {
            engine.write(&block, 0, &bytes)?;
        }
        Ok(made.insert(block).clone())
    }
}
