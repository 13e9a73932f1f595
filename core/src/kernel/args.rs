//! A kernel's arguments, and what they let a variant assume.

use std::sync::{Arc, Weak};

use smallvec::SmallVec;
use trefoil_protocol::{ArgFact, ArgKind, KernelInfo};

use crate::image::Image;
use crate::memory::{Arena, Buffer};
use crate::queue::Queue;
use crate::{Device, Result, ensure, fail};

/// No load is wider, and programs often cast a `local char *` to something this wide.
const WIDEST_ACCESS_BYTES: u64 = 16;
const SMALL_BUFFER_BYTES: u64 = 1 << 31;

pub enum Arg<'a> {
    Value(&'a [u8]),
    Buffer(Option<&'a Arc<Buffer>>),
    Image(&'a Arc<Image>),
    /// A raw pointer, and the buffers that it may point into.
    Address(u64, &'a [Arc<Buffer>]),
    /// The size in bytes.
    Local(usize),
    /// OpenCL C's `CLK_*` bits.
    Sampler(u32),
    Queue(&'a Arc<Queue>),
}

#[derive(Clone)]
pub(crate) enum Slot {
    Unset,
    Value(SmallVec<[u8; 16]>),
    NullBuffer,
    /// A kernel keeps no memory alive: applications hold kernels for long, and expect a release to free.
    Buffer(Weak<Buffer>),
    Image(Weak<Image>),
    /// Never 0, since a variant takes it to be no null pointer.
    Address(u64, SmallVec<[Weak<Buffer>; 1]>),
    Local(u64),
    Queue(Arc<Queue>),
}

#[derive(Clone)]
pub(crate) struct Args {
    pub slots: Vec<Slot>,
    /// What the kernel may reach through pointers that are not arguments.
    pub indirect: Vec<Weak<Buffer>>,
    unset: usize,
    /// Goes up with each change that can matter to the choice of a variant.
    pub revision: u64,
}

impl Args {
    pub fn new(count: usize) -> Self {
        Self { slots: vec![Slot::Unset; count], indirect: Vec::new(), unset: count, revision: 0 }
    }

    pub fn first_unset(&self) -> Option<usize> {
        if self.unset == 0 { None } else { self.slots.iter().position(|slot| matches!(slot, Slot::Unset)) }
    }

    pub fn set(&mut self, index: usize, kind: ArgKind, arg: Arg<'_>) -> Result<()> {
        let slot = &mut self.slots[index];
        let was_unset = matches!(slot, Slot::Unset);
        let matters = match (kind, arg) {
            (ArgKind::Value { size, shapes_code }, Arg::Value(bytes)) => {
                ensure!(bytes.len() == size as usize, InvalidArgSize, "has {size} bytes, not {}", bytes.len());
                slot.set_value(bytes) && shapes_code
            }
            (ArgKind::Sampler, Arg::Sampler(bits)) => slot.set_value(&bits.to_le_bytes()),
            (ArgKind::Global | ArgKind::Constant, Arg::Buffer(None) | Arg::Address(0, _)) => {
                !matches!(std::mem::replace(slot, Slot::NullBuffer), Slot::NullBuffer)
            }
            (ArgKind::Global | ArgKind::Constant | ArgKind::Pipe { .. }, Arg::Buffer(Some(buffer))) => {
                let differs = !matches!(slot, Slot::Buffer(old) if old.as_ptr() == Arc::as_ptr(buffer));
                if differs {
                    *slot = Slot::Buffer(Arc::downgrade(buffer));
                }
                differs
            }
            (ArgKind::Image { shape, .. }, Arg::Image(image)) => {
                let given = image.description().shape;
                ensure!(given == shape, InvalidMemObject, "takes a {shape}, not a {given}");
                let old = std::mem::replace(slot, Slot::Image(Arc::downgrade(image)));
                !matches!(old, Slot::Image(old) if old.as_ptr() == Arc::as_ptr(image))
            }
            (ArgKind::Global | ArgKind::Constant, Arg::Address(address, buffers)) => {
                let new = Slot::Address(address, buffers.iter().map(Arc::downgrade).collect());
                !matches!(std::mem::replace(slot, new), Slot::Address(old, had) if old == address && had.len() == buffers.len())
            }
            (ArgKind::Local { .. }, Arg::Local(bytes)) => {
                !matches!(std::mem::replace(slot, Slot::Local(bytes as u64)), Slot::Local(old) if old == bytes as u64)
            }
            (ArgKind::Queue, Arg::Queue(queue)) => {
                *slot = Slot::Queue(queue.clone());
                false
            }
            (_, Arg::Buffer(_)) => fail!(InvalidMemObject, "does not take a buffer"),
            _ => fail!(InvalidArgValue, "takes another kind of value"),
        };
        self.unset -= usize::from(was_unset);
        self.revision += u64::from(matters);
        Ok(())
    }

    /// Lays out the `local` arguments that `wanted` picks after `start` other bytes, and returns where they end.
    /// They are aligned for the widest access, unless that padding would take them past `limit`.
    pub fn place_locals(
        &self,
        info: &KernelInfo,
        start: u64,
        limit: u64,
        wanted: impl Fn(usize) -> bool,
        mut place: impl FnMut(usize, u64),
    ) -> u64 {
        let lay_out = |least_align: u64, place: &mut dyn FnMut(usize, u64)| {
            let mut end = start;
            for (index, (slot, arg)) in self.slots.iter().zip(&info.args).enumerate() {
                if let (Slot::Local(bytes), ArgKind::Local { align }, true) = (slot, arg.kind, wanted(index)) {
                    let offset = end.checked_next_multiple_of(least_align.max(align.into())).unwrap_or(u64::MAX);
                    place(index, offset);
                    end = offset.saturating_add(*bytes);
                }
            }
            end
        };
        let fits = lay_out(WIDEST_ACCESS_BYTES, &mut |_, _| ()) <= limit;
        lay_out(if fits { WIDEST_ACCESS_BYTES } else { 1 }, &mut place)
    }

    pub fn local_bytes(&self, info: &KernelInfo) -> u64 {
        self.place_locals(info, info.local_bytes, u64::MAX, |_| true, |_, _| ())
    }

    /// Whether the kernel is given shared virtual memory whose pointers it must translate.
    pub fn name_translated_memory(&self) -> bool {
        // A pointer counts by its value: a plan outlasts a free, and the next allocation may have the same address.
        let is_in_arena =
            |slot: &Slot| matches!(slot, Slot::Address(address, _) if Arena::get().is_ok_and(|it| it.holds(*address)));
        let buffers = self.slots.iter().flat_map(Slot::buffers).chain(&self.indirect);
        self.slots.iter().any(is_in_arena) || buffers.filter_map(Weak::upgrade).any(|buffer| buffer.is_translated())
    }

    /// The compiler's own layout may pad, and must not be what takes a launch past the limit.
    pub fn locals_fit_easily(&self, info: &KernelInfo, device: &Device) -> bool {
        self.local_bytes(info).saturating_add(1024) <= device.limits().local_bytes
    }

    /// Keeps alive all that a launch would. `None` if an argument's buffer or image has been released.
    pub fn hold_memory(&self) -> Option<impl Send + use<>> {
        let (mut buffers, mut images) = (Vec::from_iter(self.indirect.iter().filter_map(Weak::upgrade)), Vec::new());
        for slot in &self.slots {
            match slot {
                Slot::Buffer(buffer) => buffers.push(buffer.upgrade()?),
                Slot::Image(image) => images.push(image.upgrade()?),
                Slot::Address(_, targets) => buffers.extend(targets.iter().filter_map(Weak::upgrade)),
                Slot::Unset | Slot::Value(_) | Slot::NullBuffer | Slot::Local(_) | Slot::Queue(_) => {}
            }
        }
        Some((buffers, images))
    }

    /// Replaces `facts` with all that is worth knowing of the arguments as they are.
    pub fn facts(&self, info: &KernelInfo, device: &Device, facts: &mut Vec<ArgFact>) -> Result<()> {
        let engine = device.engine()?;
        let locals_fit_easily = self.locals_fit_easily(info, device);
        let mut ranges = SmallVec::<[(u64, u64, usize); 32]>::new();
        facts.clear();
        for (index, (slot, arg)) in self.slots.iter().zip(&info.args).enumerate() {
            facts.push(match (slot, arg.kind) {
                (Slot::Value(bytes), ArgKind::Value { size: ..=8, shapes_code: true } | ArgKind::Sampler) => {
                    ArgFact::Value(bytes.iter().rev().fold(0, |value, byte| (value << 8) | u64::from(*byte)))
                }
                (Slot::Image(image), ArgKind::Image { access, .. }) => match image.upgrade() {
                    Some(image) => ArgFact::Value(image.traits(device, access)?.bits().into()),
                    None => ArgFact::Unknown,
                },
                (Slot::NullBuffer, _) => ArgFact::NullBuffer,
                (Slot::Local(bytes), _) if locals_fit_easily => ArgFact::Local { bytes: (*bytes as u32).max(1) },
                (Slot::Address(address, _), _) => {
                    let align = 1 << (address | WIDEST_ACCESS_BYTES).trailing_zeros();
                    ArgFact::Buffer { align, distinct: false, small: false }
                }
                (Slot::Buffer(buffer), _) => match buffer.upgrade() {
                    Some(buffer) => {
                        let (address, size) = (buffer.address(engine)?, buffer.size());
                        ranges.push((address, address + size, index));
                        let align = 1 << (address | WIDEST_ACCESS_BYTES).trailing_zeros();
                        ArgFact::Buffer { align, distinct: !buffer.is_exposed(), small: size < SMALL_BUFFER_BYTES }
                    }
                    None => ArgFact::Unknown,
                },
                _ => ArgFact::Unknown,
            });
        }
        for index in overlapping(&mut ranges) {
            if let ArgFact::Buffer { distinct, .. } = &mut facts[index] {
                *distinct = false;
            }
        }
        Ok(())
    }
}

impl Slot {
    /// The buffers that it is, or points into.
    pub fn buffers(&self) -> &[Weak<Buffer>] {
        match self {
            Self::Buffer(buffer) => std::slice::from_ref(buffer),
            Self::Address(_, buffers) => buffers,
            _ => &[],
        }
    }

    /// Whether that is a change.
    fn set_value(&mut self, bytes: &[u8]) -> bool {
        match self {
            Self::Value(old) if old[..] == *bytes => return false,
            Self::Value(old) => old.copy_from_slice(bytes),
            _ => *self = Self::Value(bytes.into()),
        }
        true
    }
}

/// The tags of the `(start, end, tag)` ranges that share a byte with another.
fn overlapping(ranges: &mut [(u64, u64, usize)]) -> impl Iterator<Item = usize> {
    ranges.sort_unstable();
    let mut reached = 0;
    (0..ranges.len()).filter_map(move |position| {
        let (start, end, tag) = ranges[position];
        let overlaps = start < reached || ranges.get(position + 1).is_some_and(|next| next.0 < end);
        reached = reached.max(end);
        overlaps.then_some(tag)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(1000))]

        #[test]
        fn overlaps_match_brute_force(spans in prop::collection::vec((0..40u64, 1..12u64), 0..7)) {
            let all: Vec<_> = spans.iter().enumerate().map(|(tag, (start, size))| (*start, start + size, tag)).collect();
            let meets_another = |a: &&(u64, u64, usize)| all.iter().any(|b| a.2 != b.2 && a.0 < b.1 && b.0 < a.1);
            let mut found: Vec<_> = overlapping(&mut all.clone()).collect();
            found.sort_unstable();
            prop_assert_eq!(found, all.iter().filter(meets_another).map(|range| range.2).collect::<Vec<_>>());
        }
    }
}
