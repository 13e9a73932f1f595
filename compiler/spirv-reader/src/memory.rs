//! Variables, loads, stores and pointers.

use rspirv::dr::Instruction;
use rspirv::spirv::{BuiltIn, Decoration, MemoryAccess, Op, Word};

use crate::function::{Argument, Body, Expression, resize};
use crate::mangle::CType;
use crate::module::{Module, Operands};
use crate::types::{Numeric, Space, Type};
use crate::{Result, invalid, unsupported};

/// The memory operands of an access.
#[derive(Clone, Copy, Default)]
struct Access {
    is_volatile: bool,
    alignment: Option<Word>,
}

impl Access {
    /// Also returns the index of the operand that follows.
    fn read(instruction: &Instruction, at: usize) -> Result<(Self, usize)> {
        let mask = MemoryAccess::from_bits_truncate(instruction.word(at).unwrap_or(0));
        let alignment = mask.contains(MemoryAccess::ALIGNED).then(|| instruction.word(at + 1)).transpose()?;
        Ok((Self { is_volatile: mask.contains(MemoryAccess::VOLATILE), alignment }, at + 1 + alignment.iter().len()))
    }

    fn instruction(self, name: &str, operands: &str) -> Expression {
        let alignment = self.alignment.map_or_else(String::new, |bytes| format!(", align {bytes}"));
        format!("{name} {}{operands}{alignment}", if self.is_volatile { "volatile " } else { "" })
    }
}

