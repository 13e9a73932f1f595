//! `__spirv_glsl_NAME` and `__spirv_op_NAME`: SPIR-V's instructions by name, with types from the call. An operand that
//! SPIR-V wants as a literal is an integer constant.

use std::sync::LazyLock;

use rspirv::dr::Operand;
use rspirv::grammar::{self, OperandKind};
use rspirv::spirv::{Capability, GlslStd450Op, GroupOperation, Word};
use rustc_hash::FxHashMap;
use trefoil_llvm as llvm;

use super::primitive::constant_argument;
use super::values::scalar_type;
use super::{Emitter, Scalars, unsupported};
use crate::Result;
use crate::ir::{Ty, Value};

impl Emitter<'_> {
    pub(super) fn glsl_call(&self, call: llvm::Value, name: &str) -> Result<Scalars> {
        let class = grammar::GLSL_STD_450_INSTRUCTION_TABLE.iter().find(|class| class.opname == name);
        let Some(op) = class.and_then(|class| GlslStd450Op::from_u32(class.opcode.into())) else {
            return unsupported(format_args!("GLSL's {name}"));
        };
        let operands: Vec<_> = self.arguments(call)?.iter().map(|it| Operand::IdRef(self.b.compose(it))).collect();
        self.results(call, |ty| self.b.raw_glsl(op, ty, operands))
    }

    pub(super) fn instruction_call(&self, call: llvm::Value, name: &str) -> Result<Scalars> {
        static CLASSES: LazyLock<FxHashMap<&str, &grammar::Instruction>> =
            LazyLock::new(|| grammar::INSTRUCTION_TABLE.iter().map(|class| (class.opname, class)).collect());
        let b = self.b;
        let Some(class) = CLASSES.get(name) else { return unsupported(format_args!("Op{name}")) };
        let kinds = class.operands.iter().map(|operand| operand.kind);
        let kinds = kinds.filter(|kind| !matches!(kind, OperandKind::IdResultType | OperandKind::IdResult));
        let (mut operands, mut capability) = (Vec::new(), class.capabilities.first().copied());
        for ((kind, scalars), index) in kinds.zip(self.arguments(call)?).zip(0..) {
            operands.push(match kind {
                OperandKind::IdRef | OperandKind::IdScope | OperandKind::IdMemorySemantics => {
                    Operand::IdRef(b.compose(&scalars))
                }
                _ => Operand::LiteralBit32(constant_argument(call, index)?),
            });
            if kind == OperandKind::GroupOperation
                && constant_argument(call, index)? == GroupOperation::ClusteredReduce as u32
            {
                capability = Some(Capability::GroupNonUniformClustered);
            }
        }
        if let Some(capability) = capability {
            b.require(capability);
        }
        match capability {
            Some(Capability::DotProduct) => {
                b.require(Capability::DotProductInput4x8BitPacked);
                b.extension("SPV_KHR_integer_dot_product");
            }
            Some(Capability::ShaderClockKHR) => b.extension("SPV_KHR_shader_clock"),
            _ if name.starts_with("Group") => {
                b.require(Capability::GroupNonUniform);
                b.block().convergent = true;
            }
            _ => {}
        }
        if call.ty().is_void() {
            b.effect(class.opcode, operands);
            return Ok(Vec::new());
        }
        self.results(call, |ty| b.raw(class.opcode, ty, operands))
    }

    /// `emit` gets the result's type.
    fn results(&self, call: llvm::Value, emit: impl FnOnce(Word) -> Word) -> Result<Scalars> {
        let (ty, lanes) = (scalar_type(call.ty())?, call.ty().lanes());
        let id = emit(self.b.vector_type(ty, lanes));
        if matches!(ty, Ty::Float(_)) {
            self.rounded(call, Value { id, ty });
        }
        Ok(self.b.decompose(id, ty, lanes))
    }
}
