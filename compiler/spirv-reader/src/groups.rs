//! What a work-group or a sub-group does together: asynchronous copies, votes, shuffles, reductions and scans.

use rspirv::dr::Instruction;
use rspirv::spirv::{GroupOperation, Op, Scope, Word};

use crate::function::{Argument, Body, Expression, resize};
use crate::mangle::CType;
use crate::module::Operands;
use crate::types::Numeric;
use crate::{Result, invalid, unsupported};

/// The reductions and scans: the operator's name in OpenCL C, and whether its integers are signed.
fn operator(op: Op) -> Option<(&'static str, bool)> {
    Some(match op {
        Op::GroupIAdd | Op::GroupFAdd | Op::GroupNonUniformIAdd | Op::GroupNonUniformFAdd => ("add", true),
        Op::GroupSMin | Op::GroupFMin | Op::GroupNonUniformSMin | Op::GroupNonUniformFMin => ("min", true),
        Op::GroupSMax | Op::GroupFMax | Op::GroupNonUniformSMax | Op::GroupNonUniformFMax => ("max", true),
        Op::GroupUMin | Op::GroupNonUniformUMin => ("min", false),
        Op::GroupUMax | Op::GroupNonUniformUMax => ("max", false),
        Op::GroupNonUniformIMul | Op::GroupNonUniformFMul => ("mul", true),
        Op::GroupNonUniformBitwiseAnd => ("and", true),
        Op::GroupNonUniformBitwiseOr => ("or", true),
        Op::GroupNonUniformBitwiseXor => ("xor", true),
        Op::GroupNonUniformLogicalAnd => ("logical_and", true),
        Op::GroupNonUniformLogicalOr => ("logical_or", true),
        Op::GroupNonUniformLogicalXor => ("logical_xor", true),
        _ => return None,
    })
}

/// The other functions, after `work_group_` or `sub_group_`, and whether their first argument is signed.
fn function(op: Op) -> Option<(&'static str, bool)> {
    Some(match op {
        Op::GroupAll => ("all", true),
        Op::GroupAny => ("any", true),
        Op::GroupBroadcast => ("broadcast", true),
        Op::GroupNonUniformElect => ("elect", true),
        Op::GroupNonUniformAll => ("non_uniform_all", true),
        Op::GroupNonUniformAny => ("non_uniform_any", true),
        Op::GroupNonUniformAllEqual => ("non_uniform_all_equal", true),
        Op::GroupNonUniformBroadcast => ("non_uniform_broadcast", true),
        Op::GroupNonUniformBroadcastFirst => ("broadcast_first", true),
        Op::GroupNonUniformBallot => ("ballot", true),
        Op::GroupNonUniformInverseBallot => ("inverse_ballot", false),
        Op::GroupNonUniformBallotBitExtract => ("ballot_bit_extract", false),
        Op::GroupNonUniformBallotFindLSB => ("ballot_find_lsb", false),
        Op::GroupNonUniformBallotFindMSB => ("ballot_find_msb", false),
        Op::GroupNonUniformShuffle => ("shuffle", true),
        Op::GroupNonUniformShuffleXor => ("shuffle_xor", true),
        Op::GroupNonUniformShuffleUp => ("shuffle_up", true),
        Op::GroupNonUniformShuffleDown => ("shuffle_down", true),
        _ => return None,
    })
}

