//! Several devices on any machine: a second copy of lavapipe stands in for a second device.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::*;

/// The library of the Vulkan driver behind the first device, if that is lavapipe.
fn lavapipe() -> Option<PathBuf> {
    let is_lavapipe = Cl::new().device_info(CL_DEVICE_NAME).text().contains("llvmpipe");
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let line = maps.lines().find(|line| is_lavapipe && line.ends_with("libvulkan_lvp.so"))?;
    Some(line[line.find('/')?..].into())
}

/// Runs a test on all devices, of which there are two where the first is lavapipe.
pub fn with_all_devices(test: impl Fn(&Cl, &[cl_device_id])) {
    with_all_devices_under(&[], test);
}

/// As [`with_all_devices`], with these variables set for the two lavapipes.
pub fn with_all_devices_under(variables: &[(&str, &dyn AsRef<OsStr>)], test: impl Fn(&Cl, &[cl_device_id])) {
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
        let own: [(_, &dyn AsRef<OsStr>); 2] = [("VK_DRIVER_FILES", &manifests), ("TREFOIL_AS_DISCRETE", &discrete)];
        in_child(&[&own, variables].concat(), || run(2));
    }
}
