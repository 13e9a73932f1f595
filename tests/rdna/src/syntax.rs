//! Splits the disassembler's text into a name, operands and modifiers.

use crate::Result;
use crate::wave::{self, EXEC, M0, SCC, TTMP, VCC};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// The first register, and how many.
    Vector(u16, u8),
    Scalar(u8, u8),
    /// `null` or `off`.
    Nothing,
    Integer(i64),
    /// A constant in the instruction stream, which 64-bit operands extend according to their type.
    Literal(u64),
    Float(f64),
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub value: Value,
    pub negated: bool,
    pub absolute: bool,
    /// The upper 16 bits of the register.
    pub high: bool,
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self { value, negated: false, absolute: false, high: false }
    }
}

impl Operand {
    pub fn vector(self) -> Result<u16> {
        match self.value {
            Value::Vector(register, _) => Ok(register),
            other => Err(format!("{other:?} is no vector register")),
        }
    }

    /// The scalar register that takes a result.
    pub fn scalar_target(self) -> Result<u8> {
        match self.value {
            Value::Scalar(register, _) => Ok(register),
            Value::Nothing => Ok(wave::DISCARD),
            other => Err(format!("{other:?} is no scalar register")),
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let within = |open: &str, close: char| text.strip_prefix(open)?.strip_suffix(close).and_then(Self::parse);
        if let Some(value) = constant(text).or_else(|| register(text)) {
            Some(value.into())
        } else if let Some(inner) = within("neg(", ')').or_else(|| text.strip_prefix('-').and_then(Self::parse)) {
            Some(Self { negated: true, ..inner })
        } else if let Some(inner) = within("|", '|') {
            Some(Self { absolute: true, ..inner })
        } else if let Some((name, half @ ("l" | "h"))) = text.split_once('.') {
            Some(Self { high: half == "h", ..register(name)?.into() })
        } else {
            within("lit(", ')')
        }
    }
}

fn integer(text: &str) -> Option<i64> {
    match text.split_once("0x") {
        Some(("", digits)) => u64::from_str_radix(digits, 16).ok().map(|value| value as i64),
        Some(("-", digits)) => i64::from_str_radix(digits, 16).ok().map(|value| -value),
        _ => text.parse().ok(),
    }
}

fn constant(text: &str) -> Option<Value> {
    Some(match text {
        "null" | "off" => Value::Nothing,
        "src_shared_base" => Value::Integer(wave::LDS_APERTURE as i64),
        "src_shared_limit" => Value::Integer(wave::LDS_APERTURE as i64 | 0xffff_ffff),
        "src_private_base" => Value::Integer(wave::SCRATCH_APERTURE as i64),
        "src_private_limit" => Value::Integer(wave::SCRATCH_APERTURE as i64 | 0xffff_ffff),
        _ if text.starts_with("0x") => Value::Literal(integer(text)? as u64),
        _ if text.contains('.') => Value::Float(text.parse().ok()?),
        _ => Value::Integer(integer(text)?),
    })
}

fn register(text: &str) -> Option<Value> {
    Some(match text {
        "vcc" => Value::Scalar(VCC, 2),
        "vcc_lo" => Value::Scalar(VCC, 1),
        "vcc_hi" => Value::Scalar(VCC + 1, 1),
        "exec" => Value::Scalar(EXEC, 2),
        "exec_lo" => Value::Scalar(EXEC, 1),
        "exec_hi" => Value::Scalar(EXEC + 1, 1),
        "m0" => Value::Scalar(M0, 1),
        "src_scc" => Value::Scalar(SCC, 1),
        _ => {
            let (file, numbers) = text.split_at(text.find(|letter: char| !letter.is_ascii_lowercase())?);
            let range = numbers.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')?.split_once(':'));
            let (first, last) = range.unwrap_or((numbers, numbers));
            let (first, last): (u8, u8) = (first.parse().ok()?, last.parse().ok()?);
            let count = last - first + 1;
            match file {
                "v" => Value::Vector(first.into(), count),
                "s" => Value::Scalar(first, count),
                "ttmp" => Value::Scalar(TTMP + first, count),
                _ => return None,
            }
        }
    })
}

/// One instruction. Decoders take the modifiers that they honour, and [`Statement::finish`] refuses the rest.
pub struct Statement<'a> {
    /// Without the suffix that names the encoding.
    pub name: &'a str,
    pub operands: Vec<Operand>,
    modifiers: Vec<(&'a str, &'a str)>,
    /// The low 16 bits of the instruction, for the immediates that are printed symbolically.
    pub immediate: u16,
}

impl<'a> Statement<'a> {
    pub fn parse(text: &'a str, immediate: u16) -> Self {
        let mut depth = 0;
        let separates = |letter| {
            depth += i32::from(matches!(letter, '(' | '[')) - i32::from(matches!(letter, ')' | ']'));
            depth == 0 && matches!(letter, ' ' | ',')
        };
        let mut words = text.split(separates).filter(|word| !word.is_empty());
        let name = words.next().unwrap_or_default();
        let name = name.trim_end_matches("_dpp").trim_end_matches("_e32").trim_end_matches("_e64");
        let mut statement = Self { name, operands: Vec::new(), modifiers: Vec::new(), immediate };
        for word in words {
            match Operand::parse(word) {
                Some(operand) => statement.operands.push(operand),
                None => statement.modifiers.push(word.split_once([':', '(']).unwrap_or((word, ""))),
            }
        }
        statement
    }

    pub fn operand(&self, index: usize) -> Result<Operand> {
        self.operands.get(index).copied().ok_or_else(|| format!("operand {index} is missing or unknown"))
    }

    pub fn take(&mut self, name: &str) -> Option<&'a str> {
        let index = self.modifiers.iter().position(|modifier| modifier.0 == name)?;
        Some(self.modifiers.remove(index).1)
    }

    pub fn flag(&mut self, name: &str) -> bool {
        self.take(name).is_some()
    }

    pub fn number(&mut self, name: &str) -> Result<Option<i64>> {
        self.take(name).map(|text| integer(text).ok_or_else(|| format!("unknown modifier {name}:{text}"))).transpose()
    }

    /// The digits of a modifier such as `op_sel:[0,1,0]`.
    pub fn list(&mut self, name: &str) -> Option<Vec<u8>> {
        Some(self.take(name)?.bytes().filter(u8::is_ascii_digit).map(|digit| digit - b'0').collect())
    }

    /// A list of flags as bits, the first lowest.
    pub fn bits(&mut self, name: &str) -> Option<u8> {
        Some(self.list(name)?.iter().rev().fold(0, |bits, bit| (bits << 1) | bit))
    }

    pub fn finish(self) -> Result<()> {
        self.modifiers.first().map_or(Ok(()), |(name, _)| Err(format!("unknown modifier or operand `{name}`")))
    }

    /// How many vector registers a wave needs for this instruction.
    pub fn vector_registers(&self) -> u16 {
        let end = |operand: &Operand| match operand.value {
            Value::Vector(first, count) => first + u16::from(count),
            _ => 0,
        };
        self.operands.iter().map(end).max().unwrap_or(0)
    }
}

pub fn unknown<T>() -> Result<T> {
    Err("unknown instruction".into())
}
