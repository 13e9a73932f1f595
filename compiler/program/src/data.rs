//! Lays out variables and constants as the bytes that the driver puts in device memory.

use rustc_hash::{FxHashMap, FxHashSet};
use trefoil_llvm::{Module, Opcode, TypeKind, Value, ValueKind, space};
use trefoil_protocol::{CompileError, DataSegment};

use crate::Result;

const MAX_SEGMENT_BYTES: u64 = 512 << 20;

pub struct Layout {
    module: Module,
    /// In the order of their offsets.
    globals: Vec<Value>,
    offsets: FxHashMap<Value, u64>,
    bytes: u64,
}

/// Adds the variables whose addresses are part of a value.
pub fn find_globals(value: Value, found: &mut Vec<Value>) {
    match value.kind() {
        Some(ValueKind::Global) => found.push(value),
        Some(ValueKind::Expression | ValueKind::Array | ValueKind::Struct | ValueKind::Vector) => {
            value.operands().for_each(|operand| find_globals(operand, found));
        }
        _ => {}
    }
}

fn pointees(global: Value) -> Vec<Value> {
    let mut found = Vec::new();
    global.initializer().into_iter().for_each(|initializer| find_globals(initializer, &mut found));
    found
}

pub fn is_in(global: Value, space: u32) -> bool {
    global.ty().address_space() == Some(space)
}

impl Layout {
    /// The segment that all kernels of a program share. A build and each shader derive it from the same bitcode.
    /// Constants that hold addresses join it, since an address cannot point from one segment into another.
    pub fn of_variables(module: Module) -> Result<Self> {
        let has_variables = module.globals().any(|global| is_in(global, space::GLOBAL) && !global.is_declaration());
        let is_root = |&global: &Value| is_in(global, space::GLOBAL) || !pointees(global).is_empty();
        Self::new(module, module.globals().filter(|_| has_variables).filter(is_root))
    }

    /// These globals and all that they point to.
    pub fn new(module: Module, roots: impl Iterator<Item = Value>) -> Result<Self> {
        let mut layout = Self { module, globals: Vec::new(), offsets: FxHashMap::default(), bytes: 0 };
        let mut pending: Vec<_> = roots.collect();
        let mut seen = FxHashSet::default();
        pending.reverse();
        while let Some(global) = pending.pop() {
            if global.is_declaration() || !seen.insert(global) {
                continue;
            }
            let align = global.alignment().max(module.align_of(global.value_type()));
            let offset = layout.bytes.next_multiple_of(align.into());
            layout.bytes = offset.saturating_add(module.size_of(global.value_type()).max(1));
            if layout.bytes > MAX_SEGMENT_BYTES {
                let (name, bytes) = (global.name(), layout.bytes);
                let reason = format!("with '{name}', variables take {bytes} bytes; the limit is {MAX_SEGMENT_BYTES}");
                return Err(CompileError::Limit(reason));
            }
            layout.offsets.insert(global, offset);
            layout.globals.push(global);
            pending.extend(pointees(global));
        }
        Ok(layout)
    }

    pub fn offset(&self, global: Value) -> Option<u64> {
        self.offsets.get(&global).copied()
    }

    pub fn segment(&self) -> Result<DataSegment> {
        let mut segment = DataSegment { bytes: vec![0; self.bytes as usize].into(), relocations: Vec::new() };
        for &global in &self.globals {
            let contents = global.initializer().and_then(|it| self.write(it, self.offsets[&global], &mut segment));
            contents.ok_or_else(|| CompileError::Unsupported(format!("the initial value of '{}'", global.name())))?;
        }
        Ok(segment)
    }

    fn write(&self, constant: Value, offset: u64, segment: &mut DataSegment) -> Option<()> {
        if constant.is_undef() || constant.is_zero() {
            return Some(());
        }
        let ty = constant.ty();
        let mut put = |bytes: &[u8]| segment.bytes[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        if let Some(bytes) = constant.as_bytes() {
            put(&bytes);
            return Some(());
        }
        let strided = |element, count: u64| (0..count).map(|index| index * self.module.size_of(element)).collect();
        let offsets: Vec<u64> = match ty.kind() {
            TypeKind::Array(element, count) => strided(element, count),
            TypeKind::Vector(element, lanes) => strided(element, lanes.into()),
            TypeKind::Struct => (0..ty.fields().len() as u32).map(|i| self.module.field_offset(ty, i)).collect(),
            _ => {
                let (bits, is_address) = self.evaluate(constant)?;
                put(bits.to_le_bytes().get(..self.module.store_size_of(ty) as usize)?);
                segment.relocations.extend(is_address.then_some(offset));
                return Some(());
            }
        };
        offsets.iter().zip(0..).try_for_each(|(at, index)| self.write(constant.element(index)?, offset + at, segment))
    }

    /// A scalar's bits, and whether they are an offset into this segment.
    fn evaluate(&self, constant: Value) -> Option<(u128, bool)> {
        if let Some(bits) = constant.as_bits().or(constant.is_zero().then_some(0)) {
            return Some((bits, false));
        }
        if constant.is(ValueKind::Global) {
            return Some((self.offset(constant)?.into(), true));
        }
        let opcode = constant.opcode()?;
        let (left, is_address) = self.evaluate(constant.operand(0))?;
        let (bits, is_address) = match opcode {
            Opcode::AddrSpaceCast | Opcode::BitCast | Opcode::IntToPtr | Opcode::PtrToInt => (left, is_address),
            Opcode::GetElementPtr => {
                (left.wrapping_add(self.module.gep_offset(constant)?.constant as u128), is_address)
            }
            Opcode::Add => (left.wrapping_add(constant.operand(1).as_bits()?), is_address),
            Opcode::Sub => {
                let (right, subtracts_address) = self.evaluate(constant.operand(1))?;
                (left.wrapping_sub(right), is_address && !subtracts_address)
            }
            _ => return None,
        };
        (!is_address || self.module.store_size_of(constant.ty()) == 8).then_some((bits, is_address))
    }
}
