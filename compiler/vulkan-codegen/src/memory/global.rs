//! Global and constant memory, through buffer device addresses.

use rspirv::spirv::{Capability, Decoration, Op, Scope, StorageClass, Word};

use super::access::{Access, Memory, Piece};
use super::address::Address;
use crate::ir::Value;

const CLASS: StorageClass = StorageClass::PhysicalStorageBuffer;

impl Memory<'_> {
    pub(super) fn load_global(&self, address: Address, piece: Piece, access: Access) -> Vec<Value> {
        let (b, word) = (self.b, self.widened(piece, access));
        if word.ty != piece.ty {
            let loaded = self.load_global(Address::new(b, b.and(address.value(b), !3)), word, access);
            return vec![b.extract_field(loaded[0], address.bit_in(b, 4), piece.ty)];
        }
        let pointer = self.global_pointer(address.value(b), piece, access.invariant);
        self.load_piece(pointer, piece, self.operands(Op::Load, access, Some(piece.bytes()), self.sharers(access)))
    }

    pub(super) fn store_global(&self, address: Address, piece: Piece, lanes: &[Value], access: Access) {
        let pointer = self.global_pointer(address.value(self.b), piece, false);
        self.store_piece(pointer, lanes, self.operands(Op::Store, access, Some(piece.bytes()), self.sharers(access)));
    }

    fn sharers(&self, access: Access) -> Option<Scope> {
        (!access.invariant && (self.shares_global || access.volatile)).then_some(Scope::Device)
    }

    /// Every access to global memory gets its pointer here. The block around the piece is there to be decorated.
    pub(super) fn global_pointer(&self, address: Value, piece: Piece, read_only: bool) -> Word {
        let b = self.b;
        match piece.ty.bits() {
            8 => b.require(Capability::StorageBuffer8BitAccess),
            16 => b.require(Capability::StorageBuffer16BitAccess),
            _ => {}
        }
        let pointee = b.vector_type(piece.ty, piece.lanes);
        let block_pointer = b.once("global", [pointee, read_only.into()], || {
            let block = b.block_type(pointee);
            if read_only {
                b.decorate_member(block, Decoration::NonWritable, &[]);
            }
            b.pointer_type(CLASS, block)
        });
        b.access_chain(CLASS, pointee, b.raw(Op::ConvertUToPtr, block_pointer, vec![address.operand()]), &[b.u32(0)])
    }
}
