//! The little of Itanium name mangling that the build needs.

/// The function's name and the encoding of its parameters, if the symbol is mangled.
fn parts(symbol: &str) -> Option<(&str, &str)> {
    let rest = symbol.strip_prefix("_Z")?;
    let (length, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}

/// The name that all overloads of a function share.
pub fn name(symbol: &str) -> &str {
    parts(symbol).map_or(symbol, |(name, _)| name)
}

/// The symbol of the function with the same parameters and another name.
pub fn renamed(symbol: &str, name: &str) -> String {
    parts(symbol).map_or_else(|| name.to_owned(), |(_, parameters)| format!("_Z{}{name}{parameters}", name.len()))
}
