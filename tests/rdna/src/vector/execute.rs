//! Reads the sources of an operation, calls it, and writes its results.

use super::Format;
use super::kernel::{Kernel, Sources};
use crate::Result;
use crate::float::{from_half, normal, to_half};
use crate::host::{FloatMode, NEAREST, vectorised};
use crate::lanes::Dpp;
use crate::syntax::{Operand, Value};
use crate::wave::{LANES, Mode, Row, SCC, Wave, join};

/// The low and high words of a value in each lane.
type Rows = [Row; 2];

/// Room for values on their way between registers and operations.
pub struct Workspace {
    sources: [Rows; 4],
    results: [Rows; 2],
}

impl Workspace {
    pub fn new() -> Self {
        Self { sources: [[Row::ZERO; 2]; 4], results: [[Row::ZERO; 2]; 2] }
    }
}

#[derive(Clone, Copy)]
pub enum Place {
    Vector(u16),
    Scalar(u8),
    Constant(u64),
    /// One word of the mask of the lanes below each lane.
    LanesBelow {
        high: bool,
    },
}

pub struct Source {
    place: Place,
    format: Format,
    high: bool,
    absolute: bool,
    negated: bool,
    /// The source is used as it is in its register, if the MODE register has all these bits. No mode has every bit.
    plain_in: u32,
}

/// The bit of MODE that keeps a format's denormal sources. That for results is the next.
fn keeps_denormals(format: Format) -> u32 {
    match format {
        Format::F32 => 0x10,
        Format::F64 => 0x40,
        _ => 0,
    }
}

#[inline(always)]
fn flush_half(bits: u32) -> u32 {
    if bits & 0x7c00 == 0 { bits & 0x8000 } else { bits }
}

#[inline(always)]
fn flush(rows: &mut Rows, format: Format) {
    match format {
        Format::F32 => rows[0].update(|bits| normal(f32::from_bits(bits)).to_bits()),
        Format::F64 => update_doubles(rows, &|value| if value.is_subnormal() { 0f64.copysign(value) } else { value }),
        _ => rows[0].update(flush_half),
    }
}

#[inline(never)]
fn update_doubles(rows: &mut Rows, change: &dyn Fn(f64) -> f64) {
    let [low, high] = rows;
    for (low, high) in low.0.iter_mut().zip(&mut high.0) {
        let bits = change(f64::from_bits(join(*low, *high))).to_bits();
        (*low, *high) = (bits as u32, (bits >> 32) as u32);
    }
}

#[inline(never)]
fn update_words(row: &mut Row, change: &dyn Fn(u32) -> u32) {
    row.update(change);
}

#[inline(never)]
fn lanes_below(row: &mut Row, half: usize, high: bool) {
    row.set(|lane| (((1u64 << (half * LANES + lane)) - 1) >> (32 * u32::from(high))) as u32);
}

impl Source {
    pub fn new(place: Place, format: Format) -> Self {
        let plain_in = if format.is_short() { !0 } else { keeps_denormals(format) };
        Self { place, format, high: false, absolute: false, negated: false, plain_in }
    }

    pub fn of_operand(operand: Operand, format: Format) -> Result<Self> {
        let Operand { value, high, absolute, negated } = operand;
        let place = match value {
            Value::Vector(register, _) => Place::Vector(register),
            Value::Scalar(register, _) => Place::Scalar(register),
            constant => Place::Constant(format.constant(constant)?),
        };
        let source = Self { high, absolute, negated, ..Self::new(place, format) };
        Ok(if absolute || negated { Self { plain_in: !0, ..source } } else { source })
    }

