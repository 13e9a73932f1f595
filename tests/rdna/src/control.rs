//! Instructions that end a block: branches, barriers, and those that reach the wave's own state.

use crate::Result;
use crate::scalar::Source;
use crate::syntax::{Statement, Value};
use crate::wave::{EXEC, SCC, State, VCC, Wave};
use std::sync::LazyLock;
use std::time::Instant;

pub enum Control {
    /// Taken if the register, SCC or a mask, is zero or not as `if_zero` says.
    Branch {
        test: Option<u8>,
        if_zero: bool,
        offset: i64,
    },
    /// Saves the address of the next instruction, then goes to `target` plus `offset`.
    Call {
        save: Option<u8>,
        target: Option<Source>,
        offset: i64,
    },
    Barrier {
        signal: bool,
        wait: bool,
    },
    GetMode {
        target: u8,
        field: Field,
    },
    SetMode {
        source: Source,
        field: Field,
    },
    /// Reads a counter that has `bits` bits.
    GetCycles {
        target: u8,
        field: Field,
        bits: u32,
    },
    /// Reads a counter of 100 MHz.
    Clock {
        target: u8,
        wide: bool,
    },
    /// The vector registers are given back, so that any later use of one is a fault.
    ReleaseRegisters,
    End,
}

#[derive(Clone, Copy)]
pub struct Field {
    shift: u32,
    mask: u32,
}

impl Field {
    /// Of the hardware register that is named.
    fn decode<'a>(statement: &mut Statement<'a>) -> (&'a str, Self) {
        let (text, bits) = (statement.take("hwreg").unwrap_or_default(), u32::from(statement.immediate));
        let name = text.split([',', ')']).next().unwrap_or_default();
        let name = name.trim_start_matches("HW_REG_").trim_start_matches("WAVE_");
        (name, Self { shift: (bits >> 6) & 31, mask: u32::MAX >> (31 - (bits >> 11)) })
    }
}

/// Stands for the cycles of a clock of 1 GHz.
fn nanoseconds() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64 + 10
}

impl Control {
    pub fn decode(statement: &mut Statement) -> Result<Option<Self>> {
        let offset = i64::from(statement.immediate as i16) * 4;
        let branch = |test, if_zero| Self::Branch { test, if_zero, offset };
        let source = |index| Source::new(statement.operand(index)?, statement.name);
        let saved = || statement.operand(0)?.scalar_target().map(Some);
        let set_mode = |shift| source(0).map(|source| Self::SetMode { source, field: Field { shift, mask: 15 } });
        Ok(Some(match statement.name {
            "s_branch" => branch(None, true),
            "s_cbranch_scc0" => branch(Some(SCC), true),
            "s_cbranch_scc1" => branch(Some(SCC), false),
            "s_cbranch_vccz" => branch(Some(VCC), true),
            "s_cbranch_vccnz" => branch(Some(VCC), false),
            "s_cbranch_execz" => branch(Some(EXEC), true),
            "s_cbranch_execnz" => branch(Some(EXEC), false),
            "s_getpc_b64" => Self::Call { save: saved()?, target: None, offset: 0 },
            "s_call_b64" => Self::Call { save: saved()?, target: None, offset },
            "s_setpc_b64" => Self::Call { save: None, target: Some(source(0)?), offset: 0 },
            "s_swappc_b64" => Self::Call { save: saved()?, target: Some(source(1)?), offset: 0 },
            "s_barrier" => Self::Barrier { signal: true, wait: true },
            "s_barrier_signal" | "s_barrier_wait" => {
                if !matches!(statement.operand(0)?.value, Value::Integer(-1) | Value::Literal(0xffff)) {
                    return Err("of the barriers only the work-group's is known".into());
                }
                let wait = statement.name == "s_barrier_wait";
                Self::Barrier { signal: !wait, wait }
            }
            "s_round_mode" => set_mode(0)?,
            "s_denorm_mode" => set_mode(4)?,
            "s_setreg_b32" | "s_setreg_imm32_b32" => match (source(0)?, Field::decode(statement)) {
                (source, ("MODE", field)) => Self::SetMode { source, field },
                _ => return Err("unknown hardware register".into()),
            },
            "s_getreg_b32" => match (statement.operand(0)?.scalar_target()?, Field::decode(statement)) {
                (target, ("MODE", field)) => Self::GetMode { target, field },
                (target, ("SHADER_CYCLES", field)) => Self::GetCycles { target, field, bits: 20 },
                (target, ("SHADER_CYCLES_LO", field)) => Self::GetCycles { target, field, bits: 32 },
                (target, ("SHADER_CYCLES_HI", Field { shift, mask })) => {
                    Self::GetCycles { target, field: Field { shift: shift + 32, mask }, bits: 64 }
                }
                _ => return Err("unknown hardware register".into()),
            },
            "s_sendmsg" | "s_sendmsg_rtn_b32" | "s_sendmsg_rtn_b64" => match statement.take("sendmsg") {
                Some("MSG_DEALLOC_VGPRS)") => Self::ReleaseRegisters,
                Some("MSG_RTN_GET_REALTIME)") => {
                    Self::Clock { target: statement.operand(0)?.scalar_target()?, wide: statement.name.ends_with("64") }
                }
                _ => return Err("unknown message".into()),
            },
            "s_trap" | "s_sethalt" | "s_code_end" => return Err("the wave trapped".into()),
            "s_endpgm" => Self::End,
            _ => return Ok(None),
        }))
    }

    /// The wave's `pc` is already that of the next instruction.
    #[inline]
    pub fn execute(&self, wave: &mut Wave) {
        match *self {
            Self::Branch { test, if_zero, offset } => {
                let value = match test {
                    None => 0,
                    Some(SCC) => wave.scalar(SCC).into(),
                    Some(mask) => wave.mask(mask),
                };
                if (value == 0) == if_zero {
                    wave.pc = wave.pc.wrapping_add_signed(offset);
                }
            }
            Self::Call { save, target, offset } => {
                let next = wave.pc;
                wave.pc = target.map_or(next, |target| target.read(wave)).wrapping_add_signed(offset);
                if let Some(register) = save {
                    wave.set_scalars(register, true, next);
                }
            }
            Self::Barrier { signal, wait } => {
                wave.barriers += u64::from(signal);
                if wait {
                    wave.state = State::AtBarrier;
                }
            }
            Self::GetMode { target, field } => wave.set_scalar(target, (wave.mode.0 >> field.shift) & field.mask),
            Self::SetMode { source, field: Field { shift, mask } } => {
                wave.mode.0 = (wave.mode.0 & !(mask << shift)) | ((source.read(wave) as u32 & mask) << shift);
            }
            Self::GetCycles { target, field, bits } => {
                let cycles = nanoseconds() & (u64::MAX >> (64 - bits));
                wave.set_scalar(target, (cycles >> field.shift) as u32 & field.mask);
            }
            Self::Clock { target, wide } => wave.set_scalars(target, wide, nanoseconds() / 10),
            Self::ReleaseRegisters => wave.vector_registers = 0,
            Self::End => wave.state = State::Ended,
        }
    }
}
