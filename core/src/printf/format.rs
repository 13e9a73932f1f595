//! OpenCL C's `printf` formats. Nothing here depends on the locale, and any format and arguments are safe.

use std::iter::repeat_n;

use super::float;

/// C promises fields of 4095 characters. Longer widths and precisions are cut to this.
const MAX_FIELD: usize = 4096;

#[derive(Default)]
struct Conversion {
    left: bool,
    plus: bool,
    space: bool,
    alternative: bool,
    zeros: bool,
    width: usize,
    precision: Option<usize>,
    lanes: Option<usize>,
    /// What `hh` or `h` cuts an integer to.
    narrowed_bytes: Option<usize>,
    letter: u8,
}

/// Appends one call's output. A conversion that is invalid or lacks its argument is copied as it stands.
pub(super) fn format<'a>(
    out: &mut Vec<u8>,
    format: &[u8],
    mut args: impl Iterator<Item = &'a [u8]>,
    strings: &[impl AsRef<[u8]>],
) {
    let mut rest = until_nul(format);
    while let Some(start) = rest.iter().position(|byte| *byte == b'%') {
        out.extend(&rest[..start]);
        let text = &rest[start..];
        rest = &text[1..];
        let conversion = Conversion::parse(&mut rest);
        if conversion.letter == b'%' {
            out.push(b'%');
        } else if args.next().and_then(|arg| conversion.write(out, arg, strings)).is_none() {
            out.extend(&text[..text.len() - rest.len()]);
        }
    }
    out.extend(rest);
}

fn until_nul(text: &[u8]) -> &[u8] {
    text.split(|byte| *byte == 0).next().unwrap_or(text)
}

fn take(text: &mut &[u8], start: &str) -> bool {
    text.strip_prefix(start.as_bytes()).map(|rest| *text = rest).is_some()
}

fn take_number(text: &mut &[u8]) -> usize {
    let mut number = 0;
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        number = (number * 10 + usize::from(digit - b'0')).min(MAX_FIELD);
        *text = rest;
    }
    number
}

impl Conversion {
    fn parse(text: &mut &[u8]) -> Self {
        let mut this = Self::default();
        loop {
            *match text.first() {
                Some(b'-') => &mut this.left,
                Some(b'+') => &mut this.plus,
                Some(b' ') => &mut this.space,
                Some(b'#') => &mut this.alternative,
                Some(b'0') => &mut this.zeros,
                _ => break,
            } = true;
            *text = &text[1..];
        }
        this.width = take_number(text);
        this.precision = take(text, ".").then(|| take_number(text));
        this.lanes = take(text, "v").then(|| take_number(text));
        // A record gives each argument's size, so only the modifiers that narrow a promoted integer matter.
        this.narrowed_bytes = match ["hh", "hl", "h", "ll", "l", "z", "t"].into_iter().find(|name| take(text, name)) {
            Some("hh") => Some(1),
            Some("h") => Some(2),
            _ => None,
        };
        if let [letter, rest @ ..] = text {
            (this.letter, *text) = (*letter, rest);
        }
        this
    }

    fn write(&self, out: &mut Vec<u8>, arg: &[u8], strings: &[impl AsRef<[u8]>]) -> Option<()> {
        let lanes = self.lanes.unwrap_or(1);
        let lane_bytes = arg.len().checked_div(lanes).filter(|size| size * lanes == arg.len())?;
        if !matches!(lane_bytes, 1 | 2 | 4 | 8) {
            return None;
        }
        for (index, lane) in arg.chunks(lane_bytes).enumerate() {
            if index > 0 {
                out.push(b',');
            }
            let bits = lane.iter().rev().fold(0, |bits, byte| (bits << 8) | u64::from(*byte));
            match self.letter {
                b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => self.write_integer(out, bits, lane_bytes),
                b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => self.write_float(out, bits, lane_bytes)?,
                b'c' => self.pad(out, "", &[bits as u8], false),
                b'p' => self.pad(out, "0x", format!("{bits:x}").as_bytes(), false),
                b's' => {
                    let text = until_nul(strings.get(usize::try_from(bits).ok()?)?.as_ref());
                    self.pad(out, "", &text[..text.len().min(self.precision.unwrap_or(usize::MAX))], false);
                }
                _ => return None,
            }
        }
        Some(())
    }

