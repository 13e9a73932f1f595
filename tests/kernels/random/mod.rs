//! Seeded random programs, compared with the same source compiled for the host without optimisation.
//!
//! `SEEDS=1000..2000` picks other programs than the default ones.

mod expression;
mod program;
mod statement;

use std::fs;
use std::process::Command;

use trefoil_tests::*;

use program::{BYTES, GROUPS, ITEMS};

const PRELUDE: &str = include_str!("prelude.cl");
/// The last has a loop that LLVM 22's structurizer makes endless on AMDGPU, unless it is shielded.
const DEFAULT_SEEDS: [u64; 5] = [8, 9, 10, 11, 127];
/// Programs for each run of the compilers.
const BATCH: usize = 12;
/// Work-items enough for the driver to coarsen and unroll a kernel.
const LONG_LAUNCH: usize = 1 << 17;

#[test]
fn random_programs_agree_with_the_host() {
    let seeds = std::env::var("SEEDS").map_or(DEFAULT_SEEDS.to_vec(), |seeds| {
        let (first, end) = seeds.split_once("..").expect("SEEDS is a range");
        (first.parse().unwrap()..end.parse().unwrap()).collect()
    });
    let cl = Cl::new();
    let failed: Vec<_> = seeds.chunks(BATCH).flat_map(|batch| disagreements(&cl, batch)).collect();
    assert_eq!(failed, [0; 0], "these seeds' results differ from the host's");
}

fn disagreements(cl: &Cl, seeds: &[u64]) -> Vec<u64> {
    let kernels: Vec<_> = seeds.iter().map(|&seed| program::generate(seed)).collect();
    let source = format!("{PRELUDE}{}", kernels.concat());
    let expected = run_on_host(&source, seeds);
    let program = cl.build(&source, "-w -cl-std=CL3.0");
    let mut failed = Vec::new();
    for ((&seed, text), expected) in seeds.iter().zip(&kernels).zip(expected.chunks(BYTES)) {
        // Few launches are long, since lavapipe 25 may take minutes to compile their larger code.
        let copies = if seed % 12 == 9 { LONG_LAUNCH / (GROUPS * ITEMS) } else { 1 };
        let (kernel, buffer) = (program.kernel(&format!("k{seed}")), cl.zeros::<u8>(copies * BYTES));
        let launch = kernel.args(&[&buffer]).try_launch(Range {
            global: &[copies * GROUPS * ITEMS],
            local: &[ITEMS],
            ..Range::NONE
        });
        if launch.is_err() || buffer.read().chunks(BYTES).any(|copy| copy != expected) {
            let path = format!("{}/random-{seed}.cl", env!("CARGO_TARGET_TMPDIR"));
            fs::write(&path, format!("{PRELUDE}{text}")).unwrap();
            println!("{path} is wrong");
            failed.push(seed);
        }
    }
    failed
}

/// The buffer of each kernel, one after the other.
fn run_on_host(source: &str, seeds: &[u64]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("kernels.cl"), source).unwrap();
    fs::write(folder.path().join("host.c"), include_str!("host.c")).unwrap();
    let run = |command: &mut Command| {
        let output = command.current_dir(folder.path()).output().expect("the program starts");
        assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    };
    let flags = ["-w", "-O0", "-fsigned-char", "-DHOST", "-cl-std=CL2.0", "-cl-no-stdinc", "-c", "kernels.cl"];
    run(Command::new("clang-22").args(flags));
    let names: Vec<_> = seeds.iter().map(|seed| format!("KERNEL(k{seed})")).collect();
    let sizes = [("BYTES", BYTES), ("GROUPS", GROUPS), ("ITEMS", ITEMS)].map(|(name, size)| format!("-D{name}={size}"));
    let kernels = format!("-DKERNELS={}", names.join(" "));
    run(Command::new("clang-22").args(sizes).args([&kernels, "host.c", "kernels.o", "-pthread", "-o", "host"]));
    let buffers = run(&mut Command::new(folder.path().join("host")));
    assert_eq!(buffers.len(), seeds.len() * BYTES);
    buffers
}
