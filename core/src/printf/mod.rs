//! A launch's printf buffer, and the way from its records to standard output.

mod float;
mod format;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use trefoil_pipe::Placement;
use trefoil_protocol::printf::HEADER_BYTES;
use trefoil_protocol::{Access, Shader};

use crate::Result;
use crate::memory::{Block, Use};
use crate::queue::{Launch, Queue};

/// Past this many launches with unread buffers, the application is slowed until the device catches up.
const MANY_BUFFERS: usize = 64;
/// The launches may wait for the application itself, so the wait for them has an end.
const PATIENCE: Duration = Duration::from_millis(50);
const OUTPUT_CHUNK_BYTES: usize = 64 << 10;

static BUFFERS: Mutex<usize> = Mutex::new(0);
static BUFFER_FREED: Condvar = Condvar::new();

pub(crate) struct PrintfBuffer {
    block: Arc<Block>,
    room: u32,
}

impl PrintfBuffer {
    pub fn new(queue: &Queue) -> Result<Self> {
        let outstanding = *BUFFERS.lock();
        if outstanding > 0 && outstanding % MANY_BUFFERS == 0 {
            queue.flush()?;
            BUFFER_FREED.wait_while_for(&mut BUFFERS.lock(), |count| *count >= outstanding, PATIENCE);
        }
        let room = queue.device().limits().printf_buffer_bytes as u32;
        let block = queue.device().engine()?.allocate(HEADER_BYTES as u64 + u64::from(room), Placement::Host)?;
        block.host().expect("host memory is mapped").write(0, [0, room].map(u32::to_le_bytes).as_flattened());
        *BUFFERS.lock() += 1;
        Ok(Self { block: Arc::new(block), room })
    }

    pub fn address(&self) -> u64 {
        self.block.address()
    }

    /// Makes the launch print what it wrote before it completes.
    pub fn attach(self, launch: &mut Launch, shader: Arc<Shader>) {
        launch.uses.push(Use::new(self.block.clone(), Access::all()));
        launch.after = Some(Box::new(move || {
            decode(&self.records(), &shader.printf_strings, trefoil_system::write_standard_output)
        }));
    }

    fn records(&self) -> Vec<u8> {
        let host = self.block.host().expect("host memory is mapped");
        let mut claimed = [0; 4];
        host.read(0, &mut claimed);
        let mut records = vec![0; u32::from_le_bytes(claimed).min(self.room) as usize];
        host.read(HEADER_BYTES as u64, &mut records);
        records
    }
}

impl Drop for PrintfBuffer {
    fn drop(&mut self) {
        *BUFFERS.lock() -= 1;
        BUFFER_FREED.notify_all();
    }
}

/// Passes the text on in pieces of whole records. A stray store may have overwritten them, so nothing is trusted.
fn decode(mut records: &[u8], strings: &[impl AsRef<[u8]>], mut emit: impl FnMut(&[u8])) {
    let mut text = Vec::new();
    while let Some((index, mut rest)) = take_record(&mut records) {
        let Some(format) = strings.get(index) else { break };
        format::format(&mut text, format.as_ref(), std::iter::from_fn(|| take_argument(&mut rest)), strings);
        if text.len() >= OUTPUT_CHUNK_BYTES {
            emit(&text);
            text.clear();
        }
    }
    if !text.is_empty() {
        emit(&text);
    }
}

fn take_word(bytes: &mut &[u8]) -> Option<usize> {
    let (word, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(u32::from_le_bytes(*word) as usize)
}

fn take_record<'a>(bytes: &mut &'a [u8]) -> Option<(usize, &'a [u8])> {
    let (size, index) = (take_word(bytes)?, take_word(bytes)?);
    let (arguments, rest) = bytes.split_at_checked(size.checked_sub(2 * size_of::<u32>())?)?;
    *bytes = rest;
    Some((index, arguments))
}

fn take_argument<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let size = take_word(bytes)?;
    let (padded, rest) = bytes.split_at_checked(size.checked_next_multiple_of(size_of::<u32>())?)?;
    *bytes = rest;
    Some(&padded[..size])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn text_of(words: &[u32]) -> Vec<u8> {
        let mut text = Vec::new();
        decode(bytemuck::cast_slice(words), &["%v3hhu %s;", "name"], |piece| text.extend(piece));
        text
    }

    #[test]
    fn records_are_read_up_to_one_that_did_not_fit() {
        assert_eq!(text_of(&[24, 0, 3, 0x030201, 4, 1, 8, 1, 0, 1, 8, 1]), b"1,2,3 name;name");
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn overwritten_records_do_no_harm(words in prop::collection::vec(prop_oneof![0..3u32, 0..32u32, any::<u32>()], 0..16)) {
            prop_assert!(text_of(&words).len() <= 64 * words.len());
        }
    }
}
