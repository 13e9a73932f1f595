//! The same C, compiled for the host and for each chip, must give the same bits.

use crate::machine::{CHIPS, readable, run_tool, writable};
use std::collections::BTreeMap;
use std::process::Command;
use std::sync::LazyLock;

const SOURCE: &str = include_str!("arithmetic.c");
const OPTIONS: [&str; 4] = ["-O2", "-fwrapv", "-ffp-contract=off", "-w"];
const CASES: usize = 4096;
/// Room for the lines and results of one case.
const STRIDE: usize = 1200;

/// Triples of words, made of edge values of every type and of random bits.
fn operands() -> Vec<u64> {
    const HALVES: [u64; 12] = [0, 1, 3, 0x3ff, 0x400, 0x3800, 0x3c00, 0x4100, 0x7bff, 0x7c00, 0x7e00, 0x7fff];
    const FLOATS: [u64; 9] = [0, 2, 0x7f_ffff, 0x80_0000, 0x3f80_0000, 0x4b00_0001, 0x7f7f_ffff, 0x7f80_0000, !0 >> 33];
    const DOUBLES: [u64; 8] = [0, 3, 1 << 52, 0x3ff << 52, 0x400 << 52, (0x7ff << 52) - 1, 0x7ff << 52, !0 >> 1];
    let mut state = 1u64;
    let mut random = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        state ^ (state >> 29)
    };
    let operand = |_| {
        let (bits, choice) = (random(), (random() >> 32) as usize);
        let pick = |values: &[u64]| values[choice / 8 % values.len()];
        match choice % 8 {
            0 => (bits & !0x7fff) | pick(&HALVES),
            1 => (bits & !0x7fff_ffff) | pick(&FLOATS),
            2 => (bits & (1 << 63)) | pick(&DOUBLES),
            3 => (bits as i64 >> (choice / 8 % 64)) as u64,
            // Close to 1 in each precision.
            4 => (bits & 0x803f_ffff_81ff_ffff) | 0x4000_0000_4000_0000,
            _ => bits,
        }
    };
    (0..3 * CASES).map(operand).collect()
}

static EXPECTED: LazyLock<Vec<u64>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let [source, library] = ["host.c", "host.so"].map(|name| folder.path().join(name));
    std::fs::write(&source, SOURCE).unwrap();
    let mut clang = Command::new("clang-22");
    run_tool(clang.args(OPTIONS).args(["-O0", "-shared", "-fPIC", "-o"]).arg(&library).arg(&source).arg("-lm"));
    let mut results = vec![0; CASES * STRIDE];
    // SAFETY: this is the type that the source gives `run`, which reads three words and writes at most `STRIDE`.
    unsafe {
        let library = libloading::Library::new(library).unwrap();
        let run = library.get::<unsafe extern "C" fn(*const u64, *mut u64)>(b"run").unwrap();
        for (case, results) in operands().chunks(3).zip(results.chunks_mut(STRIDE)) {
            run(case.as_ptr(), results.as_mut_ptr());
        }
    }
    results
});

fn compare(chip: usize, is_uniform: bool) {
    let (chip, operands) = (CHIPS[chip], operands());
    let code = chip.build("c", SOURCE, &[&OPTIONS[..], &[if is_uniform { "-DUNIFORM" } else { "-UUNIFORM" }]].concat());
    let mut results = vec![0u64; CASES * STRIDE];
    let output = writable(&mut results);
    let arguments = [operands.as_ptr() as u64, output.start, STRIDE as u64, 0];
    let mut dispatch = chip.dispatch(&code, arguments.as_ptr() as u64);
    dispatch.group_size[0] = if is_uniform { 1 } else { 64 };
    dispatch.end_group[0] = CASES as u32 / dispatch.group_size[0];
    chip.run(&dispatch, &[output, readable(&code), readable(&operands), readable(&arguments)]).unwrap();

    let mut wrong = BTreeMap::new();
    for (index, (got, expected)) in results.iter().zip(&*EXPECTED).enumerate().filter(|(_, (a, b))| a != b) {
        let (case, line) = (&operands[index / STRIDE * 3..][..3], EXPECTED[index & !1]);
        let first = EXPECTED.iter().step_by(2).position(|&other| other == line).unwrap();
        let place = (line, index % STRIDE / 2 - first);
        wrong.entry(place).or_insert_with(|| format!("{place:?} of {case:x?}: {got:#x}, not {expected:#x}\n"));
    }
    assert_ne!(EXPECTED[0], 0);
    assert!(wrong.is_empty(), "by (line, check):\n{}", wrong.into_values().collect::<String>());
}

#[test]
fn gfx11_vector() {
    compare(0, false);
}

#[test]
fn gfx11_scalar_in_wave64() {
    compare(1, true);
}

#[test]
fn gfx12_scalar() {
    compare(2, true);
}

#[test]
fn gfx12_vector_in_wave64() {
    compare(3, false);
}
