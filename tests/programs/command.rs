//! The `trefoil` command.

use std::fs;
use std::process::Command;

use trefoil_tests::*;

use crate::support::*;

/// The exit status, standard output and standard error.
fn trefoil(scratch: &Scratch, variables: &[(&str, &str)], arguments: &[&str]) -> (i32, String, String) {
    let mut command = Command::new(driver_folder().join("trefoil"));
    command.current_dir(&scratch.path).env("TREFOIL_CACHE_DIR", scratch.cache()).envs(variables.iter().copied());
    let output = command.args(arguments).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    (output.status.code().unwrap(), stdout, stderr)
}

#[test]
fn devices_are_listed_or_explained() {
    let (scratch, name) = (Scratch::new(), Cl::new().device_info(CL_DEVICE_NAME).text());
    let (status, text, _) = trefoil(&scratch, &[], &["devices"]);
    assert!(status == 0 && text.starts_with(&format!("Device 0: {name}\n")), "{text}");
    let (status, text, _) = trefoil(&scratch, &[("TREFOIL_DEVICE", "abacus")], &["devices"]);
    assert!(status == 1 && text.contains(&format!("Not offered: {name}")) && text.contains("TREFOIL_DEVICE"), "{text}");
    let (status, text, _) =
        trefoil(&scratch, &[("TREFOIL_BACKEND", "vulkan"), ("VK_DRIVER_FILES", "missing.json")], &["devices"]);
    assert!(status == 1 && text.contains("mesa-vulkan-drivers"), "{text}");
}

#[test]
fn compile_gives_diagnostics_stages_and_a_binary() {
    let (scratch, cl) = (Scratch::new(), Cl::new());
    scratch.write("my headers/a.h", "#define A 12000");
    scratch.write("k.cl", format!("#include \"a.h\"\n{}", storing("A + B")));
    let compile = |more: &[&str]| trefoil(&scratch, &[], &[&["compile", "k.cl", "-I", "my headers"], more].concat());

    let (status, _, log) = compile(&[]);
    assert!(status == 1 && log.contains("k.cl:2:45: error"), "{log}");
    let (status, _, log) = compile(&["-DB=1", "-k", "other"]);
    assert!(status == 1 && log.contains("no kernel `other`, only: k"), "{log}");
    for stage in ["frontend", "build", "load", "builtins", "inline", "optimize", "final"] {
        let (status, code, log) = compile(&["-DB=345", "--after", stage]);
        assert!(status == 0 && code.contains("store i32 12345"), "{stage}: {code}{log}");
    }
    if is_on_vulkan() {
        assert!(compile(&["-DB=1", "--after", "device"]).1.starts_with("\x03\x02\x23\x07"));
    } else {
        assert!(compile(&["-DB=1", "--after", "assembly"]).1.contains("s_endpgm"));
    }

    assert_eq!(compile(&["--options", "-D B=6 -Werror", "-o", "k.bin"]), (0, String::new(), String::new()));
    let program = cl.program_from_binary(&fs::read(scratch.path.join("k.bin")).unwrap()).unwrap();
    program.try_build("").unwrap();
    assert_eq!(result_of(&cl, &program), 12006);
}

#[test]
fn the_cache_is_shown_and_cleared() {
    let scratch = Scratch::new();
    scratch.child(|| drop(Cl::new().build(storing(1), "")));
    let (status, text, _) = trefoil(&scratch, &[], &["cache"]);
    assert!(status == 0 && text.contains(scratch.cache().to_str().unwrap()) && text.contains("Entries: 1\n"), "{text}");
    assert!(trefoil(&scratch, &[], &["cache", "clear"]).1.contains("Entries: 0\n"));
}
