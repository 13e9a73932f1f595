//! The suites of the Khronos CTS that Trefoil is held to, and the reduced mode that each runs in.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{self, Path};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::process::{Finished, Outcome, Test};

/// Name, program under `test_conformance`, and arguments beside `--wimpy`. In these, `@` is the program's folder.
/// A name that stands twice is one suite with several programs or modes, told apart by what follows the slash.
const SUITES: &[(&str, &str, &[&str])] = &[
    ("api", "api/test_api", &[]),
    ("basic", "basic/test_basic", &[]),
    (
        "compiler",
        "compiler/test_compiler",
        &[
            "--spirv-binaries-path",
            "@/spirv_bin",
            "--include-test-directory",
            "@/includeTestDirectory",
            "--second-include-test-directory",
            "@/secondIncludeTestDirectory",
        ],
    ),
    ("events", "events/test_events", &[]),
    ("buffers", "buffers/test_buffers", &[]),
    ("computeinfo", "computeinfo/test_computeinfo", &[]),
    ("atomics", "atomics/test_atomics", &[]),
    ("printf", "printf/test_printf", &[]),
    ("profiling", "profiling/test_profiling", &[]),
    ("commonfns", "commonfns/test_commonfns", &[]),
    ("multiple_device_context", "multiple_device_context/test_multiples", &[]),
    ("mem_host_flags", "mem_host_flags/test_mem_host_flags", &[]),
    ("allocations/single", "allocations/test_allocations", &["single"]),
    ("allocations/multiple", "allocations/test_allocations", &["multiple", "10%"]),
    ("thread_dimensions", "thread_dimensions/test_thread_dimensions", &[]),
    ("device_timer", "device_timer/test_device_timer", &[]),
    ("vectors", "vectors/test_vectors", &[]),
    ("geometrics", "geometrics/test_geometrics", &[]),
    ("relationals", "relationals/test_relationals", &[]),
    ("select", "select/test_select", &[]),
    ("integer_ops", "integer_ops/test_integer_ops", &[]),
    ("conversions", "conversions/test_conversions", &["-[4096]"]),
    ("half", "half/test_half", &["-[4096]"]),
    ("contractions", "contractions/test_contractions", &[]),
    ("math_brute_force", "math_brute_force/test_bruteforce", &["-[1024]"]),
    ("images/info", "images/clGetInfo/test_cl_get_info", &["small_images"]),
    ("images/methods", "images/kernel_image_methods/test_kernel_image_methods", &["small_images"]),
    ("images/copy", "images/clCopyImage/test_cl_copy_images", &["small_images"]),
    ("images/fill", "images/clFillImage/test_cl_fill_images", &["small_images"]),
    ("images/transfer", "images/clReadWriteImage/test_cl_read_write_images", &["small_images"]),
    ("images/samplerless", "images/samplerlessReads/test_samplerless_reads", &["small_images"]),
    ("images/kernels", "images/kernel_read_write/test_image_streams", &["small_images"]),
    ("non_uniform_work_group", "non_uniform_work_group/test_non_uniform_work_group", &[]),
    ("spirv_new", "spirv_new/test_spirv_new", &["--spirv-binaries-path", "@/spirv_bin"]),
    ("c11_atomics", "c11_atomics/test_c11_atomics", &[]),
    ("generic_address_space", "generic_address_space/test_generic_address_space", &[]),
    ("subgroups", "subgroups/test_subgroups", &[]),
    ("workgroups", "workgroups/test_workgroups", &[]),
    ("SVM", "SVM/test_svm", &[]),
    ("buffer_device_address", "extensions/cl_ext_buffer_device_address/test_cl_ext_buffer_device_address", &[]),
    ("pipes", "pipes/test_pipes", &[]),
    ("device_execution", "device_execution/test_device_execution", &[]),
    ("command_buffer", "extensions/cl_khr_command_buffer/test_cl_khr_command_buffer", &[]),
    (
        "mutable_dispatch",
        "extensions/cl_khr_command_buffer/cl_khr_command_buffer_mutable_dispatch/test_cl_khr_mutable_dispatch",
        &[],
    ),
];

pub fn tests(folder: &Path, wanted: &[String]) -> Result<Vec<Test>> {
    let is_part = |name: &str, suite: &String| Path::new(name).starts_with(suite);
    for suite in wanted {
        let names: Vec<&str> = SUITES.iter().map(|&(name, ..)| name).collect();
        ensure!(names.iter().any(|name| is_part(name, suite)), "no suite '{suite}' among {}", names.join(", "));
    }
    let mut tests = Vec::new();
    for &(name, program, arguments) in SUITES {
        if !wanted.is_empty() && !wanted.iter().any(|suite| is_part(name, suite)) {
            continue;
        }
        let program = path::absolute(folder.join("test_conformance").join(program))?;
        let expand = |argument: &&str| match argument.strip_prefix("@/") {
            Some(file) => program.with_file_name(file).into_os_string(),
            None => argument.into(),
        };
        let common: Vec<OsString> = ["--wimpy"].iter().chain(arguments).map(expand).collect();
        for (test, selection) in if name == "conversions" { conversions() } else { listed(&program)? } {
            let mut arguments: Vec<_> = common.iter().cloned().chain(selection.into_iter().map(Into::into)).collect();
            // This suite has no wimpy mode, and reads its own options only from the end.
            if name == "c11_atomics" {
                arguments.extend(["-internalIterations", "20"].map(Into::into));
            }
            tests.push(Test { name: format!("{name}/{test}"), program: program.clone(), arguments, judge });
        }
    }
    Ok(tests)
}

/// A test's name, and the arguments that select it.
type Selection = (String, Vec<String>);

fn listed(program: &Path) -> Result<Vec<Selection>> {
    let list =
        Command::new(program).arg("--list").output().with_context(|| format!("cannot run {}", program.display()))?;
    let text = String::from_utf8(list.stdout)?;
    let names = text.lines().filter_map(|line| line.strip_prefix('\t'));
    let tests: Vec<Selection> = names.map(|name| (name.to_owned(), vec![name.to_owned()])).collect();
    ensure!(!tests.is_empty(), "{} lists no test", program.display());
    Ok(tests)
}

/// The suite lists one test, which takes hours; here each pair of types is a test of its own.
fn conversions() -> Vec<Selection> {
    const INTEGERS: [&str; 8] = ["uchar", "char", "ushort", "short", "uint", "int", "ulong", "long"];
    let types = || INTEGERS.into_iter().chain(["half", "float", "double"]);
    let pair = |to: &str, from: &str| {
        let saturations: &[&str] = if INTEGERS.contains(&to) { &["", "_sat"] } else { &[""] };
        let roundings =
            |saturation| ["", "_rte", "_rtp", "_rtn", "_rtz"].map(|mode| format!("{to}{saturation}{mode}_{from}"));
        (format!("{to}_{from}"), saturations.iter().flat_map(roundings).collect())
    };
    types().flat_map(|to| types().map(move |from| pair(to, from))).collect()
}

fn judge(test: &Finished) -> Outcome {
    #[derive(Deserialize)]
    struct Report {
        results: HashMap<String, String>,
    }
    let results = serde_json::from_str::<Report>(test.report).map(|report| report.results).unwrap_or_default();
    let any = |verdict: &str| results.values().any(|result| result == verdict);
    if !test.succeeded || results.is_empty() || any("fail") {
        Outcome::Fail
    } else if any("pass") {
        Outcome::Pass
    } else {
        Outcome::Skip
    }
}