impl Body<'_> {
    pub fn memory(&mut self, instruction: &Instruction) -> Result<Option<Expression>> {
        let (module, word) = (self.module, |index| instruction.word(index));
        if let Some(cast) = module.pointer_cast(instruction)? {
            return Ok(Some(format!("{cast} {} to {}", self.typed(word(0)?)?, self.result_type(instruction)?)));
        }
        Ok(Some(match instruction.op() {
            Op::Variable => {
                let (id, ty) = (instruction.id(), module.spell(module.pointer_of(instruction.id())?.1)?);
                let variable = self.hoisted(format_args!("alloca {ty}{}", module.variable_alignment(id)?));
                if let Ok(initial) = word(1) {
                    let initial = self.typed(initial)?;
                    self.emit(format_args!("store {initial}, ptr {variable}"));
                }
                format!("bitcast ptr {variable} to ptr")
            }
            Op::Load => {
                let operands = format!("{}, {}", self.result_type(instruction)?, self.typed(word(0)?)?);
                self.access(instruction, 1)?.instruction("load", &operands)
            }
            Op::Store => {
                let operands = format!("{}, {}", self.typed(word(1)?)?, self.typed(word(0)?)?);
                self.access(instruction, 2)?.instruction("store", &operands)
            }
            Op::CopyMemory => {
                let size = self.size_of_pointee(word(0)?)?;
                self.copy_memory(instruction, &size, 2)?
            }
            Op::CopyMemorySized => {
                let size = self.resized(word(2)?, 64)?;
                self.copy_memory(instruction, &size, 3)?
            }
            Op::SizeOf => resize(&self.size_of_pointee(word(0)?)?, Numeric::int(64), 32, false),
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                let (keyword, operands) = module.element_pointer(instruction, |id| self.typed(id))?;
                format!("{keyword} {operands}")
            }
            Op::PtrEqual => format!("icmp eq {}, {}", self.typed(word(0)?)?, self.value(word(1)?)?),
            Op::PtrNotEqual => format!("icmp ne {}, {}", self.typed(word(0)?)?, self.value(word(1)?)?),
            Op::PtrDiff => {
                let [end, start] = [self.typed(word(0)?)?, self.typed(word(1)?)?];
                let [end, start] = [end, start].map(|pointer| self.step(format_args!("ptrtoint {pointer} to i64")));
                let (bytes, size) =
                    (self.step(format_args!("sub i64 {end}, {start}")), self.size_of_pointee(word(0)?)?);
                let count = self.step(format_args!("sdiv i64 {bytes}, {size}"));
                resize(&count, Numeric::int(64), module.numeric(instruction.ty())?.bits, true)
            }
            Op::GenericCastToPtrExplicit => {
                let space = Space::of(word(1)?)?;
                let (name, pointer) = (format!("__to_{space:?}").to_lowercase(), self.value(word(0)?)?);
                self.call(&name, space, &[(&Space::Generic.to_string(), &pointer)])
            }
            Op::GenericPtrMemSemantics => {
                let pointer = CType::Named("void").pointer(Space::Generic, "");
                let argument = Argument::new(pointer, Space::Generic, self.value(word(0)?)?);
                let call = self.built_in("get_fence", "i32", &[argument]);
                // CLK_LOCAL_MEM_FENCE and CLK_GLOBAL_MEM_FENCE become WorkgroupMemory and CrossWorkgroupMemory.
                format!("shl i32 {}, 8", self.step(call))
            }
            _ => return Ok(None),
        }))
    }

    fn access(&self, instruction: &Instruction, at: usize) -> Result<Access> {
        let mut access = Access::read(instruction, at)?.0;
        access.is_volatile |= self.module.is_decorated(instruction.word(0)?, Decoration::Volatile);
        Ok(access)
    }

    fn size_of_pointee(&mut self, pointer: Word) -> Result<String> {
        let ty = self.module.spell(self.module.pointer_of(pointer)?.1)?;
        Ok(format!("ptrtoint (ptr getelementptr ({ty}, ptr null, i64 1) to i64)"))
    }

    fn copy_memory(&mut self, instruction: &Instruction, size: &str, at: usize) -> Result<Expression> {
        let (to, next) = Access::read(instruction, at)?;
        let from = if next < instruction.operands.len() { Access::read(instruction, next)?.0 } else { to };
        let mut pointer = |index, access: Access| {
            let id = instruction.word(index)?;
            let space = self.module.pointer_of(id)?.0;
            Ok((space as u8, format!("{space} align {} {}", access.alignment.unwrap_or(1), self.value(id)?)))
        };
        let ((to_space, target), (from_space, source)) = (pointer(0, to)?, pointer(1, from)?);
        let is_volatile = to.is_volatile || from.is_volatile;
        Ok(format!(
            "call void @llvm.memcpy.p{to_space}.p{from_space}.i64({target}, {source}, i64 {size}, i1 {is_volatile})"
        ))
    }

    /// A built-in variable may be indexed and cast like any other, so each function that uses one fills a private
    /// copy from the work-item function. The optimiser removes the copy.
    pub fn copy_built_in_variable(&mut self, id: Word) -> Result<()> {
        let (space, ty) = self.module.pointer_of(id)?;
        let ty = self.module.numeric(ty)?;
        let built_in = self.module.decoration(id, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
        let (name, result) = work_item_function(built_in)?;
        let mut value = "poison".to_owned();
        if ty.lanes == result.lanes {
            let call = self.built_in(name, result, &[]);
            value = self.step(call);
            value = self.step(resize(&value, result, ty.bits, false));
        } else {
            for lane in 0..ty.lanes {
                let call = self.built_in(name, result, &[Argument::new(CType::UINT, "i32", lane)]);
                let part = self.step(call);
                let part = self.step(resize(&part, result, ty.bits, false));
                value = self.step(format_args!("insertelement {ty} {value}, i{} {part}, i32 {lane}", ty.bits));
            }
        }
        self.emit(format_args!("%copy{id} = alloca {ty}"));
        self.emit(format_args!("store {ty} {value}, ptr %copy{id}"));
        // Early translators declared these variables in constant memory.
        let cast = if space as u8 == 0 { "bitcast" } else { "addrspacecast" };
        self.emit(format_args!("%v{id} = {cast} ptr %copy{id} to ptr addrspace({})", space as u8));
        Ok(())
    }
}

