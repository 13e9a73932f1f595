//! Runs clang and llvm-dis.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Result, sources};

const SPIR: &str = "spir64-unknown-unknown";
/// It has spir64's address spaces and types, and clang keeps the scopes of its atomics, which it drops for spir64.
const SPIRV: &str = "spirv64-unknown-unknown";

/// The named address spaces' overloads are declared beside the generic ones, since the library defines both.
const OPENCL_C: &str = "-cl-std=CL3.0 -D__opencl_c_named_address_space_builtins -include opencl-c.h -include library.h \
    -O2 -ffp-contract=off -cl-fp32-correctly-rounded-divide-sqrt -fdenormal-fp-math=dynamic -relaxed-aliasing \
    -discard-value-names -emit-llvm -o -";

pub struct Tools {
    folder: PathBuf,
    headers: PathBuf,
    pub version: String,
}

impl Tools {
    pub fn find(llvm_config: &Path) -> Result<Self> {
        let folder = PathBuf::from(run(Command::new(llvm_config).arg("--bindir"))?.trim());
        let version = run(Command::new(llvm_config).arg("--version"))?;
        let resources = run(Command::new(folder.join("clang")).arg("-print-resource-dir"))?;
        Ok(Self { headers: Path::new(resources.trim()).join("include"), folder, version })
    }

    fn clang(&self, triple: &str) -> Command {
        let mut command = Command::new(self.folder.join("clang"));
        command.args(["-cc1", "-triple", triple]);
        command
    }

    /// OpenCL C to optimised IR text.
    pub fn compile(&self, file: &Path) -> Result<String> {
        let mut clang = self.clang(SPIRV);
        clang.args(OPENCL_C.split_whitespace()).args(["-I", sources::ROOT, "-internal-isystem"]).arg(&self.headers);
        run(clang.arg(file))
    }

    /// The lines of IR text that state spir64's triple and data layout.
    pub fn target(&self) -> Result<String> {
        let empty = run(self.clang(SPIR).args(["-x", "cl", "-emit-llvm", "-o", "-", "/dev/null"]))?;
        Ok(empty.split_inclusive('\n').filter(|line| line.starts_with("target ")).collect())
    }

    pub fn disassemble(&self, bitcode: &Path) -> Result<String> {
        run(Command::new(self.folder.join("llvm-dis")).arg(bitcode).args(["-o", "-"]))
    }

    /// Turns each `NAME.ll` in the folder into `NAME.bc`. Unlike llvm-as, clang does all of them in one process.
    pub fn assemble(&self, folder: &Path, files: &[String]) -> Result<()> {
        if !files.is_empty() {
            run(self
                .clang(SPIR)
                .current_dir(folder)
                .args(["-emit-llvm-bc", "-disable-llvm-passes", "-x", "ir"])
                .args(files))?;
        }
        Ok(())
    }
}

fn run(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().map_err(|error| format!("cannot run {program}: {error}"))?;
    let messages = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        return Err(format!("{program} failed:\n{messages}").into());
    }
    messages.lines().for_each(|line| println!("cargo::warning={line}"));
    Ok(String::from_utf8(output.stdout)?)
}
