//! Building, taking apart, choosing and copying values.

use rspirv::dr::Instruction;
use rspirv::spirv::{Op, Word};

use crate::constants::check_size;
use crate::function::{Body, Expression, copy};
use crate::module::Operands;
use crate::types::{Numeric, Type};
use crate::{Result, invalid, list};

impl Body<'_> {
    pub fn composite(&mut self, instruction: &Instruction) -> Result<Option<Expression>> {
        let word = |index| instruction.word(index);
        Ok(Some(match instruction.op() {
            Op::Undef => format!("freeze {} poison", self.result_type(instruction)?),
            Op::CopyObject | Op::ExpectKHR => copy(&self.typed(word(0)?)?),
            Op::CopyLogical => {
                let value = self.value(word(0)?)?;
                let value = self.copy_logical(&value, self.module.type_of(word(0)?)?, instruction.ty())?;
                copy(&format!("{} {value}", self.result_type(instruction)?))
            }
            Op::Select => format!("select {}", list(instruction.words(0)?.into_iter().map(|id| self.typed(id)))?),
            Op::VectorExtractDynamic => format!("extractelement {}, {}", self.typed(word(0)?)?, self.typed(word(1)?)?),
            Op::VectorInsertDynamic => {
                format!("insertelement {}", list(instruction.words(0)?.into_iter().map(|id| self.typed(id)))?)
            }
            Op::VectorShuffle => {
                let sources = [self.lanes(word(0)?)?, self.lanes(word(1)?)?].concat();
                let undefined = format!("{} zeroinitializer", self.module.numeric(instruction.ty())?.with_lanes(1));
                let lanes =
                    instruction.words(2)?.into_iter().map(|lane| sources.get(lane as usize).unwrap_or(&undefined));
                self.assemble(instruction.ty(), lanes.cloned().collect())?
            }
            Op::CompositeConstruct => {
                let is_vector = self.module.numeric(instruction.ty()).is_ok();
                let parts = |id| if is_vector { self.lanes(id) } else { Ok(vec![self.typed(id)?]) };
                let parts: Vec<_> = instruction.words(0)?.into_iter().map(parts).collect::<Result<_>>()?;
                self.assemble(instruction.ty(), parts.concat())?
            }
            Op::CompositeExtract => {
                let whole = self.typed(word(0)?)?;
                let (path, lane) = self.split_path(self.module.type_of(word(0)?)?, instruction.words(1)?)?;
                match lane {
                    None => format!("extractvalue {whole}{path}"),
                    Some((vector, lane)) => {
                        format!("extractelement {}, i32 {lane}", self.inner(&whole, &path, &vector))
                    }
                }
            }
            Op::CompositeInsert => {
                let (mut part, whole) = (self.typed(word(0)?)?, self.typed(word(1)?)?);
                let (path, lane) = self.split_path(instruction.ty(), instruction.words(2)?)?;
                if let Some((vector, lane)) = lane {
                    let old = self.inner(&whole, &path, &vector);
                    part = format!("{vector} {}", self.step(format_args!("insertelement {old}, {part}, i32 {lane}")));
                }
                if path.is_empty() { copy(&part) } else { format!("insertvalue {whole}, {part}{path}") }
            }
            _ => return Ok(None),
        }))
    }

    /// The typed scalars of a scalar or a vector.
    fn lanes(&mut self, id: Word) -> Result<Vec<String>> {
        let (ty, value) = (self.module.numeric_of(id)?, self.typed(id)?);
        let mut lane =
            |lane| format!("{} {}", ty.with_lanes(1), self.step(format_args!("extractelement {value}, i32 {lane}")));
        Ok(if ty.lanes == 1 { vec![value.clone()] } else { (0..ty.lanes).map(&mut lane).collect() })
    }

    /// A composite of its typed members.
    fn assemble(&mut self, ty: Word, members: Vec<String>) -> Result<Expression> {
        Ok(match self.module.numeric(ty) {
            Ok(vector) => self.assemble_vector(vector, members),
            Err(_) => self.insert_all("insertvalue", &self.module.spell(ty)?, "", members),
        })
    }

    pub fn assemble_vector(&mut self, ty: Numeric, lanes: Vec<String>) -> Expression {
        self.insert_all("insertelement", &ty.to_string(), "i32", lanes)
    }

    fn insert_all(&mut self, operation: &str, ty: &str, index_type: &str, members: Vec<String>) -> Expression {
        let mut whole = "poison".to_owned();
        for (index, member) in members.iter().enumerate() {
            whole = self.step(format_args!("{operation} {ty} {whole}, {member}, {index_type} {index}"));
        }
        copy(&format!("{ty} {whole}"))
    }

    /// LLVM indexes aggregates and vectors with different instructions. This gives the indices into aggregates, each
    /// after a comma, and the vector type and lane that the path may end in.
    fn split_path(&self, mut ty: Word, indices: Vec<Word>) -> Result<(String, Option<(String, Word)>)> {
        let mut path = String::new();
        for index in indices {
            if let Type::Numeric(vector) = self.module.ty(ty)? {
                return Ok((path, Some((vector.to_string(), index))));
            }
            ty = self.member_type(ty, index.into())?;
            path += &format!(", {index}");
        }
        Ok((path, None))
    }

    fn member_type(&self, aggregate: Word, index: u64) -> Result<Word> {
        match self.module.ty(aggregate)? {
            &Type::Array { element, .. } => Ok(element),
            Type::Struct { members, .. } if index < members.len() as u64 => Ok(members[index as usize]),
            _ => invalid(format_args!("%{aggregate} has no member {index}")),
        }
    }

    /// The typed member at the end of a path, which may be empty.
    fn inner(&mut self, whole: &str, path: &str, ty: &str) -> String {
        if path.is_empty() {
            whole.to_owned()
        } else {
            format!("{ty} {}", self.step(format_args!("extractvalue {whole}{path}")))
        }
    }

    /// The same members, in types that may be packed differently.
    fn copy_logical(&mut self, value: &str, from: Word, to: Word) -> Result<String> {
        let source = self.module.spell(from)?;
        let count = match self.module.ty(to)? {
            &Type::Array { length, .. } if source != self.module.spell(to)? => length,
            Type::Struct { members, .. } if from != to => members.len() as u64,
            _ => return Ok(value.to_owned()),
        };
        check_size(count)?;
        let mut members = Vec::new();
        for index in 0..count {
            let (from, to) = (self.member_type(from, index)?, self.member_type(to, index)?);
            let member = self.step(format_args!("extractvalue {source} {value}, {index}"));
            members.push(format!("{} {}", self.module.spell(to)?, self.copy_logical(&member, from, to)?));
        }
        let whole = self.assemble(to, members)?;
        Ok(self.step(whole))
    }
}
