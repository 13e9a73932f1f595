//! Places private and local variables in regions, each of which becomes one array, and picks the arrays' elements.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use trefoil_llvm::{Module, Opcode, Ordering, Value, space};
use trefoil_protocol::CompileError;

use super::provenance::{Class, Provenance, is_local_base};
use crate::Result;
use crate::source::{Callee, Source};

/// Where addresses start in both spaces: not NULL, and aligned for any variable.
pub const ORIGIN: u32 = 1 << 20;
/// Addresses stay positive as 32-bit integers.
const MAX_BYTES: u64 = 1 << 30;
/// With more private memory than this, NVIDIA's driver refuses a kernel, and lavapipe takes seconds to compile it.
const MAX_PRIVATE_BYTES: u32 = 8 << 10;
/// Smaller regions never move to scratch memory, since they may end up in registers.
const SMALL_REGION_BYTES: u32 = 64;
/// That of each invocation's scratch memory, and of the regions in it.
const SCRATCH_ALIGN: u32 = 16;
const ELEMENT_SIZES: [u32; 4] = [1, 2, 4, 8];

pub struct Region {
    pub is_local: bool,
    /// The address of the first byte.
    pub start: u32,
    /// `None` for all of the group's local memory, whose size the launch gives.
    pub bytes: Option<u32>,
    /// The bytes of an element. With `None`, arrays of every type alias the region.
    pub element: Option<u32>,
    /// Where in the invocation's scratch memory it is, if it is no array.
    pub scratch_offset: Option<u32>,
    /// What the accesses would cost with each of [`ELEMENT_SIZES`].
    costs: [u64; 4],
}

/// Where a pointer may point. The numbers are those of regions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reach {
    pub private: Option<usize>,
    pub local: Option<usize>,
    pub global: bool,
}

pub struct Layout {
    provenance: Provenance,
    reaches: FxHashMap<Class, Reach>,
    pub regions: Vec<Region>,
    pub addresses: FxHashMap<Value, u32>,
    pub local_bytes: u32,
    pub scratch_bytes: u32,
}

pub fn plan(source: &Source, provenance: Provenance, explicit_layout: bool) -> Result<Layout> {
    // Explicitly laid out variables all start at one address, and `local` arguments are found from it.
    let is_one_block = explicit_layout || provenance.variables.iter().any(|&variable| is_local_base(variable));
    let mut groups = BTreeMap::<_, Vec<Value>>::new();
    for &variable in &provenance.variables {
        let is_local = !variable.is_op(Opcode::Alloca);
        let class = provenance.class(variable).filter(|_| !(is_local && is_one_block));
        groups.entry((is_local, class)).or_default().push(variable);
    }
    let mut reaches = FxHashMap::<Class, Reach>::default();
    for class in provenance.maybe_global.iter().filter_map(|&pointer| provenance.class(pointer)) {
        reaches.entry(class).or_default().global = true;
    }
    let mut layout = Layout {
        provenance,
        reaches,
        regions: Vec::new(),
        addresses: FxHashMap::default(),
        local_bytes: 0,
        scratch_bytes: 0,
    };
    for ((is_local, _), variables) in groups {
        layout.add_region(source.module, is_local, &variables)?;
    }
    layout.local_bytes = layout.local_bytes.next_multiple_of(16);
    layout.spill();
    for &instruction in &source.instructions {
        layout.count_accesses(source, instruction);
    }
    for region in layout.regions.iter_mut().filter(|region| !(region.is_local && explicit_layout)) {
        let cheapest = ELEMENT_SIZES.into_iter().zip(region.costs).min_by_key(|&(size, cost)| (cost, size != 4));
        region.element = cheapest.map(|(size, _)| size);
    }
    Ok(layout)
}

/// A variable's bytes and alignment.
fn measure(module: Module, variable: Value) -> Result<(u64, u64)> {
    if is_local_base(variable) {
        return Ok((0, 16));
    }
    let (ty, count) = match variable.is_op(Opcode::Alloca) {
        true => (variable.allocated_type(), variable.operand(0).as_u64()),
        false => (variable.value_type(), Some(1)),
    };
    let count = count.ok_or_else(|| CompileError::Unsupported("an array of variable length".into()))?;
    let bytes = module.size_of(ty).saturating_mul(count).max(1);
    let declared = if variable.alignment() == 0 { module.align_of(ty) } else { variable.alignment() };
    // Alignment that needs no padding is free.
    Ok((bytes, u64::from(declared).max(1 << bytes.trailing_zeros().min(4))))
}

impl Layout {
    pub fn reach(&self, pointer: Value) -> Reach {
        let found = || self.provenance.class(pointer).and_then(|class| self.reaches.get(&class).copied());
        match pointer.ty().address_space() {
            Some(space::PRIVATE) => Reach { private: found().and_then(|reach| reach.private), ..Reach::default() },
            Some(space::LOCAL) => Reach { local: found().and_then(|reach| reach.local), ..Reach::default() },
            Some(space::GENERIC) => found().unwrap_or_default(),
            _ => Reach { global: true, ..Reach::default() },
        }
    }

