//! Build options: from the application's text to the checked [`Options`] that the compiler gets.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use trefoil_protocol::{ModuleKind, OptionFlags as F, Options};

use crate::{Code, Result, ensure, error, fail};

const UNSAFE_MATH: F = F::UNSAFE_MATH.union(F::NO_SIGNED_ZEROS).union(F::MAD_ENABLE).union(F::DENORMS_ARE_ZERO);

/// The specification's options that take no value, each with those that it implies.
const FLAGS: &[(&str, F)] = &[
    ("-cl-single-precision-constant", F::SINGLE_PRECISION_CONSTANT),
    ("-cl-denorms-are-zero", F::DENORMS_ARE_ZERO),
    ("-cl-fp32-correctly-rounded-divide-sqrt", F::CORRECTLY_ROUNDED_DIVIDE_SQRT),
    ("-cl-opt-disable", F::OPT_DISABLE),
    ("-cl-strict-aliasing", F::empty()),
    ("-cl-uniform-work-group-size", F::UNIFORM_WORK_GROUP_SIZE),
    ("-cl-no-subgroup-ifp", F::empty()),
    ("-cl-mad-enable", F::MAD_ENABLE),
    ("-cl-no-signed-zeros", F::NO_SIGNED_ZEROS),
    ("-cl-unsafe-math-optimizations", UNSAFE_MATH),
    ("-cl-finite-math-only", F::FINITE_MATH_ONLY),
    ("-cl-fast-relaxed-math", F::FAST_RELAXED_MATH.union(F::FINITE_MATH_ONLY).union(UNSAFE_MATH)),
    ("-w", F::NO_WARNINGS),
    ("-Werror", F::WARNINGS_ARE_ERRORS),
    ("-cl-kernel-arg-info", F::KERNEL_ARG_INFO),
    ("-g", F::DEBUG),
];

const STANDARDS: &[(&str, (u8, u8))] =
    &[("CL1.0", (1, 0)), ("CL1.1", (1, 1)), ("CL1.2", (1, 2)), ("CL2.0", (2, 0)), ("CL3.0", (3, 0)), ("CL3.1", (3, 1))];

/// How other vendors' options start. They tune code, warnings or dumps and change no result, so they are ignored.
const FOREIGN: &[&str] = &[
    "-cl-nv-",
    "-nv-",
    "-cl-intel-",
    "-ze-",
    "-cl-arm-",
    "-qcom-",
    "-O",
    "-W",
    "-fbin-",
    "-fno-bin-",
    "-save-temps",
    "-gline-tables-only",
    "-fno-strict-aliasing",
];

/// Those of them whose value may be the next word.
const FOREIGN_WITH_VALUE: &[&str] = &["-cl-nv-arch", "-cl-nv-maxrregcount", "-cl-nv-opt-level"];

/// The options of `clBuildProgram`, or, with another error code, of `clCompileProgram`.
pub fn parse_compile_options(text: &[u8], invalid: Code) -> Result<Options> {
    let parse = || {
        let mut options = Options::default();
        let mut words = split(text)?.into_iter();
        while let Some(word) = words.next() {
            if !take_preprocessor_option(&mut options, &word, &mut words)? {
                take_option(&mut options, &String::from_utf8_lossy(&word), &mut words)?;
            }
        }
        Ok(options)
    };
    parse().map_err(|error: crate::Error| error.with_code(invalid))
}

/// The options of `clLinkProgram`, and what they ask it to make. Applications often pass the options that they
/// compiled with, so those are accepted too.
pub(super) fn parse_link_options(text: &[u8]) -> Result<(Options, ModuleKind)> {
    let parse = || {
        let (mut options, mut kind, mut enabled) = (Options::default(), ModuleKind::Executable, false);
        let mut words = split(text)?.into_iter();
        while let Some(word) = words.next() {
            match &word[..] {
                b"-create-library" => kind = ModuleKind::Library,
                b"-enable-link-options" => enabled = true,
                _ if take_preprocessor_option(&mut options, &word, &mut words)? => {}
                _ => take_option(&mut options, &String::from_utf8_lossy(&word), &mut words)?,
            }
        }
        ensure!(
            !enabled || kind == ModuleKind::Library,
            InvalidLinkerOptions,
            "-enable-link-options needs -create-library"
        );
        Ok((Options { flags: options.flags, ..Options::default() }, kind))
    };
    parse().map_err(|error: crate::Error| error.with_code(Code::InvalidLinkerOptions))
}

type Words = std::vec::IntoIter<Vec<u8>>;

/// Takes `-D`, `-U` or `-I` with its value, which need not be UTF-8. False for any other word.
fn take_preprocessor_option(options: &mut Options, word: &[u8], rest: &mut Words) -> Result<bool> {
    let [b'-', letter @ (b'D' | b'U' | b'I'), joined @ ..] = word else { return Ok(false) };
    let value = match joined {
        [] => rest.next().ok_or_else(|| error!(InvalidBuildOptions, "-{} lacks its value", *letter as char))?,
        _ => joined.to_vec(),
    };
    match letter {
        b'D' => options.defines.push(OsString::from_vec(value)),
        b'U' => options.defines.retain(|define| macro_name(define.as_encoded_bytes()) != value),
        _ => options.include_directories.push(OsString::from_vec(value)),
    }
    Ok(true)
}

fn macro_name(define: &[u8]) -> &[u8] {
    define.split(|byte| matches!(byte, b'=' | b'(')).next().unwrap_or(define)
}