fn work_item_function(built_in: Option<BuiltIn>) -> Result<(&'static str, Numeric)> {
    let (size, uint, mask) = (Numeric::int(64), Numeric::int(32), Numeric::int(32).with_lanes(4));
    let Some(built_in) = built_in else { return invalid("an Input variable is no built-in") };
    Ok(match built_in {
        BuiltIn::WorkDim => ("get_work_dim", uint),
        BuiltIn::GlobalSize => ("get_global_size", size),
        BuiltIn::GlobalInvocationId => ("get_global_id", size),
        BuiltIn::GlobalOffset => ("get_global_offset", size),
        BuiltIn::GlobalLinearId => ("get_global_linear_id", size),
        BuiltIn::WorkgroupSize => ("get_local_size", size),
        BuiltIn::EnqueuedWorkgroupSize => ("get_enqueued_local_size", size),
        BuiltIn::LocalInvocationId => ("get_local_id", size),
        BuiltIn::LocalInvocationIndex => ("get_local_linear_id", size),
        BuiltIn::NumWorkgroups => ("get_num_groups", size),
        BuiltIn::WorkgroupId => ("get_group_id", size),
        BuiltIn::SubgroupSize => ("get_sub_group_size", uint),
        BuiltIn::SubgroupMaxSize => ("get_max_sub_group_size", uint),
        BuiltIn::NumSubgroups => ("get_num_sub_groups", uint),
        BuiltIn::NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", uint),
        BuiltIn::SubgroupId => ("get_sub_group_id", uint),
        BuiltIn::SubgroupLocalInvocationId => ("get_sub_group_local_id", uint),
        BuiltIn::SubgroupEqMask => ("get_sub_group_eq_mask", mask),
        BuiltIn::SubgroupGeMask => ("get_sub_group_ge_mask", mask),
        BuiltIn::SubgroupGtMask => ("get_sub_group_gt_mask", mask),
        BuiltIn::SubgroupLeMask => ("get_sub_group_le_mask", mask),
        BuiltIn::SubgroupLtMask => ("get_sub_group_lt_mask", mask),
        other => return unsupported(other),
    })
}

impl Module {
    pub fn is_built_in_variable(&self, id: Word) -> bool {
        self.is_decorated(id, Decoration::BuiltIn) && self.pointer_of(id).is_ok()
    }

    /// LLVM's cast, if the instruction converts from or to a pointer.
    pub fn pointer_cast(&self, instruction: &Instruction) -> Result<Option<&'static str>> {
        let is_pointer = |ty| Ok(matches!(self.ty(ty)?, Type::Pointer { .. }));
        Ok(match instruction.op() {
            Op::PtrCastToGeneric | Op::GenericCastToPtr => Some("addrspacecast"),
            Op::Bitcast | Op::ConvertPtrToU | Op::ConvertUToPtr => {
                let (from, to) = (self.type_of(instruction.word(0)?)?, instruction.ty());
                let is_vector = |ty| self.numeric(ty).is_ok_and(|ty| ty.lanes > 1);
                match (is_pointer(from)?, is_pointer(to)?) {
                    (true, true) => Some("bitcast"),
                    (true, false) if !is_vector(to) => Some("ptrtoint"),
                    (false, true) if !is_vector(from) => Some("inttoptr"),
                    _ => None,
                }
            }
            _ => None,
        })
    }

    /// The keyword and the operands of an access chain's `getelementptr`.
    pub fn element_pointer(
        &self,
        chain: &Instruction,
        mut typed: impl FnMut(Word) -> Result<String>,
    ) -> Result<(&'static str, String)> {
        let base = chain.word(0)?;
        let mut ty = self.pointer_of(base)?.1;
        let steps_base = matches!(chain.op(), Op::PtrAccessChain | Op::InBoundsPtrAccessChain);
        let first = if steps_base { typed(chain.word(1)?)? } else { "i64 0".to_owned() };
        let mut operands = vec![self.spell(ty)?, typed(base)?, first];
        for index in chain.words(1 + usize::from(steps_base))? {
            match self.ty(ty)? {
                Type::Struct { members, .. } => {
                    let member = self.scalar(index)?;
                    let Some(&inner) = members.get(member as usize) else {
                        return invalid("an index is past a struct");
                    };
                    operands.push(format!("i32 {member}"));
                    ty = inner;
                }
                &Type::Array { element, .. } => {
                    operands.push(typed(index)?);
                    ty = element;
                }
                _ => operands.push(typed(index)?),
            }
        }
        let is_in_bounds = matches!(chain.op(), Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain);
        Ok((if is_in_bounds { "getelementptr inbounds" } else { "getelementptr" }, operands.join(", ")))
    }
}
