//! Loads and stores through a pointer of any space, cut into naturally aligned pieces.

use rspirv::dr::Operand;
use rspirv::spirv::{MemoryAccess, Op, Scope, Word};
use trefoil_llvm::space;

use super::address::{Address, points_into};
use super::layout::{Layout, Reach, Region};
use crate::ir::{Builder, Ty, Value};
use crate::tuning::Tuning;

/// The widest load or store of a GPU.
pub(super) const MAX_PIECE: u32 = 16;

pub struct Memory<'a> {
    pub b: &'a Builder,
    pub layout: &'a Layout,
    pub tuning: Tuning,
    /// The device adds floats of 32 and of 64 bits atomically.
    pub float_atomic_add: [bool; 2],
    /// The kernel has a barrier, a fence or an atomic that orders global memory.
    pub shares_global: bool,
    /// The address of the invocation's scratch memory, if it has any.
    pub scratch: Option<Value>,
}

#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    pub address: Address,
    pub reach: Reach,
}

impl Pointer {
    pub fn offset(self, bytes: u64) -> Self {
        Self { address: self.address.offset(bytes as i64), ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub align: u32,
    pub volatile: bool,
    /// Nothing writes this memory during the launch.
    pub invariant: bool,
}

impl Access {
    /// For the part that starts so many bytes in.
    pub fn at(self, offset: u64) -> Self {
        Self { align: self.align.min(1 << offset.trailing_zeros().min(30)), ..self }
    }
}

/// An address in a known space. One in a region counts from the region's start.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Global(Address),
    Region(usize, Address),
}

/// What one instruction moves: a scalar, or a vector of two or four.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub ty: Ty,
    pub lanes: u32,
}

impl Piece {
    pub fn bytes(self) -> u32 {
        self.ty.bytes() * self.lanes
    }
}

