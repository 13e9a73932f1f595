//! Program binaries, which users keep for years.

use std::fs;

use trefoil_tests::*;

use crate::support::*;

/// `trefoil compile stored/format-1.cl -o stored/format-1.bin` of the first release. It is never made again.
const STORED: &[u8] = include_bytes!("stored/format-1.bin");

fn loaded(cl: &Cl, binary: &[u8]) -> Program {
    let program = cl.program_from_binary(binary).unwrap();
    program.try_build("").unwrap();
    program
}

#[test]
fn a_binary_of_the_first_release_runs() {
    let cl = Cl::new();
    let program = loaded(&cl, STORED);
    assert_eq!(program.info(CL_PROGRAM_KERNEL_NAMES).text(), "k;group_sums");
    assert_eq!(result_of(&cl, &program), 42);

    let kernel = program.kernel("group_sums");
    assert_eq!(kernel.group_info(CL_KERNEL_COMPILE_WORK_GROUP_SIZE).values::<usize>(), [4, 1, 1]);
    let (sums, squares) = (cl.zeros::<i32>(2), cl.buffer(&[1f32, 4., 9., 16., 25., 36., 49., 64.]));
    kernel.args(&[&sums, &squares, &Local(16), &[10, 1]]).run(&[8]);
    assert_eq!(sums.read(), [10 * (1 + 2 + 3 + 4) + 17, 10 * (5 + 6 + 7 + 8) + 17]);
}

#[test]
fn a_future_or_damaged_binary_is_refused_with_the_reason() {
    let cl = Cl::new();
    for (position, reason) in [(0, "not a Trefoil"), (9, "version 257"), (STORED.len() / 2, "damaged")] {
        let mut binary = STORED.to_vec();
        binary[position] ^= 1;
        assert_eq!(cl.program_from_binary(&binary).code(), CL_INVALID_BINARY);
        assert!(cl.last_reason().contains(reason), "{}", cl.last_reason());
    }
    assert_eq!(cl.program_from_binary(&STORED[..STORED.len() - 1]).code(), CL_INVALID_BINARY);
}

#[test]
fn another_process_runs_a_binary_without_its_source_or_the_cache() {
    let scratch = Scratch::new();
    scratch.child(|| {
        let header = scratch.write("value.h", "#define VALUE 5");
        scratch.write("saved", Cl::new().build(format!("#include \"value.h\"\n{}", storing("VALUE")), "").binary());
        fs::remove_file(header).unwrap();
    });
    let report = scratch.child_with(&[("TREFOIL_CACHE_SIZE", &"0")], || {
        let (cl, binary) = (Cl::new(), fs::read("saved").unwrap());
        let program = loaded(&cl, &binary);
        assert_eq!(result_of(&cl, &program), 5);
        assert_eq!(program.binary(), binary);
    });
    assert_eq!(report.builds_compiled(), 0, "{report:?}");
}

#[test]
fn objects_and_libraries_keep_their_kind() {
    let cl = Cl::new();
    let [user, part] = [&format!("int f(void); {}", storing("f()")), "int f(void) { return 8; }"].map(|source| {
        let program = cl.program(source);
        program.try_compile("", &[]).unwrap();
        program
    });
    let library = cl.try_link(&[&part], "-create-library").unwrap();
    let [user, library] = [user, library].map(|program| cl.program_from_binary(&program.binary()).unwrap());
    let kinds = [&user, &library].map(|it| it.build_info(CL_PROGRAM_BINARY_TYPE).value::<cl_program_binary_type>());
    assert_eq!(kinds, [CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, CL_PROGRAM_BINARY_TYPE_LIBRARY]);
    assert_eq!(result_of(&cl, &cl.try_link(&[&user, &library], "").unwrap()), 8);
}
