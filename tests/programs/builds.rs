//! Building, compiling and linking.

use trefoil_tests::*;

use crate::support::*;

fn compiled(cl: &Cl, source: &str) -> Program {
    let program = cl.program(source);
    program.try_compile("", &[]).unwrap();
    program
}

fn status(program: &Program) -> cl_build_status {
    program.build_info(CL_PROGRAM_BUILD_STATUS).value()
}

#[test]
fn a_failed_build_says_where_and_can_be_repeated() {
    let cl = Cl::new();
    let program = cl.program(format!("\n\n{}", storing("VALUE")));
    assert_eq!(status(&program), CL_BUILD_NONE);
    let failure = program.try_build("").unwrap_err();
    assert_eq!((failure.code, status(&program)), (CL_BUILD_PROGRAM_FAILURE, CL_BUILD_ERROR));
    assert!(failure.log.contains(":3:41: error") && cl.last_reason().contains("VALUE"), "{failure:?}");
    assert_eq!(program.try_kernel("k").code(), CL_INVALID_PROGRAM_EXECUTABLE);

    for value in [1, 2, 1] {
        program.try_build(&format!("-DVALUE={value}")).unwrap();
        assert_eq!((result_of(&cl, &program), program.log()), (value, String::new()));
    }
}

#[test]
fn a_program_is_not_rebuilt_under_its_kernels() {
    let cl = Cl::new();
    let program = cl.build(storing("VALUE"), "-DVALUE=1");
    let kernel = program.kernel("k");
    assert_eq!(program.try_build("-DVALUE=2").unwrap_err().code, CL_INVALID_OPERATION);
    assert_eq!(result_of(&cl, &program), 1);
    drop(kernel);
    program.try_build("-DVALUE=2").unwrap();
    assert_eq!(result_of(&cl, &program), 2);
}

#[test]
fn warnings_reach_the_log_of_a_cached_build_too() {
    let (cl, source) = (Cl::new(), format!("#warning careful\n{}", storing(1)));
    for _ in 0..2 {
        assert!(cl.build(&source, "").log().contains("careful"));
    }
    assert_eq!(cl.build(&source, "-w").log(), "");
    assert_eq!(cl.try_build(&source, "-Werror").unwrap_err().code, CL_BUILD_PROGRAM_FAILURE);
}

#[test]
fn an_unknown_option_is_named_and_another_vendors_is_ignored() {
    let failure = Cl::new().try_build(storing(1), "-cl-make-it-so").unwrap_err();
    assert!(failure.code == CL_INVALID_BUILD_OPTIONS && failure.log.contains("-cl-make-it-so"), "{failure:?}");
    assert_eq!(result(storing(1), "-cl-nv-verbose -O3"), 1);
}

#[test]
fn objects_and_libraries_link() {
    let cl = Cl::new();
    let user = compiled(&cl, &format!("int six(void); int seven(void); {}", storing("six() * seven()")));
    let parts = ["int six(void) { return 6; }", "int seven(void) { return 7; }"].map(|source| compiled(&cl, source));
    let library = cl.try_link(&[&parts[0], &parts[1]], "-create-library").unwrap();
    assert_eq!(result_of(&cl, &cl.try_link(&[&user, &library], "").unwrap()), 42);

    let missing = cl.try_link(&[&user, &parts[0]], "").unwrap_err();
    assert!(missing.code == CL_LINK_PROGRAM_FAILURE && missing.log.contains("seven"), "{missing:?}");
    let twice = cl.try_link(&[&user, &library, &parts[0]], "").unwrap_err();
    assert!(twice.code == CL_LINK_PROGRAM_FAILURE && twice.log.contains("six"), "{twice:?}");
}

#[test]
fn each_embedded_header_gives_its_own_result() {
    let cl = Cl::new();
    for value in [3, 4] {
        let program = cl.program(format!("#include \"sub/value.h\"\n{}", storing("VALUE")));
        program.try_compile("", &[("sub/value.h", &cl.program(format!("#define VALUE {value}")))]).unwrap();
        assert_eq!(result_of(&cl, &cl.try_link(&[&program], "").unwrap()), value);
    }
}

#[test]
fn threads_build_at_once() {
    let cl = Cl::new();
    std::thread::scope(|scope| {
        for value in 0..6 {
            let cl = &cl;
            scope.spawn(move || assert_eq!(result_of(cl, &cl.build(storing(900 + value / 2), "")), 900 + value / 2));
        }
    });
}

#[test]
fn arguments_are_described_only_if_their_source_was_compiled_for_it() {
    const OPTION: &str = "-cl-kernel-arg-info";
    let (cl, source) = (Cl::new(), "kernel void asked(int count) {}");
    let name = |program: &Program, kernel| program.kernel(kernel).arg_info(0, CL_KERNEL_ARG_NAME);
    let built = cl.build(source, OPTION);
    assert_eq!(name(&built, "asked").text(), "count");
    assert_eq!(name(&cl.build(source, ""), "asked").code(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    assert!(cl.last_reason().contains(OPTION), "{}", cl.last_reason());

    let object = cl.program(source);
    object.try_compile(OPTION, &[]).unwrap();
    let linked = cl.try_link(&[&object, &compiled(&cl, "kernel void other(int size) {}")], "").unwrap();
    assert_eq!(name(&linked, "asked").text(), "count");
    assert_eq!(name(&linked, "other").code(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE);

    let loaded = cl.program_from_binary(&built.binary()).unwrap();
    loaded.try_build(OPTION).unwrap();
    assert_eq!(name(&loaded, "asked").code(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
}
