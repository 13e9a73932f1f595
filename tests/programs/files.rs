//! Sources and headers as users really save them build like clean ones.

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use trefoil_tests::*;

use crate::support::*;

const CLEAN: &str = "// A comment\n#define SUM 1 + \\\n  2\nconstant int line = __LINE__;\n";

fn forms() -> Vec<Vec<u8>> {
    let clean = CLEAN.as_bytes();
    vec![
        clean.into(),
        CLEAN.replace('\n', "\r\n").into(),
        [b"\xef\xbb\xbf", clean].concat(),
        [b"/* 90\xb0, caf\xe9 \xff\xfe */", clean].concat(),
        format!("{} // no last newline", CLEAN.trim_end()).into(),
    ]
}

#[test]
fn each_form_builds_as_a_header_and_as_a_source() {
    let (scratch, cl, kernel) = (Scratch::new(), Cl::new(), storing("10 * (SUM) + line"));
    for text in forms() {
        let header = scratch.write("form.h", &text);
        assert_eq!(result(format!("#include \"{}\"\n{kernel}", header.display()), ""), 34);

        let embedding = cl.program(format!("#include \"form.h\"\n{kernel}"));
        embedding.try_compile("", &[("form.h", &cl.program(&text))]).unwrap();
        assert_eq!(result_of(&cl, &cl.try_link(&[&embedding], "").unwrap()), 34);

        assert_eq!(result([&text, &b"\n"[..], kernel.as_bytes()].concat(), ""), 34);
    }
}

#[test]
fn several_strings_may_each_count_their_nul_and_have_a_byte_order_mark() {
    let cl = Cl::new();
    let pieces: [&[u8]; 3] =
        [b"\xef\xbb\xbf#define A 5\n\0", b"\xef\xbb\xbfkernel void k(global int *o", b") { *o = A; }\0"];
    let (mut pointers, lengths) = (pieces.map(|piece| piece.as_ptr().cast()), pieces.map(<[u8]>::len));
    let handle = create!(clCreateProgramWithSource(cl.context(), 3, pointers.as_mut_ptr(), lengths.as_ptr()));
    let program = cl.adopt_program(handle.unwrap());
    program.try_build("").unwrap();
    assert_eq!(result_of(&cl, &program), 5);
}

#[test]
fn a_source_in_utf_16_is_refused_by_name() {
    let text: Vec<_> = format!("\u{feff}{}", storing(1)).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let failure = Cl::new().try_build(text, "").unwrap_err();
    assert!(failure.log.contains("UTF-16"), "{failure:?}");
}

#[test]
fn include_folders_may_have_any_name() {
    let (scratch, cl) = (Scratch::new(), Cl::new());
    let names: [&[u8]; 6] = [b"my kernels -w", b"o'brien", b"a \"b\"", "données".as_bytes(), b"caf\xe9", b"$(x);`y`"];
    for (value, name) in (1..).zip(names) {
        let header = scratch.write(Path::new(OsStr::from_bytes(name)).join("value.h"), format!("#define V {value}"));
        let folder = header.parent().unwrap().as_os_str().as_bytes();
        let escaped = folder.split(|byte| *byte == b'"').collect::<Vec<_>>().join(&b"\\\""[..]);
        let options = CString::new([b"-I \"", &escaped[..], b"\""].concat()).unwrap();
        let program = cl.program(format!("#include <value.h>\n{}", storing("V")));
        assert_eq!(call!(clBuildProgram(program.raw(), 0, null(), options.as_ptr(), None, null_mut())), CL_SUCCESS);
        assert_eq!(result_of(&cl, &program), value);
    }
}

#[test]
fn a_locale_with_a_decimal_comma_changes_nothing() {
    let scratch = Scratch::new();
    if scratch.is_parent() {
        // Machines seldom have such a locale installed. `localedef` makes one, and complains of all that it lacks.
        let definition = scratch.write("comma.txt", "LC_NUMERIC\ndecimal_point \",\"\nEND LC_NUMERIC\n");
        let characters = scratch.write("map.txt", "<escape_char> /\nCHARMAP\n<U002C> /x2c\nEND CHARMAP\n");
        let mut localedef = Command::new("localedef");
        localedef
            .arg("-ci")
            .arg(definition)
            .arg("-f")
            .arg(characters)
            .arg(scratch.path.join("comma"))
            .output()
            .unwrap();
    }
    let report = scratch.child_with(&[("LOCPATH", &scratch.path), ("LC_ALL", &""), ("LC_NUMERIC", &"comma")], || {
        // SAFETY: the name is a C string, and no other thread of this child uses the locale.
        let point = unsafe {
            libc::setlocale(libc::LC_NUMERIC, c"".as_ptr());
            *(*libc::localeconv()).decimal_point
        };
        assert_eq!(point as u8, b',');
        let source = "kernel void k(global int *out) { *out = 1.5f * X; printf(\"%.2f\\n\", X); }";
        assert_eq!(result(source, "-DX=4.25f"), 6);
    });
    assert!(report.0.stdout.contains("4.25\n"), "{report:?}");
}
