//! LLVM's code generator for AMD's GPUs. Nothing of it is set up before the first use.

use std::ptr::{null, null_mut};
use std::sync::Once;

use llvm_sys::support::LLVMParseCommandLineOptions;
use llvm_sys::target::*;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;

use crate::Module;
use crate::raw::{c_string, check, take_buffer, take_message};

const TRIPLE: &str = "amdgcn-amd-amdhsa";

unsafe extern "C" {
    fn trefoil_shield_structurizer();
}

pub struct AmdgpuMachine(LLVMTargetMachineRef);

impl Drop for AmdgpuMachine {
    fn drop(&mut self) {
        ffi!(LLVMDisposeTargetMachine(self.0));
    }
}

fn initialize() {
    ffi!(LLVMInitializeAMDGPUTargetInfo());
    ffi!(LLVMInitializeAMDGPUTarget());
    ffi!(LLVMInitializeAMDGPUTargetMC());
    ffi!(LLVMInitializeAMDGPUAsmPrinter());
    ffi!(trefoil_shield_structurizer());
    // All local memory is the program's: how much its arguments take is not known here.
    let arguments = [c"trefoil".as_ptr(), c"-disable-promote-alloca-to-lds".as_ptr()];
    ffi!(LLVMParseCommandLineOptions(arguments.len() as i32, arguments.as_ptr(), null()));
}

impl AmdgpuMachine {
    pub fn new(processor: &str) -> Result<Self, String> {
        static INITIALIZED: Once = Once::new();
        INITIALIZED.call_once(initialize);
        let (triple, mut target, mut message) = (c_string(TRIPLE), null_mut(), null_mut());
        if ffi!(LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message)) != 0 {
            return Err(take_message(message));
        }
        Ok(Self(ffi!(LLVMCreateTargetMachine(
            target,
            triple.as_ptr(),
            c_string(processor).as_ptr(),
            c"+wavefrontsize32".as_ptr(),
            LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
            LLVMRelocMode::LLVMRelocPIC,
            LLVMCodeModel::LLVMCodeModelDefault,
        ))))
    }

    /// Gives a module this machine's triple and data layout.
    pub fn adopt(&self, module: Module) {
        let layout = ffi!(LLVMCreateTargetDataLayout(self.0));
        module.set_target(TRIPLE, &take_message(ffi!(LLVMCopyStringRepOfTargetData(layout))));
        ffi!(LLVMDisposeTargetData(layout));
    }

    /// As [`Module::run_passes`], with what LLVM itself knows of the machine.
    pub fn run_passes(&self, module: Module, pipeline: &str) -> Result<(), String> {
        let options = ffi!(LLVMCreatePassBuilderOptions());
        let error = ffi!(LLVMRunPasses(module.0, c_string(pipeline).as_ptr(), self.0, options));
        ffi!(LLVMDisposePassBuilderOptions(options));
        check(error)
    }

    /// A relocatable ELF file. The module is of no further use.
    pub fn object(&self, module: Module) -> Result<Vec<u8>, String> {
        self.emit(module, LLVMCodeGenFileType::LLVMObjectFile)
    }

    /// The same as text.
    pub fn assembly(&self, module: Module) -> Result<String, String> {
        ffi!(LLVMSetTargetMachineAsmVerbosity(self.0, 1));
        Ok(String::from_utf8_lossy(&self.emit(module, LLVMCodeGenFileType::LLVMAssemblyFile)?).into())
    }

    fn emit(&self, module: Module, kind: LLVMCodeGenFileType) -> Result<Vec<u8>, String> {
        let (mut message, mut buffer) = (null_mut(), null_mut());
        if ffi!(LLVMTargetMachineEmitToMemoryBuffer(self.0, module.0, kind, &mut message, &mut buffer)) != 0 {
            return Err(take_message(message));
        }
        let (bytes, errors) = (take_buffer(buffer), module.context().take_errors());
        if errors.is_empty() { Ok(bytes) } else { Err(errors) }
    }
}
