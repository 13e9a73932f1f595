//! The memory that a family's kernels write their commands and events to, as [`trefoil_protocol::enqueue`] lays out.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use trefoil_pipe::{HostRange, Placement};
use trefoil_protocol::enqueue::{EVENTS, Event, MARKER, MailboxHeader, Record};
use trefoil_protocol::printf::HEADER_BYTES;

use crate::memory::Block;
use crate::queue::Queue;
use crate::{Device, Grid, Result, error};

const EVENTS_OFFSET: u64 = size_of::<MailboxHeader>() as u64;

/// The host looks into it only while none of the family's kernels runs.
pub(crate) struct Mailbox {
    block: Block,
    /// The on-device queues that the kernels can name, each with its records.
    queues: Vec<(Arc<Queue>, Block)>,
}

/// A command from a kernel. Events are indices.
pub(super) struct Letter {
    pub sender: usize,
    pub event: Option<usize>,
    pub waits: Vec<usize>,
    /// `None` for a marker.
    pub call: Option<BlockCall>,
}

pub(super) struct BlockCall {
    pub block: usize,
    pub grid: Grid,
    pub literal: Vec<u8>,
    pub local_bytes: Vec<u64>,
}

impl Mailbox {
    pub(super) fn new(device: &Device, queues: &[Arc<Queue>], default: Option<&Arc<Queue>>) -> Result<Self> {
        let (engine, limits) = (device.engine()?, device.limits());
        let block = engine.allocate(EVENTS_OFFSET + size_of::<[Event; EVENTS]>() as u64, Placement::Host)?;
        let mut mailbox = Self { block, queues: Vec::new() };
        for queue in queues.iter().chain(default) {
            if mailbox.queue_address(queue) == 0 {
                let room = queue.properties().on_device_bytes.unwrap_or(0) & !7;
                let records = engine.allocate(HEADER_BYTES as u64 + u64::from(room), Placement::Host)?;
                write(&records, 0, &[0, room]);
                mailbox.queues.push((queue.clone(), records));
            }
        }
        let header = MailboxHeader {
            default_queue: default.map_or(0, |queue| mailbox.queue_address(queue)),
            max_block_items: limits.max_block_items as u32,
            max_block: limits.max_block.map(|items| items as u32),
            local_bytes: limits.local_bytes as u32,
            events_tried: 0,
        };
        write(&mailbox.block, 0, &[header]);
        mailbox.set_events(&vec![Event::zeroed(); EVENTS]);
        Ok(mailbox)
    }

    pub fn address(&self) -> u64 {
        self.block.address()
    }

    /// The queue as a `queue_t`.
    pub fn queue_address(&self, queue: &Queue) -> u64 {
        self.queues.iter().find(|(own, _)| std::ptr::eq(&**own, queue)).map_or(0, |(_, records)| records.address())
    }

    /// Those that may be in use.
    pub(super) fn events(&self) -> Vec<Event> {
        let header: MailboxHeader = read(&self.block, 0, 1)[0];
        read(&self.block, EVENTS_OFFSET, EVENTS.min(header.events_tried as usize))
    }

    pub(super) fn set_events(&self, events: &[Event]) {
        write(&self.block, EVENTS_OFFSET, events);
    }

    /// Empties the queues.
    pub(super) fn take_letters(&self) -> Result<Vec<Letter>> {
        let mut letters = Vec::new();
        for (_, records) in &self.queues {
            let room = records.size() as u32 - HEADER_BYTES as u32;
            let claimed: u32 = read(records, 0, 1)[0];
            let words: Vec<u64> = read(records, HEADER_BYTES as u64, claimed.min(room) as usize / 8);
            write(records, 0, &[0, room]);
            let mut rest = &words[..];
            // A record that did not fit has the size 0.
            while let Some(bytes) = rest.first().map(|&word| word as u32 as usize).filter(|&bytes| bytes > 0) {
                let parsed = rest.split_at_checked(bytes / 8).and_then(|(record, rest)| Some((parse(record)?, rest)));
                let letter;
                (letter, rest) = parsed.ok_or_else(overwritten)?;
                letters.push(letter);
            }
        }
        Ok(letters)
    }
}

pub(super) fn overwritten() -> crate::Error {
    error!(OutOfResources, "a kernel has overwritten an on-device queue")
}

fn parse(words: &[u64]) -> Option<Letter> {
    let (fixed, rest) = words.split_at_checked(size_of::<Record>() / 8)?;
    let record: Record = bytemuck::cast_slice(fixed)[0];
    let (waits, rest) = rest.split_at_checked(record.waits as usize)?;
    let index = |handle: u64| (handle as usize).checked_sub(1);
    let call = || {
        let (local_bytes, literal) = rest.split_at_checked(record.locals as usize)?;
        let literal = bytemuck::cast_slice(literal).get(..record.literal_bytes as usize)?.to_vec();
        let dimensions = Some(record.dimensions as usize).filter(|count| (1..=3).contains(count))?;
        let axes =
            |sizes: [u64; 3], unused| [0, 1, 2].map(|it| if it < dimensions { sizes[it] as usize } else { unused });
        let block = Some(axes(record.group, 1)).filter(|block| !block.contains(&0));
        let grid =
            Grid { dimensions: dimensions as u8, offset: axes(record.offset, 0), size: axes(record.size, 1), block };
        Some(BlockCall { block: record.block as usize, grid, literal, local_bytes: local_bytes.to_vec() })
    };
    Some(Letter {
        sender: record.sender as usize,
        event: index(record.event.into()),
        waits: waits.iter().copied().map(index).collect::<Option<_>>()?,
        call: if record.block == MARKER { None } else { Some(call()?) },
    })
}

fn mapped(block: &Block) -> HostRange {
    block.host().expect("host memory is mapped")
}

fn read<T: Pod>(block: &Block, offset: u64, count: usize) -> Vec<T> {
    let mut values = vec![T::zeroed(); count];
    mapped(block).read(offset, bytemuck::cast_slice_mut(&mut values));
    values
}

fn write<T: Pod>(block: &Block, offset: u64, values: &[T]) {
    mapped(block).write(offset, bytemuck::cast_slice(values));
}
