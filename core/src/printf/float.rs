//! The digits of `%a`, `%e`, `%f` and `%g`, correctly rounded.

const FRACTION_BITS: usize = 52;
const FRACTION_DIGITS: usize = FRACTION_BITS / 4;
const EXPONENT_BIAS: i32 = 1023;

/// `value` has no sign, and `style` is the conversion's letter in lower case. `%a` comes without its `0x`.
pub(super) fn digits(value: f64, style: u8, precision: Option<usize>, alternative: bool) -> String {
    if !value.is_finite() {
        return if value.is_nan() { "nan" } else { "inf" }.to_owned();
    }
    let decimals = precision.unwrap_or(6);
    let (mut number, exponent) = match style {
        b'a' => hexadecimal(value, precision),
        b'e' => with_exponent(scientific(value, decimals)),
        b'f' => (format!("{value:.decimals$}"), String::new()),
        _ => general(value, decimals.max(1)),
    };
    let exact_digits_only = (style == b'g' && !alternative) || (style == b'a' && precision.is_none());
    if exact_digits_only && number.contains('.') {
        number.truncate(number.trim_end_matches('0').trim_end_matches('.').len());
    }
    if alternative && !number.contains('.') {
        number.push('.');
    }
    number + &exponent
}

fn scientific(value: f64, decimals: usize) -> (String, i32) {
    let text = format!("{value:.decimals$e}");
    let (number, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (number.to_owned(), exponent.parse().unwrap_or(0))
}

fn with_exponent((number, exponent): (String, i32)) -> (String, String) {
    (number, format!("e{exponent:+03}"))
}

fn general(value: f64, significant: usize) -> (String, String) {
    let (number, exponent) = scientific(value, significant - 1);
    match usize::try_from(significant as i32 - 1 - exponent) {
        Ok(decimals) if exponent >= -4 => (format!("{value:.decimals$}"), String::new()),
        _ => with_exponent((number, exponent)),
    }
}

fn hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    let biased = (value.to_bits() >> FRACTION_BITS) as i32;
    let exponent = if value == 0.0 { 0 } else { biased.max(1) - EXPONENT_BIAS };
    let significand = (value.to_bits() & ((1 << FRACTION_BITS) - 1)) | (u64::from(biased != 0) << FRACTION_BITS);

    let wanted = precision.unwrap_or(FRACTION_DIGITS);
    let kept = wanted.min(FRACTION_DIGITS);
    // Both fit a double exactly.
    let rounded = (significand as f64 / (1u64 << (4 * (FRACTION_DIGITS - kept))) as f64).round_ties_even() as u64;
    let mut number = format!("{rounded:0width$x}{}", "0".repeat(wanted - kept), width = kept + 1);
    if wanted > 0 {
        number.insert(1, '.');
    }
    (number, format!("p{exponent:+}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_alternative_general_form_keeps_its_zeros() {
        for (value, precision, expected) in [(1.5, 6, "1.50000"), (999.9, 3, "1.00e+03"), (100.0, 3, "100.")] {
            assert_eq!(digits(value, b'g', Some(precision), true), expected);
        }
    }
}
