//! Clang's command line for a build.

use std::ffi::{OsStr, OsString};

use trefoil_protocol::{BuildRequest, CompileError, Language, OptionFlags};

use super::files;
use crate::Result;

const ALWAYS: &[&str] = &[
    "-triple",
    trefoil_llvm::SPIR_TRIPLE,
    "-xcl",
    "-fdeclare-opencl-builtins",
    "-nostdsysteminc",
    "-nobuiltininc",
    "-fno-builtin",
    "-ferror-limit",
    "50",
    "-fbracket-depth",
    "2048",
    // Below this level clang leaves out the bodies of `inline` functions. It runs no passes either way.
    "-O1",
    // Without it clang marks every loop as not to be unrolled.
    "-funroll-loops",
    "-disable-lifetime-markers",
    // Programs pun types and pass uninitialised values, and work on the drivers that they were written for.
    "-relaxed-aliasing",
    "-no-enable-noundef-analysis",
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
    "-Wno-error=implicit-int",
    "-Wno-error=return-mismatch",
    "-ffp-contract=on",
    // The device may flush denormals, so a test of a float's bits must not become a comparison of floats.
    "-fdenormal-fp-math=dynamic",
];

const FLAGS: [(OptionFlags, &str); 11] = [
    (OptionFlags::SINGLE_PRECISION_CONSTANT, "-cl-single-precision-constant"),
    (OptionFlags::CORRECTLY_ROUNDED_DIVIDE_SQRT, "-cl-fp32-correctly-rounded-divide-sqrt"),
    (OptionFlags::MAD_ENABLE, "-cl-mad-enable"),
    (OptionFlags::NO_SIGNED_ZEROS, "-cl-no-signed-zeros"),
    (OptionFlags::UNSAFE_MATH, "-cl-unsafe-math-optimizations"),
    (OptionFlags::FINITE_MATH_ONLY, "-cl-finite-math-only"),
    (OptionFlags::FAST_RELAXED_MATH, "-cl-fast-relaxed-math"),
    (OptionFlags::UNIFORM_WORK_GROUP_SIZE, "-cl-uniform-work-group-size"),
    (OptionFlags::KERNEL_ARG_INFO, "-cl-kernel-arg-info"),
    (OptionFlags::NO_WARNINGS, "-w"),
    (OptionFlags::WARNINGS_ARE_ERRORS, "-Werror"),
];

/// What OpenCL C 2.0 requires, and 3.0 made optional.
const REQUIRED_BY_2_0: [&str; 2] = ["__opencl_c_generic_address_space", "__opencl_c_program_scope_global_variables"];

/// The feature macros that extensions define in every version of the language.
const EXTENSION_PARTS: [&str; 2] = ["__opencl_c_integer_dot_product_", "__opencl_c_kernel_clock_"];

pub fn of(request: &BuildRequest) -> Result<Vec<OsString>> {
    let options = &request.options;
    let flags = FLAGS.iter().filter(|(flag, _)| options.flags.contains(*flag)).map(|(_, argument)| argument);
    let mut arguments: Vec<OsString> = ALWAYS.iter().chain(flags).map(Into::into).collect();
    arguments.extend(language(&request.language, options.standard.unwrap_or((1, 2)))?.into_iter().map(Into::into));
    let mut add = |option: &str, value: &OsStr| arguments.extend([option.into(), value.into()]);
    add("-include", files::PRELUDE.as_ref());
    options.defines.iter().for_each(|define| add("-D", define));
    add("-I", files::EMBEDDED.as_ref());
    options.include_directories.iter().for_each(|directory| add("-I", directory));
    add("-I", ".".as_ref());
    arguments.push(files::source_path().into());
    Ok(arguments)
}

fn language(language: &Language, standard: (u8, u8)) -> Result<Vec<String>> {
    let has = |feature: &str| language.features.iter().any(|offered| offered == feature);
    let (major, minor) = standard;
    let offered = match standard {
        (2, 0) => REQUIRED_BY_2_0.into_iter().all(has),
        _ => standard <= language.opencl_version,
    };
    if !offered {
        return Err(CompileError::Invalid(format!("this device does not offer OpenCL C {major}.{minor}")));
    }
    let number = |(major, minor): (u8, u8)| u32::from(major) * 100 + u32::from(minor) * 10;
    let (clang_major, clang_minor) = standard.min((3, 0));
    let mut arguments = vec![
        format!("-cl-std=CL{clang_major}.{clang_minor}"),
        format!("-cl-ext=-all{}", language.features.iter().map(|name| [",+", name].concat()).collect::<String>()),
        format!("-D__OPENCL_VERSION__={}", number(language.opencl_version)),
    ];
    if language.opencl_version >= (3, 1) {
        arguments.push("-DCL_VERSION_3_1=310".into());
    }
    if standard > (3, 0) {
        arguments.extend(["-U__OPENCL_C_VERSION__".into(), format!("-D__OPENCL_C_VERSION__={}", number(standard))]);
    }
    // Clang defines this one for every SPIR target.
    if !has("__opencl_c_images") {
        arguments.push("-U__IMAGE_SUPPORT__".into());
    }
    // Clang does not know every extension, and holds some back from older versions of the language.
    let is_part_of_extension = |name: &str| EXTENSION_PARTS.iter().any(|start| name.starts_with(start));
    let is_visible = |name: &&String| major >= 2 || !name.starts_with("__opencl_c_") || is_part_of_extension(name);
    arguments.extend(language.features.iter().filter(is_visible).map(|name| format!("-D{name}=1")));
    Ok(arguments)
}