impl Memory<'_> {
    /// Reads scalars that follow one another without a gap.
    pub fn load(&self, pointer: Pointer, types: &[Ty], access: Access) -> Vec<Value> {
        self.at_each_place(pointer, types, &|place| {
            let mut parts = Vec::new();
            for (place, piece) in self.pieces(place, types, access.align) {
                parts.extend(match place {
                    Place::Global(address) => self.load_global(address, piece, access),
                    Place::Region(region, address) => self.load_array(region, address, piece, access),
                });
            }
            self.b.repack(&parts, types.iter().copied())
        })
    }

    pub fn store(&self, pointer: Pointer, values: &[Value], access: Access) {
        let types: Vec<_> = values.iter().map(|value| value.ty).collect();
        self.at_each_place(pointer, &[], &|place| {
            let pieces = self.pieces(place, &types, access.align);
            let parts = self.b.repack(values, pieces.iter().flat_map(|(_, it)| vec![it.ty; it.lanes as usize]));
            let mut rest = &parts[..];
            for (place, piece) in pieces {
                let lanes;
                (lanes, rest) = rest.split_at(piece.lanes as usize);
                match place {
                    Place::Global(address) => self.store_global(address, piece, lanes, access),
                    Place::Region(region, address) => self.store_array(region, address, piece, lanes, access),
                }
            }
            Vec::new()
        });
    }

    fn pieces(&self, place: Place, types: &[Ty], align: u32) -> Vec<(Place, Piece)> {
        let (address, limit) = match place {
            Place::Global(address) => (address, MAX_PIECE),
            Place::Region(region, address) => (address, self.layout.regions[region].element.unwrap_or(MAX_PIECE)),
        };
        let limit = limit.min(align.max(address.alignment()));
        let total = types.iter().map(|ty| ty.bits()).sum::<u32>().div_ceil(8);
        let (mut pieces, mut done) = (Vec::new(), 0);
        while done < total {
            let bytes = limit.min(1 << (total - done).ilog2());
            let address = address.offset(done.into());
            let natural = Ty::Int(8 * bytes.min(if types[0].bits() == 64 || self.tuning.gathers { 8 } else { 4 }));
            let (place, ty) = match place {
                Place::Global(_) if types[0].to_int() == natural => (Place::Global(address), types[0]),
                Place::Global(_) => (Place::Global(address), natural),
                Place::Region(region, _) if self.layout.regions[region].element.is_some() => {
                    (Place::Region(region, address), Ty::Int(8 * bytes))
                }
                Place::Region(region, _) => (Place::Region(region, address), natural),
            };
            pieces.push((place, Piece { ty, lanes: bytes / ty.bytes() }));
            done += bytes;
        }
        pieces
    }

    /// Runs `action` for the space that the pointer is in. A pointer to nothing gives zeros.
    pub(super) fn at_each_place(
        &self,
        pointer: Pointer,
        results: &[Ty],
        action: &dyn Fn(Place) -> Vec<Value>,
    ) -> Vec<Value> {
        let (b, Pointer { address, reach }) = (self.b, pointer);
        let (region, space, rest) = match reach {
            Reach { private: Some(region), .. } => (region, space::PRIVATE, Reach { private: None, ..reach }),
            Reach { local: Some(region), .. } => (region, space::LOCAL, Reach { local: None, ..reach }),
            Reach { global: true, .. } => return action(Place::Global(address)),
            _ => return results.iter().map(|&ty| b.constant(ty, 0)).collect(),
        };
        let in_region = || {
            let narrow =
                if address.ty() == Ty::I32 { address } else { Address::new(b, b.resize(address.value(b), Ty::I32)) };
            let Region { start, scratch_offset, .. } = self.layout.regions[region];
            let within = narrow.offset(-i64::from(start));
            action(match self.scratch.zip(scratch_offset) {
                Some((scratch, offset)) => Place::Global(within.counted_from(b, scratch).offset(offset.into())),
                None => Place::Region(region, within),
            })
        };
        if rest.local.is_none() && !rest.global {
            return in_region();
        }
        let elsewhere = || self.at_each_place(Pointer { address, reach: rest }, results, action);
        b.choose(points_into(b, address.value(b), space), in_region, elsewhere)
    }

    /// What is read for a piece. The aligned word around a narrow one is in the same page.
    pub(super) fn widened(&self, piece: Piece, access: Access) -> Piece {
        let widens = self.tuning.gathers && piece.bytes() < 4 && !access.volatile;
        if widens { Piece { ty: Ty::I32, lanes: 1 } } else { piece }
    }

    pub(super) fn load_piece(&self, pointer: Word, piece: Piece, operands: Vec<Operand>) -> Vec<Value> {
        let operands = [vec![Operand::IdRef(pointer)], operands].concat();
        let loaded = self.b.raw(Op::Load, self.b.vector_type(piece.ty, piece.lanes), operands);
        self.b.decompose(loaded, piece.ty, piece.lanes)
    }

    pub(super) fn store_piece(&self, pointer: Word, lanes: &[Value], operands: Vec<Operand>) {
        self.b.effect(Op::Store, [[pointer, self.b.compose(lanes)].map(Operand::IdRef).into(), operands].concat());
    }

    /// The memory operands of a load or a store. `sharers` are those with whom barriers may share the memory, and
    /// who see a volatile access at once.
    pub(super) fn operands(&self, op: Op, access: Access, align: Option<u32>, sharers: Option<Scope>) -> Vec<Operand> {
        let coherence = sharers.filter(|_| access.volatile);
        let publishing =
            if op == Op::Load { MemoryAccess::MAKE_POINTER_VISIBLE } else { MemoryAccess::MAKE_POINTER_AVAILABLE };
        let mut flags = MemoryAccess::NONE;
        flags.set(MemoryAccess::VOLATILE, access.volatile);
        flags.set(MemoryAccess::ALIGNED, align.is_some());
        flags.set(MemoryAccess::NON_PRIVATE_POINTER, sharers.is_some());
        flags.set(publishing, coherence.is_some());
        let scope = coherence.map(|scope| Operand::IdScope(self.b.u32(scope as u32).id));
        [(!flags.is_empty()).then(|| flags.into()), align.map(Operand::LiteralBit32), scope]
            .into_iter()
            .flatten()
            .collect()
    }
}