    #[inline(always)]
    fn read<'a>(&self, wave: &'a Wave, half: usize, rows: &'a mut Rows) -> [&'a Row; 2] {
        let is_plain = wave.mode.0 & self.plain_in == self.plain_in;
        if let (Place::Vector(register), true) = (self.place, is_plain) {
            return [wave.row(half, register), wave.row(half, register + 1)];
        }
        self.copy(wave, half, rows);
        if !is_plain {
            // SAFETY: only vectorised functions get here.
            unsafe { self.convert(wave.mode, rows) };
        }
        [&rows[0], &rows[1]]
    }

    #[inline(always)]
    fn copy(&self, wave: &Wave, half: usize, rows: &mut Rows) {
        let value = match self.place {
            Place::Vector(register) => {
                *rows = [*wave.row(half, register), *wave.row(half, register + 1)];
                return;
            }
            Place::LanesBelow { high } => return lanes_below(&mut rows[0], half, high),
            Place::Scalar(register) => wave.scalars(register, true),
            Place::Constant(value) => value,
        };
        if self.format == Format::Mask {
            let bits = (value >> (half * LANES)) as u32;
            return rows[0].set(|lane| (bits >> lane) & 1);
        }
        rows[0] = Row([value as u32; LANES]);
        if self.format.is_wide() {
            rows[1] = Row([(value >> 32) as u32; LANES]);
        }
    }

    vectorised! {
        /// Applies the modifiers and the mode, and widens 16-bit values.
        #[inline(never)]
        fn convert(&self, mode: Mode, rows: &mut Rows) {
            let format = self.format;
            if format.is_short() {
                rows[0].update(|bits| (bits >> (16 * u32::from(self.high))) & 0xffff);
            }
            let sign = if format.is_short() { 1 << 15 } else { 1 << 31 };
            let (cleared, flipped) = (sign * u32::from(self.absolute), sign * u32::from(self.negated));
            rows[usize::from(format.is_wide())].update(|bits| (bits & !cleared) ^ flipped);
            if format.is_float() && mode.flushes_sources(format == Format::F32) {
                flush(rows, format);
            }
            match format {
                Format::I16 => rows[0].update(|bits| bits as i16 as u32),
                Format::F16 => update_doubles(rows, &|bits| from_half(bits.to_bits() as u32)),
                Format::Mixed => update_words(&mut rows[0], &|bits| (from_half(bits) as f32).to_bits()),
                _ => {}
            }
        }
    }
}

pub struct Target {
    pub register: u16,
    pub format: Format,
    pub high: bool,
    /// A float is limited to the range from 0 to 1, after it is multiplied by `factor`.
    pub clamp: bool,
    pub factor: f64,
    /// A 16-bit integer is limited to its range instead of being cut.
    pub saturate: bool,
}

impl Target {
    vectorised! {
        /// Applies the modifiers and the mode, and narrows 16-bit values.
        #[inline(never)]
        fn convert(&self, mode: Mode, rows: &mut Rows) {
            let format = self.format;
            if self.clamp || self.factor != 1.0 {
                let modify = |value: f64| match value * self.factor + 0.0 {
                    value if !self.clamp => value,
                    value if value.is_nan() && mode.0 & Mode::DX10_CLAMP != 0 => 0.0,
                    value => value.clamp(0.0, 1.0),
                };
                if matches!(format, Format::F64 | Format::F16) {
                    update_doubles(rows, &modify);
                } else {
                    update_words(&mut rows[0], &|bits| (modify(f32::from_bits(bits).into()) as f32).to_bits());
                }
            }
            match format {
                Format::U16 if self.saturate => rows[0].update(|value| value.min(0xffff)),
                Format::I16 if self.saturate => rows[0].update(|value| (value as i32).clamp(-0x8000, 0x7fff) as u32),
                Format::F16 => update_doubles(rows, &|value| f64::from_bits(to_half(value).into())),
                Format::Mixed => update_words(&mut rows[0], &|bits| to_half(f32::from_bits(bits).into())),
                _ => {}
            }
            if format.is_float() && mode.flushes_results(format == Format::F32) {
                flush(rows, format);
            }
        }
    }

    #[inline(always)]
    fn write(&self, wave: &mut Wave, half: usize, rows: &mut Rows, lanes: u32) {
        if self.format == Format::Mask {
            return;
        }
        let row = wave.row_mut(half, self.register);
        if self.format.is_short() {
            rows[0].place_half(row, self.high);
        }
        row.merge(&rows[0], lanes);
        if self.format.is_wide() {
            wave.row_mut(half, self.register + 1).merge(&rows[1], lanes);
        }
    }
}