fn take_option(options: &mut Options, word: &str, rest: &mut Words) -> Result<()> {
    if let Some((_, flags)) = FLAGS.iter().find(|(name, _)| *name == word) {
        options.flags |= *flags;
    } else if let Some(value) = word.strip_prefix("-cl-std=") {
        let Some((_, version)) = STANDARDS.iter().find(|(name, _)| name.eq_ignore_ascii_case(value)) else {
            let known: Vec<_> = STANDARDS.iter().map(|(name, _)| *name).collect();
            fail!(InvalidBuildOptions, "-cl-std is `{value}`, which is none of {}", known.join(", "));
        };
        options.standard = Some(*version);
    } else if FOREIGN_WITH_VALUE.contains(&word) {
        rest.next();
    } else {
        ensure!(FOREIGN.iter().any(|start| word.starts_with(start)), InvalidBuildOptions, "unknown option `{word}`");
    }
    Ok(())
}

/// Splits at white space much as a shell does, but leaves alone what is more likely C or a path: a character
/// constant keeps its quotes, and so do an apostrophe inside a name and a backslash before an ordinary character.
fn split(text: &[u8]) -> Result<Vec<Vec<u8>>> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut in_quotes = false;
    let mut rest = text;
    while let [byte, after @ ..] = rest {
        if byte.is_ascii_whitespace() && !in_quotes {
            words.extend(word.take());
            rest = after;
            continue;
        }
        let word = word.get_or_insert_default();
        let starts_value = matches!(word[..], [] | [b'-', b'D' | b'I'] | [.., b'=']);
        let closing = || after.iter().position(|byte| *byte == b'\'');
        let (kept, consumed) = match rest {
            [b'\'', b'\\', _, b'\'', ..] if !word.is_empty() => (&rest[..4], 4),
            [b'\'', _, b'\'', ..] if !word.is_empty() => (&rest[..3], 3),
            [b'\\', b'"', ..] => (&after[..1], 2),
            [b'\\', b'\'' | b' ', ..] if !in_quotes => (&after[..1], 2),
            [b'"', ..] => {
                in_quotes = !in_quotes;
                (&rest[..0], 1)
            }
            [b'\'', ..] if starts_value && !in_quotes => closing().map_or((&rest[..1], 1), |n| (&after[..n], n + 2)),
            _ => (&rest[..1], 1),
        };
        word.extend(kept);
        rest = &rest[consumed..];
    }
    ensure!(!in_quotes, InvalidBuildOptions, "a double quote in the options is never closed");
    words.extend(word);
    Ok(words)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parse(text: &str) -> Result<Options> {
        parse_compile_options(text.as_bytes(), Code::InvalidCompilerOptions)
    }

    #[test]
    fn words_are_split_as_users_expect() {
        let cases: &[(&str, &[&str])] = &[
            (" \t-w\r\n-g ", &["-w", "-g"]),
            (r#"-I "my kernels -g" -I"a b"/c"#, &["-I", "my kernels -g", "-Ia b/c"]),
            (r"-I 'a b' -I'c d' -I e\ f", &["-I", "a b", "-Ic d", "-I", "e f"]),
            (r#"-I /o'brien -I "/d'arcy x" -I C:\new"#, &["-I", "/o'brien", "-I", "/d'arcy x", "-I", r"C:\new"]),
            (r#"-DA='x' -DB='\n' -DC=' ' -DD='"'"#, &["-DA='x'", r"-DB='\n'", "-DC=' '", r#"-DD='"'"#]),
            (r#"-DT='unsigned int' -DS=\"s\" -DU="\"a b\"""#, &["-DT=unsigned int", "-DS=\"s\"", "-DU=\"a b\""]),
            (r#"-I "" -DE=(1<<2|1)*2;$x"#, &["-I", "", "-DE=(1<<2|1)*2;$x"]),
        ];
        for (text, expected) in cases {
            let words: Vec<_> = split(text.as_bytes()).unwrap().into_iter().flat_map(String::from_utf8).collect();
            assert_eq!(words, *expected, "{text}");
        }
    }

    #[test]
    fn values_are_joined_or_separate_and_keep_their_order() {
        let options = parse("-D A=1 -DB(x)=x -I -w -Idir -DC -U B -cl-std=cl3.0").unwrap();
        assert_eq!(options.defines, ["A=1", "C"]);
        assert_eq!(options.include_directories, ["-w", "dir"]);
        assert_eq!((options.standard, options.flags), (Some((3, 0)), F::empty()));
    }

    #[test]
    fn other_vendors_options_change_nothing() {
        let text = "-cl-nv-verbose -cl-nv-maxrregcount 32 -cl-nv-opt-level=3 -O3 -Wall -cl-intel-no-prera-scheduling";
        assert_eq!(parse(text).unwrap(), Options::default());
    }

    #[test]
    fn bad_options_get_the_code_of_their_call() {
        for text in ["-D", "-w -I", "word", "-cl-std=CL9", "-cl-mad", "-I \"open", "-create-library"] {
            assert_eq!(parse(text).unwrap_err().code(), Code::InvalidCompilerOptions, "{text}");
        }
        for text in ["-enable-link-options", "--link--"] {
            assert_eq!(parse_link_options(text.as_bytes()).unwrap_err().code(), Code::InvalidLinkerOptions);
        }
        assert_eq!(parse_link_options(b"-enable-link-options -create-library").unwrap().1, ModuleKind::Library);
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn any_text_gives_options_or_the_error(text in r#"[-DIU=w"'\\ aé]{0,16}"#) {
            prop_assert!(parse(&text).err().is_none_or(|error| error.code() == Code::InvalidCompilerOptions));
        }

        #[test]
        fn a_quoted_folder_arrives_unchanged(folder in "[-D=$ aé']{0,12}") {
            let options = parse(&format!("-I \"{folder}\" -w")).unwrap();
            prop_assert_eq!(options.include_directories, [OsString::from(folder)]);
        }
    }
}
