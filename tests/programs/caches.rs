//! The caches are never wrong, and spare the compiler when they can.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};
use std::{env, thread};

use trefoil_tests::*;

use crate::support::*;

fn including() -> String {
    format!("#include \"value.h\"\n{}", storing("VALUE"))
}

/// A change to the files, and the value that a build must then give.
type Step<'a> = (&'a dyn Fn(&Scratch), i32);

/// Takes all steps in one process, and then each in a process of its own.
fn check_steps(source: &str, options: &str, steps: &[Step<'_>]) {
    let scratch = Scratch::new();
    let run = |(change, value): &Step<'_>, place: &str| {
        fs::create_dir_all(scratch.path.join(place)).unwrap();
        env::set_current_dir(scratch.path.join(place)).unwrap();
        change(&Scratch::within(place));
        assert_eq!(result(source, options), *value);
    };
    scratch.child(|| steps.iter().for_each(|step| run(step, "together")));
    for step in steps {
        scratch.child(|| run(step, "apart"));
    }
}

fn define(name: &'static str, value: i32) -> impl Fn(&Scratch) {
    move |scratch| {
        let header = File::options().write(true).open(scratch.write(name, format!("#define VALUE {value}")));
        header.unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
}

#[test]
fn a_hit_starts_no_compiler() {
    let scratch = Scratch::new();
    let run = || scratch.child(|| assert_eq!([result(storing(1), ""), result(storing(1), "")], [1, 1]));
    let reports = [run(), run()];
    let counts = reports.each_ref().map(|it| [it.compilers_started(), it.builds_compiled(), it.variants_compiled()]);
    assert_eq!(counts, [[1, 1, 1], [0, 0, 0]], "{reports:?}");
}

#[test]
fn sources_that_mean_the_same_share_their_device_code() {
    let report = Scratch::new().child_with(&[("TREFOIL_CACHE_SIZE", &"0")], || {
        assert_eq!([result(storing(1), ""), result(storing("ONE /* again */"), "-DONE=1")], [1, 1]);
    });
    assert_eq!([report.builds_compiled(), report.variants_compiled()], [2, 1]);
}

#[test]
fn a_header_that_changed_but_kept_its_size_and_time_misses() {
    check_steps(&including(), "-I inc", &[(&define("inc/value.h", 1), 1), (&define("inc/value.h", 2), 2)]);
}

#[test]
fn a_new_header_that_shadows_an_old_one_misses() {
    let remove = |_: &Scratch| fs::remove_dir_all("first").unwrap();
    let steps: [Step<'_>; 3] = [(&define("second/value.h", 1), 1), (&define("first/value.h", 2), 2), (&remove, 1)];
    check_steps(&including(), "-I first -I second", &steps);
}

#[test]
fn a_header_that_was_only_asked_about_counts() {
    let source = format!("#if __has_include(\"value.h\")\n{}\n#else\n{}\n#endif", storing(1), storing(0));
    check_steps(&source, "", &[(&|_| (), 0), (&define("value.h", 9), 1)]);
}

#[test]
fn another_working_directory_misses() {
    let enter = |folder, header, value| {
        move |scratch: &Scratch| {
            define(header, value)(scratch);
            env::set_current_dir(folder).unwrap();
        }
    };
    check_steps(&including(), "", &[(&enter("a", "a/value.h", 1), 1), (&enter("b", "b/value.h", 2), 2)]);
}

#[test]
fn a_build_that_reads_the_clock_is_never_kept() {
    let scratch = Scratch::new();
    let build_each_twice = || {
        for name in ["__DATE__", "__TIME__", "__DATE__", "__TIME__"] {
            Cl::new().build(storing(format!("sizeof({name})")), "");
        }
    };
    let reports = [scratch.child(build_each_twice), scratch.child(build_each_twice)];
    assert_eq!(reports.map(|report| report.builds_compiled()), [4, 4]);
}

#[test]
fn other_options_miss() {
    let source = format!("#ifndef __FAST_RELAXED_MATH__\n#define __FAST_RELAXED_MATH__ 0\n#endif\n{}", {
        storing("__OPENCL_C_VERSION__ + A + __FAST_RELAXED_MATH__")
    });
    let options = ["-DA=0", "-DA=4", "-DA=0 -cl-std=CL3.0", "-DA=0 -cl-fast-relaxed-math"];
    assert_eq!(options.map(|options| result(&source, options)), [120, 124, 300, 121]);
}

#[test]
fn another_build_of_the_compiler_misses() {
    let scratch = Scratch::new();
    let vendors = scratch.path.join("vendors/");
    let run = |release: u32| {
        if scratch.is_parent() {
            let library = scratch.path.join("libtrefoil.so");
            fs::copy(driver_folder().join("libtrefoil.so"), &library).unwrap();
            scratch.write("vendors/trefoil.icd", library.as_os_str().as_encoded_bytes());
            let script = format!("#!/bin/sh\n# {release}\nexec \"$REAL_COMPILER\"\n");
            let compiler = File::open(scratch.write("trefoil-compile", script)).unwrap();
            compiler.set_permissions(fs::Permissions::from_mode(0o700)).unwrap();
            compiler.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        let real = driver_folder().join("trefoil-compile");
        let variables: [(_, &dyn AsRef<_>); 2] = [("OCL_ICD_VENDORS", &vendors), ("REAL_COMPILER", &real)];
        let report = scratch.child_with(&variables, || assert_eq!(result(storing(1), ""), 1));
        [report.builds_compiled(), report.variants_compiled()]
    };
    assert_eq!([run(1), run(1), run(2)], [[1, 1], [0, 0], [1, 1]]);
}

#[test]
fn damaged_entries_are_made_again() {
    let scratch = Scratch::new();
    let run = || scratch.child(|| assert_eq!(result(storing(7), ""), 7));
    run();
    for entry in fs::read_dir(scratch.cache()).into_iter().flatten().flatten().filter(|_| scratch.is_parent()) {
        let mut bytes = fs::read(entry.path()).unwrap();
        bytes.iter_mut().rev().take(9).for_each(|byte| *byte ^= 0x10);
        fs::write(entry.path(), bytes).unwrap();
    }
    let reports = [run(), run()];
    assert_eq!(reports.map(|report| [report.builds_compiled(), report.variants_compiled()]), [[1, 1], [0, 0]]);
}

#[test]
fn a_folder_that_cannot_be_used_does_no_harm() {
    let scratch = Scratch::new();
    let under_a_file = scratch.write("file", "").join("cache");
    scratch.child_with(&[("TREFOIL_CACHE_DIR", &under_a_file)], || assert_eq!(result(storing(1), ""), 1));
    scratch.child(|| {
        assert_eq!(result(storing(1), ""), 1);
        while fs::rename(scratch.cache(), "taken away").is_err() {
            thread::yield_now();
        }
        assert_eq!(result(storing(2), ""), 2);
    });
}

#[test]
fn sixteen_processes_share_a_cold_cache_and_some_are_killed() {
    const RANK: &str = "TREFOIL_TESTS_RANK";
    let work = |first: i32| {
        for value in (first..first + 3).map(|value| value % 3) {
            assert_eq!(result(storing(value), ""), value);
        }
    };
    if let Ok(rank) = env::var(RANK) {
        return work(rank.parse().unwrap());
    }
    let scratch = Scratch::new();
    let start = |rank: i32| {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args([thread::current().name().unwrap(), "--exact"]).stdout(Stdio::null());
        command.env(RANK, rank.to_string()).env("TREFOIL_CACHE_DIR", scratch.cache()).spawn().unwrap()
    };
    let mut ranks: Vec<_> = (0..16).map(start).collect();
    // Each victim dies as the next file appears, while others are being written.
    for (files, mut victim) in (1..).zip(ranks.split_off(12)) {
        while fs::read_dir(scratch.cache()).map_or(0, Iterator::count) < files && victim.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_millis(1));
        }
        victim.kill().unwrap();
        victim.wait().unwrap();
    }
    assert!(ranks.iter_mut().all(|rank| rank.wait().unwrap().success()));
    assert!(start(0).wait().unwrap().success());
}