pub struct Alu {
    kernel: Kernel,
    sources: Box<[Source]>,
    target: Target,
    /// The scalar register that takes each lane's flag.
    flags: Option<u8>,
    dpp: Option<Box<Dpp>>,
    /// As in `Source`, for the result.
    plain_in: u32,
    /// Whether the single-precision rounding mode applies or the other, if the result is rounded at all.
    rounds_as_single: Option<bool>,
}

impl Alu {
    pub fn new(kernel: Kernel, sources: Vec<Source>, target: Target, flags: Option<u8>, dpp: Option<Box<Dpp>>) -> Self {
        let format = target.format;
        let is_modified = format.is_short() || target.clamp || target.factor != 1.0;
        let plain_in = if is_modified { !0 } else { keeps_denormals(format) << 1 };
        let rounds_as_single = format.is_float().then(|| format == Format::F32 && sources[0].format != Format::F64);
        Self { kernel, sources: sources.into(), target, flags, dpp, plain_in, rounds_as_single }
    }

    vectorised! {
        /// Computes the results of one half of the wave. Returns the lanes to write, and every lane's flag.
        fn compute(&self, wave: &Wave, half: usize, room: &mut [Rows; 4], results: &mut Rows) -> (u32, u32) {
            let mut lanes = wave.active(half);
            let mut sources: Sources = [[&Row::ZERO; 2]; 4];
            let mut dpp = self.dpp.as_deref();
            for ((source, rows), read) in self.sources.iter().zip(room).zip(&mut sources) {
                *read = if let Some(dpp) = dpp.take() {
                    source.copy(wave, half, rows);
                    lanes = dpp.apply(&mut rows[0], half, lanes);
                    // SAFETY: the caller has checked the host.
                    unsafe { source.convert(wave.mode, rows) };
                    [&rows[0], &rows[1]]
                } else {
                    source.read(wave, half, rows)
                };
            }
            let rounding = self.rounds_as_single.map_or(NEAREST, |single| wave.mode.rounding(single));
            let _mode = (rounding != NEAREST).then(|| FloatMode::enter(rounding));
            // SAFETY: the caller has checked the host.
            unsafe {
                let flags = (self.kernel)(&sources, results);
                if wave.mode.0 & self.plain_in != self.plain_in {
                    self.target.convert(wave.mode, results);
                }
                (lanes, flags)
            }
        }
    }

    vectorised! {
        pub fn execute(&self, wave: &mut Wave, workspace: &mut Workspace) {
            let Workspace { sources, results: [results, _] } = workspace;
            let mut all_flags = 0;
            for half in 0..wave.halves {
                if wave.active(half) != 0 {
                    // SAFETY: the caller has checked the host.
                    let (lanes, flags) = unsafe { self.compute(wave, half, sources, results) };
                    self.target.write(wave, half, results, lanes);
                    all_flags |= u64::from(flags & lanes) << (half * LANES);
                }
            }
            if let Some(register) = self.flags {
                wave.set_mask(register, all_flags);
            }
        }
    }

    vectorised! {
        /// Neither operation may have flags.
        pub fn execute_with(&self, other: &Self, wave: &mut Wave, workspace: &mut Workspace) {
            let Workspace { sources, results: [first, second] } = workspace;
            for half in 0..wave.halves {
                // SAFETY: the caller has checked the host.
                let (lanes, _) = unsafe {
                    self.compute(wave, half, sources, first);
                    other.compute(wave, half, sources, second)
                };
                self.target.write(wave, half, first, lanes);
                other.target.write(wave, half, second, lanes);
            }
        }
    }

    vectorised! {
        /// The target is a scalar register, or SCC, and EXEC does not matter.
        pub fn execute_uniform(&self, wave: &mut Wave, workspace: &mut Workspace) {
            let Workspace { sources, results: [results, _] } = workspace;
            // SAFETY: the caller has checked the host.
            let (_, flags) = unsafe { self.compute(wave, 0, sources, results) };
            match self.target.format {
                Format::Mask => wave.set_scalar(SCC, flags & 1),
                _ => wave.set_scalar(self.target.register as u8, results[0].0[0]),
            }
        }
    }
}