    fn sign(&self, negative: bool) -> &'static str {
        match (negative, self.plus, self.space) {
            (true, ..) => "-",
            (_, true, _) => "+",
            (.., true) => " ",
            _ => "",
        }
    }

    fn write_integer(&self, out: &mut Vec<u8>, bits: u64, bytes: usize) {
        let unused = 64 - 8 * self.narrowed_bytes.map_or(bytes, |narrowed| narrowed.min(bytes));
        let (signed, unsigned) = (((bits << unused) as i64) >> unused, (bits << unused) >> unused);
        let marked = |mark| if self.alternative && unsigned != 0 { mark } else { "" };
        let (prefix, digits) = match self.letter {
            b'u' => ("", unsigned.to_string()),
            b'o' => ("", format!("{unsigned:o}")),
            b'x' => (marked("0x"), format!("{unsigned:x}")),
            b'X' => (marked("0X"), format!("{unsigned:X}")),
            _ => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
        };
        let digits = digits.trim_start_matches('0');
        let mut least = self.precision.unwrap_or(1);
        if self.letter == b'o' && self.alternative {
            least = least.max(digits.len() + 1);
        }
        self.pad(out, prefix, format!("{digits:0>least$}").as_bytes(), self.zeros && self.precision.is_none());
    }

    fn write_float(&self, out: &mut Vec<u8>, bits: u64, bytes: usize) -> Option<()> {
        let value = match bytes {
            2 => half::f16::from_bits(bits as u16).to_f64(),
            4 => f32::from_bits(bits as u32).into(),
            8 => f64::from_bits(bits),
            _ => return None,
        };
        let style = self.letter.to_ascii_lowercase();
        let mut prefix = self.sign(value.is_sign_negative() && !value.is_nan()).to_owned();
        if style == b'a' && value.is_finite() {
            prefix += "0x";
        }
        let mut digits = float::digits(value.abs(), style, self.precision, self.alternative);
        if self.letter.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            digits.make_ascii_uppercase();
        }
        self.pad(out, &prefix, digits.as_bytes(), self.zeros && value.is_finite());
        Some(())
    }

    fn pad(&self, out: &mut Vec<u8>, prefix: &str, body: &[u8], with_zeros: bool) {
        let missing = self.width.saturating_sub(prefix.len() + body.len());
        let (before, zeros, after) = match (self.left, with_zeros) {
            (true, _) => (0, 0, missing),
            (false, true) => (0, missing, 0),
            (false, false) => (missing, 0, 0),
        };
        out.extend(repeat_n(b' ', before).chain(prefix.bytes()).chain(repeat_n(b'0', zeros)));
        out.extend(body.iter().copied().chain(repeat_n(b' ', after)));
    }
}

#[cfg(test)]
mod tests {
    use std::ffi::{CStr, CString};

    use proptest::prelude::*;

    use super::*;

    fn print(text: &str, args: &[&[u8]]) -> String {
        let mut out = Vec::new();
        format(&mut out, text.as_bytes(), args.iter().copied(), &["zero\0", "one"]);
        String::from_utf8_lossy(&out).into_owned()
    }

    /// What the C library prints for a format with one conversion of the argument's type.
    macro_rules! c_library {
        ($format:expr, $arg:expr) => {{
            let (format, mut out) = (CString::new($format.as_str()).unwrap(), [0u8; 1024]);
            // SAFETY: the size is the buffer's, and the format's one conversion fits the argument.
            unsafe { libc::snprintf(out.as_mut_ptr().cast(), out.len(), format.as_ptr(), $arg) };
            CStr::from_bytes_until_nul(&out).unwrap().to_str().unwrap().to_owned()
        }};
    }

    #[test]
    fn vectors_strings_and_characters() {
        let floats = [1.0f32, 2.5, -3.0];
        assert_eq!(print("%5.2v3hlf", &[bytemuck::bytes_of(&floats)]), " 1.00, 2.50,-3.00");
        assert_eq!(print("%#v2hhx %v2hhd", &[&[0xfa, 0], &[0xff, 1]]), "0xfa,0 -1,1");
        assert_eq!(print("%v2hg", &[&[0, 0x3c, 0, 0xfc]]), "1,-inf");
        assert_eq!(print("[%-5s|%4.2s|%3c] 100%%", &[&[0; 4], &[1, 0, 0, 0], b"x\0\0\0"]), "[zero |  on|  x] 100%");
        assert_eq!(print("%p", &[&0xabc0u64.to_le_bytes()]), "0xabc0");
    }

    #[test]
    fn what_cannot_be_converted_is_copied() {
        assert_eq!(print("%y %s %v0d %d %", &[&[0; 4], &[9, 0, 0, 0], &[0; 4]]), "%y %s %v0d %d %");
    }

    const FIELD: &str = "%[-+ #0]{0,3}([1-9][0-9]?)?(\\.[0-9]{0,2})?";

    fn doubles() -> impl Strategy<Value = f64> {
        let short = (-2000..2000, 0..12).prop_map(|(digits, shift)| f64::from(digits) / f64::from(1 << shift));
        prop_oneof![any::<f64>(), short, Just(f64::INFINITY), Just(f64::NAN), Just(0.000099999999), Just(9.9999999)]
    }

    proptest! {
        #![proptest_config(crate::seeded(3000))]

        #[test]
        fn integers_match_the_c_library(field in FIELD, kind in "(hh|h|l|)[diouxX]", bits: i64, shift in 0..64u32) {
            let (text, value): (String, i64) = (field + &kind, bits >> shift);
            if kind.starts_with('l') {
                prop_assert_eq!(print(&text, &[&value.to_le_bytes()]), c_library!(text, value));
            } else {
                prop_assert_eq!(print(&text, &[&(value as i32).to_le_bytes()]), c_library!(text, value as i32));
            }
        }

        #[test]
        fn floats_match_the_c_library(field in FIELD, letter in "[aAeEfFgG]", value in doubles()) {
            // glibc drops the zeros of `%#g` where rounding carries into a new digit and so changes the style.
            prop_assume!(!(field.contains('#') && letter.eq_ignore_ascii_case("g")));
            let text = field + &letter;
            prop_assert_eq!(print(&text, &[&value.to_le_bytes()]), c_library!(text, value), "{}", text);
        }

        #[test]
        fn any_format_gives_bounded_output(text in "[%%%.v0-9#hlsgafdcp-]{0,12}", arg: Vec<u8>, size in 0..33usize) {
            let arg = &arg[..size.min(arg.len())];
            prop_assert!(print(&text, &[arg, arg]).len() < 64 * 2 * MAX_FIELD);
        }
    }
}
