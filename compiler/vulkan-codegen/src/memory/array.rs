//! Private and local memory, as arrays.

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, Decoration, Op, Scope, StorageClass, Word};
use trefoil_protocol::vulkan::LOCAL_BYTES_ID;

use super::access::{Access, MAX_PIECE, Memory, Piece};
use super::address::Address;
use super::layout::Region;
use crate::ir::{Ty, Value};

impl Memory<'_> {
    pub(super) fn load_array(&self, region: usize, address: Address, piece: Piece, access: Access) -> Vec<Value> {
        let (b, element) = (self.b, self.element_around(region, self.widened(piece, access)));
        let loaded = self.load_element(region, address, element, access);
        if element.ty == piece.ty {
            return loaded;
        }
        vec![b.extract_field(loaded[0], address.bit_in(b, element.bytes()), piece.ty)]
    }

    pub(super) fn store_array(&self, region: usize, address: Address, piece: Piece, lanes: &[Value], access: Access) {
        let (b, element) = (self.b, self.element_around(region, piece));
        if element.ty == piece.ty {
            return self.store_element(region, address, element, lanes, access);
        }
        if self.layout.regions[region].is_local {
            return self.store_shared_part(region, address, element, lanes[0]);
        }
        let old = self.load_element(region, address, element, access)[0];
        let new = b.insert_field(old, address.bit_in(b, element.bytes()), lanes[0]);
        self.store_element(region, address, element, &[new], access);
    }

    fn load_element(&self, region: usize, address: Address, element: Piece, access: Access) -> Vec<Value> {
        let b = self.b;
        if let Some(candidates) = self.candidates(region, address, element) {
            let values = candidates.into_iter().map(|(is_meant, pointer)| (is_meant, b.load(element.ty, pointer)));
            let chosen = values.reduce(|(_, rest), (is_meant, value)| (is_meant, b.select(is_meant, value, rest)));
            return chosen.into_iter().map(|(_, value)| value).collect();
        }
        let pointer = self.element_pointer(region, address, element);
        self.load_piece(pointer, element, self.array_operands(Op::Load, region, access))
    }

    fn store_element(&self, region: usize, address: Address, element: Piece, lanes: &[Value], access: Access) {
        let b = self.b;
        if let Some(candidates) = self.candidates(region, address, element) {
            for (is_meant, pointer) in candidates {
                self.store_piece(pointer, &[b.select(is_meant, lanes[0], b.load(element.ty, pointer))], Vec::new());
            }
            return;
        }
        let pointer = self.element_pointer(region, address, element);
        self.store_piece(pointer, lanes, self.array_operands(Op::Store, region, access));
    }

    /// For a variable index into a short private array, each element that it may mean, and whether it does. With only
    /// constant indices, the array stays in registers.
    fn candidates(&self, number: usize, address: Address, element: Piece) -> Option<Vec<(Value, Word)>> {
        let (b, region, stride) = (self.b, &self.layout.regions[number], element.bytes());
        let length = region.bytes?.div_ceil(stride);
        let index = address.index(b, stride);
        let is_chosen = !region.is_local && length <= self.tuning.selected_elements && b.as_constant(index).is_none();
        let candidate = |at: u32| {
            let pointer = self.element_pointer(number, Address::new(b, b.u32(at * stride)), element);
            (b.equal(index, u64::from(at)), pointer)
        };
        let possible = || (0..length).filter(|at| address.may_be_in(at * stride, stride));
        is_chosen.then(|| possible().map(candidate).collect::<Vec<_>>()).filter(|all| !all.is_empty())
    }

    pub(super) fn element_around(&self, region: usize, piece: Piece) -> Piece {
        self.layout.regions[region].element.map_or(piece, |bytes| Piece { ty: Ty::Int(8 * bytes), lanes: 1 })
    }

    fn array_operands(&self, op: Op, region: usize, access: Access) -> Vec<Operand> {
        match self.layout.regions[region].is_local {
            true => self.operands(op, access, None, Some(Scope::Workgroup)),
            false => Vec::new(),
        }
    }

    pub(super) fn element_pointer(&self, number: usize, address: Address, element: Piece) -> Word {
        let (b, region) = (self.b, &self.layout.regions[number]);
        let ty = b.vector_type(element.ty, element.lanes);
        let variable = b.once("region", [number as u32, ty], || self.declare_array(region, ty, element));
        let class = if region.is_local { StorageClass::Workgroup } else { StorageClass::Function };
        let index = address.index(b, element.bytes());
        // Code that never runs may be out of bounds, and drivers do not expect that of a constant.
        let is_outside =
            |known: u64| region.bytes.is_some_and(|bytes| known * u64::from(element.bytes()) >= bytes.into());
        let index = if b.as_constant(index).is_some_and(is_outside) { b.u32(0) } else { index };
        match region.element {
            Some(_) => b.access_chain(class, ty, variable, &[index]),
            None => b.access_chain(class, ty, variable, &[b.u32(0), index]),
        }
    }

    fn declare_array(&self, region: &Region, ty: Word, element: Piece) -> Word {
        let (b, stride) = (self.b, element.bytes());
        let length = region.bytes.map(|bytes| b.u32(bytes.div_ceil(stride))).unwrap_or_else(|| {
            let default = self.layout.local_bytes.max(MAX_PIECE);
            let bytes = b.once("local bytes", [0; 2], || b.specialization_constant(LOCAL_BYTES_ID, default).id);
            let division =
                vec![Operand::LiteralSpecConstantOpInteger(Op::UDiv), Operand::IdRef(bytes), b.u32(stride).operand()];
            Value { id: b.declare(Op::SpecConstantOp, Some(b.type_id(Ty::I32)), division), ty: Ty::I32 }
        });
        if !region.is_local {
            return b.raw_variable(b.array_type(ty, length));
        }
        if region.element.is_some() {
            return b.global(StorageClass::Workgroup, b.array_type(ty, length));
        }
        b.extension("SPV_KHR_workgroup_memory_explicit_layout");
        b.require(Capability::WorkgroupMemoryExplicitLayoutKHR);
        match element.ty.bits() {
            8 => b.require(Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR),
            16 => b.require(Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR),
            _ => {}
        }
        let view = b.array_block(StorageClass::Workgroup, ty, stride, length);
        b.decorate(view, Decoration::Aliased, &[]);
        view
    }
}
