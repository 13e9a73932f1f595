//! Compiles `copier.cl` for each generation and unit, into the bytes of its kernel descriptor and of its code.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).expect("LLVM's tools print UTF-8")
}

fn main() {
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    println!("cargo::rerun-if-changed=copier.cl");
    let llvm_config = env::var_os("LLVM_CONFIG").unwrap_or_else(|| "llvm-config-22".into());
    let tools = PathBuf::from(run(Command::new(llvm_config).arg("--bindir")).trim());
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    for generation in ["gfx11", "gfx12"] {
        for unit in ["uchar", "uint", "uint4"] {
            let name = format!("{generation}-{unit}");
            run(Command::new(tools.join("clang"))
                .args(["--target=amdgcn-amd-amdhsa", "-nogpulib", "-O2", "-c", "copier.cl", "-DGROUP_ITEMS=256"])
                .args([format!("-mcpu={generation}-generic"), format!("-DUNIT={unit}"), "-o".into()])
                .arg(out.join(&name)));
            run(Command::new(tools.join("llvm-objcopy")).current_dir(&out).args([
                format!("--dump-section=.rodata={name}.kd"),
                format!("--dump-section=.text={name}.text"),
                name,
            ]));
        }
    }
}