impl Body<'_> {
    pub fn group(&mut self, instruction: &Instruction) -> Result<Option<Expression>> {
        let (op, word) = (instruction.op(), |index| instruction.word(index));
        if let Some((name, signed)) = function(op) {
            return self.collective(instruction, name, signed, 1).map(Some);
        }
        if let Some((operator, signed)) = operator(op) {
            let family = if instruction.class.opname.contains("NonUniform") { "non_uniform_" } else { "" };
            let name = match GroupOperation::from_u32(word(1)?) {
                Some(GroupOperation::Reduce) => format!("{family}reduce_{operator}"),
                Some(GroupOperation::InclusiveScan) => format!("{family}scan_inclusive_{operator}"),
                Some(GroupOperation::ExclusiveScan) => format!("{family}scan_exclusive_{operator}"),
                Some(GroupOperation::ClusteredReduce) => format!("clustered_reduce_{operator}"),
                other => return unsupported(other),
            };
            return self.collective(instruction, &name, signed, 2).map(Some);
        }
        Ok(Some(match op {
            Op::GroupNonUniformBallotBitCount => {
                let name =
                    ["ballot_bit_count", "ballot_inclusive_scan", "ballot_exclusive_scan"].get(word(1)? as usize);
                self.collective(instruction, name.map_or_else(|| invalid("a ballot is clustered"), Ok)?, false, 2)?
            }
            Op::GroupNonUniformRotateKHR => {
                let delta = Argument::new(CType::INT, "i32", self.resized(word(2)?, 32)?);
                let mut arguments = vec![self.argument(word(1)?, true)?, delta];
                arguments.extend(word(3).ok().map(|cluster| self.unsigned_argument(cluster, 32)).transpose()?);
                let name = if arguments.len() == 2 { "sub_group_rotate" } else { "sub_group_clustered_rotate" };
                self.built_in(name, self.result_type(instruction)?, &arguments)
            }
            Op::GroupAsyncCopy => {
                let arguments = [
                    self.argument(word(1)?, true)?,
                    self.qualified_argument(word(2)?, true, "K")?,
                    self.unsigned_argument(word(3)?, 64)?,
                    self.unsigned_argument(word(4)?, 64)?,
                    self.argument(word(5)?, true)?,
                ];
                self.built_in("async_work_group_strided_copy", self.result_type(instruction)?, &arguments)
            }
            Op::GroupWaitEvents => {
                let count = Argument::new(CType::INT, "i32", self.resized(word(1)?, 32)?);
                let events = self.argument(word(2)?, true)?;
                self.built_in("wait_group_events", "void", &[count, events])
            }
            _ => return Ok(None),
        }))
    }

    pub fn group_prefix(&self, scope: Word) -> Result<&'static str> {
        match Scope::from_u32(self.module.scalar(scope)? as Word) {
            Some(Scope::Workgroup) => Ok("work_group"),
            Some(Scope::Subgroup) => Ok("sub_group"),
            other => invalid(format_args!("a group operation has the scope {other:?}")),
        }
    }

    /// Calls a group function on the operand at `first`, if any, and the ids or sizes after it. OpenCL C's truth
    /// values are `int`s.
    fn collective(&mut self, instruction: &Instruction, name: &str, signed: bool, first: usize) -> Result<Expression> {
        let prefix = self.group_prefix(instruction.word(0)?)?;
        let index_type = Numeric::int(if prefix == "work_group" { 64 } else { 32 });
        let mut arguments = Vec::new();
        for (place, id) in instruction.words(first)?.into_iter().enumerate() {
            let ty = self.module.numeric_of(id)?;
            if place == 0 && ty.bits == 1 {
                arguments.push(Argument::new(CType::number(ty.ints(32), true), ty.ints(32), self.resized(id, 32)?));
            } else if place == 0 {
                arguments.push(self.argument(id, signed)?);
            } else if ty.lanes == 1 {
                arguments.push(self.unsigned_argument(id, index_type.bits)?);
            } else {
                let value = self.value(id)?;
                let ids = self.step(resize(&value, ty, index_type.bits, false));
                for lane in 0..ty.lanes {
                    let id = self.step(format_args!("extractelement {} {ids}, i32 {lane}", ty.ints(index_type.bits)));
                    arguments.push(Argument::new(CType::number(index_type, false), index_type, id));
                }
            }
        }
        let (name, result) = (format!("{prefix}_{name}"), self.module.numeric(instruction.ty())?);
        if result.bits != 1 {
            return Ok(self.built_in(&name, result, &arguments));
        }
        let call = self.built_in(&name, result.ints(32), &arguments);
        Ok(format!("icmp ne {} {}, zeroinitializer", result.ints(32), self.step(call)))
    }
}
