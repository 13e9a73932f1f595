//! Programs and their builds.

use std::ffi::CString;
use std::fmt;

use crate::*;

#[derive(Debug)]
pub struct Program {
    handle: Owned,
    cl: Cl,
}

pub struct BuildFailure {
    pub code: cl_int,
    pub log: String,
}

impl fmt::Debug for BuildFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "code {}, with this log:\n{}", self.code, self.log)
    }
}

impl<T> Status for Result<T, BuildFailure> {
    fn code(&self) -> cl_int {
        self.as_ref().map_or_else(|failure| failure.code, |_| CL_SUCCESS)
    }
}

impl Cl {
    /// Builds a source that has one kernel, and gives that kernel.
    #[track_caller]
    pub fn kernel(&self, source: impl AsRef<[u8]>) -> Kernel {
        self.kernel_with(source, "")
    }

    #[track_caller]
    pub fn kernel_with(&self, source: impl AsRef<[u8]>, options: &str) -> Kernel {
        let program = self.build(source, options);
        let names = program.info(CL_PROGRAM_KERNEL_NAMES).text();
        assert!(!names.contains(';'), "the source has several kernels ({names}): use Cl::build");
        program.kernel(&names)
    }

    #[track_caller]
    pub fn build(&self, source: impl AsRef<[u8]>, options: &str) -> Program {
        self.try_build(source, options).expect("clBuildProgram")
    }

    pub fn try_build(&self, source: impl AsRef<[u8]>, options: &str) -> Result<Program, BuildFailure> {
        let program = self.program(source);
        program.try_build(options).map(|()| program)
    }

    /// A program that is not built yet.
    #[track_caller]
    pub fn program(&self, source: impl AsRef<[u8]>) -> Program {
        let source = [source.as_ref(), b"\0"].concat();
        let (mut pointer, length) = (source.as_ptr().cast(), source.len() - 1);
        let handle = create!(clCreateProgramWithSource(self.context(), 1, &mut pointer, &length));
        self.adopt_program(handle.expect("clCreateProgramWithSource"))
    }

    pub fn program_from_binary(&self, binary: &[u8]) -> ClResult<Program> {
        let (device, length, mut pointer) = (self.device(), binary.len(), binary.as_ptr());
        create!(clCreateProgramWithBinary(self.context(), 1, &device, &length, &mut pointer, null_mut()))
            .map(|handle| self.adopt_program(handle))
    }

    pub fn program_from_il(&self, il: &[u8]) -> ClResult<Program> {
        create!(clCreateProgramWithIL(self.context(), il.as_ptr().cast(), il.len())).map(|it| self.adopt_program(it))
    }

    /// Takes over the reference to a program that the test made itself.
    pub fn adopt_program(&self, handle: cl_program) -> Program {
        Program { handle: Owned::new(handle, function!(clReleaseProgram)), cl: self.clone() }
    }

    pub fn try_link(&self, inputs: &[&Program], options: &str) -> Result<Program, BuildFailure> {
        let inputs: Vec<_> = inputs.iter().map(|input| input.raw()).collect();
        let (options, count, mut code) = (c_string(options), inputs.len() as u32, 1);
        let (context, options, inputs) = (self.context(), options.as_ptr(), inputs.as_ptr());
        let handle = call!(clLinkProgram(context, 0, null(), options, count, inputs, None, null_mut(), &mut code));
        if handle.is_null() {
            return Err(BuildFailure { code, log: String::new() });
        }
        let program = self.adopt_program(handle);
        program.outcome(code).map(|()| program)
    }
}

impl Program {
    pub fn raw(&self) -> cl_program {
        self.handle.raw()
    }

    pub fn try_build(&self, options: &str) -> Result<(), BuildFailure> {
        let options = c_string(options);
        self.outcome(call!(clBuildProgram(self.raw(), 0, null(), options.as_ptr(), None, null_mut())))
    }

    /// Compiles without linking. `headers` are embedded headers, each under its include name.
    pub fn try_compile(&self, options: &str, headers: &[(&str, &Program)]) -> Result<(), BuildFailure> {
        let names: Vec<_> = headers.iter().map(|(name, _)| c_string(name)).collect();
        let mut names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let programs: Vec<_> = headers.iter().map(|(_, program)| program.raw()).collect();
        let (programs, names) =
            if headers.is_empty() { (null(), null_mut()) } else { (programs.as_ptr(), names.as_mut_ptr()) };
        let (options, count) = (c_string(options), headers.len() as u32);
        let options = options.as_ptr();
        self.outcome(call!(clCompileProgram(self.raw(), 0, null(), options, count, programs, names, None, null_mut())))
    }

    fn outcome(&self, code: cl_int) -> Result<(), BuildFailure> {
        check(code).map_err(|code| BuildFailure { code, log: self.log() })
    }

    pub fn info(&self, name: cl_program_info) -> Info {
        info!(clGetProgramInfo(self.raw(), name))
    }

    pub fn build_info(&self, name: cl_program_build_info) -> Info {
        info!(clGetProgramBuildInfo(self.raw(), self.cl.device(), name))
    }

    pub fn log(&self) -> String {
        self.build_info(CL_PROGRAM_BUILD_LOG).text()
    }

    /// The binary of a program that has one device.
    #[track_caller]
    pub fn binary(&self) -> Vec<u8> {
        let mut binary = vec![0u8; self.info(CL_PROGRAM_BINARY_SIZES).value()];
        let mut pointers = [binary.as_mut_ptr()];
        let (size, value) = (size_of_val(&pointers), pointers.as_mut_ptr().cast());
        check(call!(clGetProgramInfo(self.raw(), CL_PROGRAM_BINARIES, size, value, null_mut()))).expect("the binary");
        binary
    }

    pub fn try_kernel(&self, name: &str) -> ClResult<Kernel> {
        let name = c_string(name);
        create!(clCreateKernel(self.raw(), name.as_ptr())).map(|handle| self.cl.adopt_kernel(handle))
    }

    #[track_caller]
    pub fn kernel(&self, name: &str) -> Kernel {
        self.try_kernel(name).expect("clCreateKernel")
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text).expect("a text without NUL")
}
