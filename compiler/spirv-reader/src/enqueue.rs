//! Device-side enqueue, as the functions that clang calls for it.
//!
//! Where SPIR-V has an ND-range or a size of local memory, the LLVM translator passes a pointer to it. Both are taken.

use rspirv::dr::Instruction;
use rspirv::spirv::{Op, Word};

use crate::function::{Body, Expression, copy};
use crate::module::Operands;
use crate::types::{Space, Type};
use crate::{Result, invalid};

const GENERIC: &str = "ptr addrspace(4)";
/// The query whose answer that is.
const SUB_GROUP_SIZE: &str = "preferred_work_group_size_multiple";

impl Body<'_> {
    pub fn enqueue(&mut self, instruction: &Instruction) -> Result<Option<Expression>> {
        let symbol = match instruction.op() {
            Op::EnqueueKernel => return self.enqueue_kernel(instruction).map(Some),
            Op::BuildNDRange => return self.build_range(instruction).map(Some),
            Op::GetKernelWorkGroupSize => return self.block_query("work_group_size", None),
            Op::GetKernelPreferredWorkGroupSizeMultiple => return self.block_query(SUB_GROUP_SIZE, None),
            Op::GetKernelNDrangeSubGroupCount => {
                return self.block_query("sub_group_count_for_ndrange", Some(instruction.word(0)?));
            }
            Op::GetKernelNDrangeMaxSubGroupSize => {
                return self.block_query("max_sub_group_size_for_ndrange", Some(instruction.word(0)?));
            }
            Op::GetKernelMaxNumSubgroups => {
                let (items, size) = (self.block_limit("work_group_size")?, self.block_limit(SUB_GROUP_SIZE)?);
                return Ok(Some(format!("udiv i32 {items}, {size}")));
            }
            Op::GetKernelLocalSizeForSubgroupCount => {
                let (count, size) = (self.value(instruction.word(0)?)?, self.block_limit(SUB_GROUP_SIZE)?);
                return Ok(Some(format!("mul i32 {count}, {size}")));
            }
            Op::EnqueueMarker => "_Z14enqueue_marker9ocl_queuejPU3AS4K12ocl_clkeventPU3AS4S0_",
            Op::RetainEvent => "_Z12retain_event12ocl_clkevent",
            Op::ReleaseEvent => "_Z13release_event12ocl_clkevent",
            Op::CreateUserEvent => "_Z17create_user_eventv",
            Op::IsValidEvent => "_Z14is_valid_event12ocl_clkevent",
            Op::SetUserEventStatus => "_Z21set_user_event_status12ocl_clkeventi",
            Op::CaptureEventProfilingInfo => "_Z28capture_event_profiling_info12ocl_clkeventiPU3AS1v",
            Op::GetDefaultQueue => "_Z17get_default_queuev",
            _ => return Ok(None),
        };
        self.plain_call(symbol, instruction, 0)
    }

    fn enqueue_kernel(&mut self, instruction: &Instruction) -> Result<Expression> {
        let word = |index| instruction.word(index);
        let (bytes, align) = (self.module.scalar(word(8)?)?, self.module.scalar(word(9)?)?.max(8));
        let literal = self.hoisted(format_args!("alloca [{bytes} x i8], align {align}"));
        let source = self.generic(word(7)?)?;
        self.emit(format_args!("call void @llvm.memcpy(ptr {literal}, {GENERIC} {source}, i64 {bytes}, i1 false)"));

        let locals = instruction.words(10)?;
        let sizes = self.hoisted(format_args!("alloca [{} x i64]", locals.len().max(1)));
        for (index, &id) in locals.iter().enumerate() {
            let size = match self.module.pointer_of(id) {
                Ok(_) => self.typed(id).map(|pointer| self.step(format_args!("load i64, {pointer}")))?,
                Err(_) => self.resized(id, 64)?,
            };
            let place = self.step(format_args!("getelementptr i64, ptr {sizes}, i64 {index}"));
            self.emit(format_args!("store i64 {size}, ptr {place}"));
        }
        let arguments = [
            (r#"target("spirv.Queue")"#, self.value(word(0)?)?),
            ("i32", self.value(word(1)?)?),
            ("ptr", self.range_pointer(word(2)?)?),
            ("i32", self.value(word(3)?)?),
            (GENERIC, self.generic(word(4)?)?),
            (GENERIC, self.generic(word(5)?)?),
            (GENERIC, format!("addrspacecast (ptr {} to {GENERIC})", self.module.global_name(word(6)?))),
            (GENERIC, self.step(format_args!("addrspacecast ptr {literal} to {GENERIC}"))),
            ("i32", locals.len().to_string()),
            ("ptr", sizes),
        ];
        let arguments = arguments.each_ref().map(|(ty, value)| (*ty, &**value));
        Ok(self.call("__enqueue_kernel_events_varargs", "i32", &arguments))
    }

    /// The answers are the same for every block.
    fn block_query(&mut self, name: &str, range: Option<Word>) -> Result<Option<Expression>> {
        let range = range.map(|id| self.range_pointer(id)).transpose()?;
        let arguments: Vec<_> = range.iter().map(|range| ("ptr", &**range)).chain([(GENERIC, "null"); 2]).collect();
        Ok(Some(self.call(&format!("__get_kernel_{name}_impl"), "i32", &arguments)))
    }

    fn block_limit(&mut self, name: &str) -> Result<String> {
        let call = self.block_query(name, None)?.unwrap_or_default();
        Ok(self.step(call))
    }

    /// The operands are the global size, the local size and the offset, and the structure has the offset first.
    fn build_range(&mut self, instruction: &Instruction) -> Result<Expression> {
        let ty = self.result_type(instruction)?;
        let lengths = match *self.module.ty(self.module.type_of(instruction.word(0)?)?)? {
            Type::Array { length: length @ 2..=3, .. } => Some(length),
            Type::Numeric(_) => None,
            _ => return invalid("an ND-range has 1 to 3 dimensions"),
        };
        let dimensions = lengths.unwrap_or(1);
        let mut range = self.step(format_args!("insertvalue {ty} zeroinitializer, i32 {dimensions}, 0"));
        for (operand, member) in [(0, 2), (1, 3), (2, 1)] {
            let id = instruction.word(operand)?;
            for axis in 0..dimensions {
                let size = match lengths {
                    Some(_) => self.typed(id).map(|array| self.step(format_args!("extractvalue {array}, {axis}")))?,
                    None => self.value(id)?,
                };
                range = self.step(format_args!("insertvalue {ty} {range}, i64 {size}, {member}, {axis}"));
            }
        }
        Ok(copy(&format!("{ty} {range}")))
    }

    fn range_pointer(&mut self, id: Word) -> Result<String> {
        if let Ok((Space::Private, _)) = self.module.pointer_of(id) {
            return self.value(id);
        }
        let (ty, range) = (self.module.spell(self.module.type_of(id)?)?, self.value(id)?);
        let slot = self.hoisted(format_args!("alloca {ty}"));
        self.emit(format_args!("store {ty} {range}, ptr {slot}"));
        Ok(slot)
    }

    fn generic(&mut self, pointer: Word) -> Result<String> {
        let ((space, _), value) = (self.module.pointer_of(pointer)?, self.value(pointer)?);
        Ok(if space == Space::Generic {
            value
        } else {
            self.step(format_args!("addrspacecast {space} {value} to {GENERIC}"))
        })
    }
}
