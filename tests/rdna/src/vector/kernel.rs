//! Turns an expression for one lane into a function on whole rows.

use super::Format;
use crate::wave::{Row, join};

/// The low and high words of up to four sources.
pub type Sources<'a> = [[&'a Row; 2]; 4];

/// Fills the rows of the result and returns each lane's flag. It is unsafe as any `vectorised!` function is.
pub type Kernel = unsafe fn(&Sources, &mut [Row; 2]) -> u32;

pub struct Operation {
    pub kernel: Kernel,
    pub sources: Vec<Format>,
    /// `Mask` if the flag is the only result.
    pub result: Format,
    pub has_flag: bool,
}

/// The type of a source or result in the tables.
pub trait Lane: Sized {
    const FORMAT: Format;
    const HAS_FLAG: bool = false;

    fn from_words(low: u32, high: u32) -> Self;

    /// The bits, and the flag.
    fn into_words(self) -> (u64, bool);
}

macro_rules! lane {
    ($($type:ty, $format:ident, $from:expr, $into:expr;)*) => {$(
        impl Lane for $type {
            const FORMAT: Format = Format::$format;

            #[inline(always)]
            fn from_words(low: u32, high: u32) -> Self {
                $from(if Self::FORMAT.is_wide() { join(low, high) } else { low.into() })
            }

            #[inline(always)]
            fn into_words(self) -> (u64, bool) {
                ($into(self), false)
            }
        }
    )*};
}

lane! {
    u32, U32, |bits| bits as u32, u64::from;
    i32, I32, |bits| bits as i32, |value| value as u64;
    f32, F32, |bits| f32::from_bits(bits as u32), |value: f32| u64::from(value.to_bits());
    u64, U64, |bits| bits, |value| value;
    i64, I64, |bits| bits as i64, |value| value as u64;
    f64, F64, f64::from_bits, f64::to_bits;
}

impl Lane for bool {
    const FORMAT: Format = Format::Mask;
    const HAS_FLAG: bool = true;

    #[inline(always)]
    fn from_words(low: u32, _: u32) -> Self {
        low != 0
    }

    #[inline(always)]
    fn into_words(self) -> (u64, bool) {
        (0, self)
    }
}

/// A result with a carry.
impl<T: Lane> Lane for (T, bool) {
    const FORMAT: Format = T::FORMAT;
    const HAS_FLAG: bool = true;

    fn from_words(low: u32, high: u32) -> Self {
        (T::from_words(low, high), false)
    }

    #[inline(always)]
    fn into_words(self) -> (u64, bool) {
        (self.0.into_words().0, self.1)
    }
}

/// Looks `$name` up among groups of `(sources) -> result { "name" => expression, }`.
macro_rules! table {
    ($name:expr; $($sources:tt -> $result:ty { $($($pattern:literal)|+ => $value:expr,)* })*) => {
        match $name {
            $($($($pattern)|+ => Some(table!(@operation $sources, $result, $value)),)*)*
            _ => None,
        }
    };
    (@operation ($($source:ident: $type:ty),*), $result:ty, $value:expr) => {{
        vectorised! {
            fn kernel(sources: &Sources, rows: &mut [Row; 2]) -> u32 {
                let [$($source,)* ..] = *sources;
                let mut flags = 0;
                for lane in 0..LANES {
                    $(let $source = <$type>::from_words($source[0].0[lane], $source[1].0[lane]);)*
                    let (bits, flag) = <$result>::into_words($value);
                    rows[0].0[lane] = bits as u32;
                    if <$result>::FORMAT.is_wide() {
                        rows[1].0[lane] = (bits >> 32) as u32;
                    }
                    flags |= u32::from(flag) << lane;
                }
                flags
            }
        }
        operation(kernel, &[$(<$type>::FORMAT),*], <$result>::FORMAT, <$result>::HAS_FLAG)
    }};
}
pub(super) use table;

#[inline(never)]
pub fn operation(kernel: Kernel, sources: &[Format], result: Format, has_flag: bool) -> Operation {
    Operation { kernel, sources: sources.into(), result, has_flag }
}
