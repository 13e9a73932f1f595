//! Contexts with several devices. A second copy of the Vulkan driver stands in for a second device.

use std::path::{Path, PathBuf};

use trefoil_tests::*;

use crate::graphs::Graph;
use crate::svm;

/// The library of the Vulkan driver behind the first device, if that is lavapipe.
fn lavapipe() -> Option<PathBuf> {
    let is_lavapipe = Cl::new().device_info(CL_DEVICE_NAME).text().contains("llvmpipe");
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let line = maps.lines().find(|line| is_lavapipe && line.ends_with("libvulkan_lvp.so"))?;
    Some(line[line.find('/')?..].into())
}

/// Runs a test on all devices, of which there are two where the first is lavapipe.
fn with_all_devices(test: impl Fn(&Cl, &[cl_device_id])) {
    let run = |at_least| {
        let devices = devices();
        assert!(devices.len() >= at_least, "there are {} devices", devices.len());
        test(&Cl::on(&devices), &devices);
    };
    let Some(library) = lavapipe() else { return run(1) };
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("second.so");
    std::fs::copy(&library, &copy).unwrap();
    let manifest = |name: &str, library: &Path| {
        let path = folder.path().join(name);
        let driver = format!(r#"{{"library_path": {library:?}, "api_version": "1.3.0"}}"#);
        std::fs::write(&path, format!(r#"{{"file_format_version": "1.0.1", "ICD": {driver}}}"#)).unwrap();
        path
    };
    let manifests = std::env::join_paths([manifest("first.json", &library), manifest("second.json", &copy)]).unwrap();
    for discrete in ["0", "1"] {
        in_child(&[("VK_DRIVER_FILES", &manifests), ("TREFOIL_AS_DISCRETE", &discrete)], || run(2));
    }
}

#[test]
fn graphs_over_several_devices_match_the_model() {
    with_all_devices(|cl, devices| Graph::new(cl, devices, 4).check(2, 100));
}

#[test]
fn several_devices_follow_the_same_pointers() {
    with_all_devices(|cl, devices| {
        let queues: Vec<_> = devices.iter().map(|device| cl.with_queue_on(*device, 0)).collect();
        if queues.iter().all(|queue| svm::grains(queue).len() > 1) {
            svm::check_linked_list(&queues, 0);
        }
    });
}