    fn add_region(&mut self, module: Module, is_local: bool, variables: &[Value]) -> Result<()> {
        let measured = variables.iter().map(|&variable| Ok((variable, measure(module, variable)?)));
        let mut measured = measured.collect::<Result<Vec<_>>>()?;
        measured.sort_by_key(|&(_, (bytes, align))| (bytes != 0, Reverse(align)));
        let previous = self.regions.last().filter(|region| region.is_local == is_local);
        let free = previous.map_or(ORIGIN, |region| region.start + region.bytes.unwrap_or_default());
        let start = measured.iter().fold(u64::from(free).next_multiple_of(16), |at, it| at.next_multiple_of(it.1.1));
        let mut end = start;
        for (variable, (bytes, align)) in measured {
            let address = end.next_multiple_of(align);
            end = address.saturating_add(bytes);
            if end > MAX_BYTES {
                let (space, total) = (if is_local { "local" } else { "private" }, end - u64::from(ORIGIN));
                let limit = MAX_BYTES - u64::from(ORIGIN);
                return Err(CompileError::Limit(format!("{total} bytes of {space} variables, of at most {limit}")));
            }
            self.addresses.insert(variable, address as u32);
            if let Some(class) = self.provenance.class(variable) {
                let reach = self.reaches.entry(class).or_default();
                *(if is_local { &mut reach.local } else { &mut reach.private }) = Some(self.regions.len());
            }
        }
        let bytes = (end - start) as u32;
        self.local_bytes += if is_local { bytes } else { 0 };
        let bytes = (!variables.iter().any(|&variable| is_local_base(variable))).then_some(bytes);
        self.regions.push(Region {
            is_local,
            start: start as u32,
            bytes,
            element: None,
            scratch_offset: None,
            costs: [0; 4],
        });
        Ok(())
    }

    /// Moves the largest private regions to scratch memory, until the rest fit.
    fn spill(&mut self) {
        let private = self.regions.iter_mut().filter(|region| !region.is_local);
        let mut sized: Vec<_> = private.map(|region| (region.bytes.unwrap_or_default(), region)).collect();
        sized.sort_by_key(|&(bytes, _)| Reverse(bytes));
        let mut kept: u32 = sized.iter().map(|(bytes, _)| bytes).sum();
        for (bytes, region) in sized {
            if kept > MAX_PRIVATE_BYTES && bytes > SMALL_REGION_BYTES {
                region.scratch_offset = Some(self.scratch_bytes);
                self.scratch_bytes += bytes.next_multiple_of(SCRATCH_ALIGN);
                kept -= bytes;
            }
        }
    }

    fn count_accesses(&mut self, source: &Source, instruction: Value) {
        let module = source.module;
        if let Some(index) = instruction.address_operand() {
            let writes = !instruction.is_op(Opcode::Load);
            let ty = if writes { instruction.operand(1 - index).ty() } else { instruction.ty() };
            let is_atomic = instruction.ordering() != Ordering::NotAtomic;
            let (bytes, lane) = (module.store_size_of(ty), module.store_size_of(ty.scalar()));
            let align = instruction.alignment().into();
            self.count(instruction.operand(index), Usage { bytes, lane: Some(lane), align, writes, is_atomic });
        } else if matches!(source.callee(instruction), Some(Callee::Intrinsic(name)) if name.starts_with("mem")) {
            let length = instruction.operand(2).as_u64();
            for index in (0..2).filter(|&index| instruction.operand(index).ty().address_space().is_some()) {
                let align = Source::argument_alignment(instruction, index).into();
                let (bytes, align) = length.map_or((16, 1), |bytes| (bytes.min(64), align));
                let usage = Usage { bytes, lane: None, align, writes: index == 0, is_atomic: false };
                self.count(instruction.operand(index), usage);
                // The end of a long copy may be less than an element.
                let bytes = length.unwrap_or_default() % 8;
                self.count(instruction.operand(index), Usage { bytes, ..usage });
            }
        }
    }

    fn count(&mut self, pointer: Value, usage: Usage) {
        let Reach { private, local, .. } = self.reach(pointer);
        for index in private.into_iter().chain(local) {
            let region = &mut self.regions[index];
            for (cost, element) in region.costs.iter_mut().zip(ELEMENT_SIZES) {
                *cost += usage.cost(element.into(), region.is_local);
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Usage {
    bytes: u64,
    /// The bytes of each scalar that is loaded or stored.
    lane: Option<u64>,
    align: u64,
    writes: bool,
    is_atomic: bool,
}

impl Usage {
    /// Roughly in instructions.
    fn cost(self, element: u64, is_local: bool) -> u64 {
        /// Where 64-bit atomics would be needed, which only a program that uses them itself may count on.
        const AVOIDED: u64 = 1 << 20;
        const IMPOSSIBLE: u64 = 1 << 40;
        if self.is_atomic && is_local {
            return match element.cmp(&self.bytes.max(4)) {
                std::cmp::Ordering::Less => IMPOSSIBLE,
                std::cmp::Ordering::Equal => 0,
                std::cmp::Ordering::Greater => AVOIDED,
            };
        }
        let piece = self.align.min(1 << self.bytes.trailing_zeros().min(3)).min(element);
        let each = match element {
            _ if piece == element => 2 * element.div_ceil(4) + u64::from(self.lane.is_some_and(|lane| lane != element)),
            _ if !self.writes => 4 * element.div_ceil(4),
            _ if !is_local => 8 * element.div_ceil(4),
            // Part of a shared element is stored with atomics.
            4 => 24,
            8 => AVOIDED,
            _ => return if self.bytes == 0 { 0 } else { IMPOSSIBLE },
        };
        self.bytes.min(256).div_ceil(piece) * each
    }
}
