//! Waits and cache flushes.

use crate::driver::*;
use crate::packets::scratch;
use crate::{faults, passes, run_on, simulate};

const NO_WAIT: &str = "with no wait between them";

#[test]
fn only_dependent_dispatches_need_a_wait() {
    passes(|gpu| vec![gpu.launch(0, 1), gpu.launch(0, 2)]);
    faults(NO_WAIT, |gpu| vec![gpu.launch(0, 1), flush(ALL_CACHES), gpu.launch(1, 2)]);
    faults(NO_WAIT, |gpu| vec![gpu.launch(0, 1), gpu.launch(2, 1)]);
    faults(NO_WAIT, |gpu| vec![gpu.launch(0, 1), gpu.launch(2, 0)]);
    passes(|gpu| vec![gpu.launch(0, 1), wait(), gpu.launch(2, 0)]);
    faults(NO_WAIT, |gpu| vec![gpu.launch(0, 1), copy(gpu.at(1), gpu.at(2), 4)]);
    faults(NO_WAIT, |gpu| vec![gpu.launch(0, 1), copy(gpu.at(2), gpu.at(0), 4)]);
    faults(NO_WAIT, |gpu| vec![scratch(gpu, 1, 1), gpu.launch(0, 1), scratch(gpu, 1, 2), gpu.launch(0, 2)]);
}

#[test]
fn a_release_is_no_wait_until_it_is_polled() {
    faults(NO_WAIT, |gpu| vec![gpu.launch(0, 1), release(1, gpu.at(8), 1), flush(ALL_CACHES), gpu.launch(1, 2)]);
    passes(|gpu| {
        vec![gpu.launch(0, 1), release(1, gpu.at(8), 1), poll(gpu.at(8)), flush(ALL_CACHES), gpu.launch(1, 2)]
    });
    faults(NO_WAIT, |gpu| {
        vec![release(1, gpu.at(8), 1), gpu.launch(0, 1), poll(gpu.at(8)), flush(ALL_CACHES), gpu.launch(1, 2)]
    });
}

#[test]
fn a_reader_invalidates_each_cache_on_its_way() {
    let chain = |kernel, caches| {
        move |gpu: &mut Gpu| vec![gpu.launch(0, 1), wait(), flush(caches), gpu.launch_at(kernel, gpu.at(1), gpu.at(2))]
    };
    passes(chain(Kernel::Vector, GLV_INV | GL1_INV));
    passes(chain(Kernel::Scalar, GLK_INV | GL1_INV));
    faults("no GLV_INV since that was written", chain(Kernel::Vector, ALL_CACHES & !GLV_INV));
    faults("no GLK_INV since that was written", chain(Kernel::Scalar, ALL_CACHES & !GLK_INV));
    run_on("gfx11", Some("no GL1_INV"), chain(Kernel::Vector, GLV_INV));
    run_on("gfx12", None, chain(Kernel::Vector, GLV_INV));
    // The flush comes too early.
    faults("no GLV_INV", |gpu| vec![gpu.launch(0, 1), flush(ALL_CACHES), wait(), gpu.launch(1, 2)]);
}

#[test]
fn each_submission_invalidates_the_caches_again() {
    for (cache, name) in [(GLI_INV, "GLI_INV"), (GLV_INV, "GLV_INV"), (GL1_INV, "GL1_INV"), (GL2_INV, "GL2_INV")] {
        simulate(&[], Some(&format!("no {name} since the submission began")), |gpu| {
            gpu.run(&gpu.set_up());
            gpu.run(&[flush(ALL_CACHES & !cache), gpu.registers().concat(), gpu.launch(0, 1)].concat());
        });
    }
}

#[test]
fn the_processor_of_gfx12_goes_around_the_l2() {
    let to_dma =
        |caches| move |gpu: &mut Gpu| vec![gpu.launch(0, 1), wait(), flush(caches), copy(gpu.at(1), gpu.at(2), 4)];
    run_on("gfx11", None, to_dma(0));
    run_on("gfx12", Some("no GL2_WB"), to_dma(ALL_CACHES & !GL2_WB));
    run_on("gfx12", None, to_dma(GL2_WB));
    let from_dma = |caches| move |gpu: &mut Gpu| vec![copy(gpu.at(0), gpu.at(1), 4), flush(caches), gpu.launch(1, 2)];
    run_on("gfx11", None, from_dma(GLV_INV | GL1_INV));
    run_on("gfx12", Some("no GL2_INV"), from_dma(ALL_CACHES & !GL2_INV));
    run_on("gfx12", None, from_dma(GLV_INV | GL2_INV));
    faults("confirmation", |gpu| vec![copy(gpu.at(0), gpu.at(1), 1 << 31 | 4), flush(ALL_CACHES), gpu.launch(1, 2)]);
}

#[test]
fn a_job_overlaps_the_one_before_it_unless_it_depends_on_it() {
    for depends in [false, true] {
        simulate(&[], (!depends).then_some(NO_WAIT), |gpu| {
            let gate = poll(gpu.at(9));
            gpu.submit(&[gate, gpu.set_up(), gpu.launch(0, 1)].concat(), &[]).unwrap();
            let dependency = [(3, vec![1, 0, 0, gpu.context, 1, 0])];
            let job = gpu.submit(&[gpu.set_up(), gpu.launch(1, 2)].concat(), &dependency[..depends.into()]).unwrap();
            gpu.data.put(9, &[1]);
            gpu.finish(job).unwrap();
        });
    }
}

#[test]
fn hazards_can_be_warnings() {
    let race = |gpu: &mut Gpu| gpu.run(&[gpu.set_up(), gpu.launch(0, 1), gpu.launch(1, 2)].concat());
    assert!(simulate(&[("HAZARDS", "warn")], None, race).is_none_or(|printed| printed.contains(NO_WAIT)));
}
