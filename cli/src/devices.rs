//! `trefoil devices`.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use trefoil_core::{Backend, Device, Platform, settings};
use trefoil_pipe::{Caps, DeviceKind, Enumeration, PciAddress};

use crate::{Result, mebibytes};

/// Kernel drivers, and the Debian package with the Vulkan driver for their GPUs.
const VULKAN_PACKAGES: &[(&[&str], &str)] = &[
    (&["nvidia"], "nvidia-vulkan-icd"),
    (&["amdgpu", "i915", "xe", "nouveau", "asahi", "msm", "panthor", "v3d", "virtio-pci"], "mesa-vulkan-drivers"),
];

pub fn enumerate() -> Enumeration {
    settings().backend.enumerate()
}

pub fn run(out: &mut impl Write) -> Result<()> {
    let found = enumerate();
    let rejected = found.rejected.clone();
    let usable: Vec<_> = found.adapters.iter().map(|adapter| adapter.caps().clone()).collect();
    let offered = Platform::new(found).devices();

    for device in offered {
        describe(out, device)?;
    }
    for caps in usable.iter().filter(|caps| offered.iter().all(|device| device.name() != caps.name)) {
        writeln!(out, "Not offered: {}\n   Its name does not hold the text of TREFOIL_DEVICE.", caps.name)?;
    }
    for rejection in rejected {
        writeln!(out, "Not offered: {}\n   Reason: {}", rejection.name, rejection.reason)?;
    }
    // The DRM backend has itself given each node's reason.
    if settings().backend == Backend::Vulkan && Backend::Vulkan.is_built() {
        advise_on_vulkan(out, &usable)?;
    }
    if offered.is_empty() { Err("no device is offered".into()) } else { Ok(()) }
}

fn advise_on_vulkan(out: &mut impl Write, usable: &[Caps]) -> io::Result<()> {
    for node in render_nodes(Path::new("/sys/class/drm")) {
        let user = usable.iter().find(|caps| caps.pci.is_some() && caps.pci.map(pci_name).as_ref() == Some(&node.bus));
        let state = user.map_or_else(|| node.advice(), |caps| format!("It is {}.", caps.name));
        writeln!(out, "DRM node: /dev/dri/{} ({} at {})\n   {state}", node.name, node.driver, node.bus)?;
    }
    for adapter in Backend::Drm.enumerate().adapters {
        writeln!(out, "Not offered: {}\n   It is a device of TREFOIL_BACKEND=drm.", adapter.caps().name)?;
    }
    if usable.is_empty() {
        let advice = "Install the Vulkan loader and a driver. On Debian they are libvulkan1, and mesa-vulkan-drivers \
                      25.0 or newer (AMD, Intel, and any CPU) or nvidia-vulkan-icd.";
        writeln!(out, "{advice}")?;
    }
    Ok(())
}

fn describe(out: &mut impl Write, device: &Device) -> io::Result<()> {
    let caps = device.caps();
    let kind = match caps.kind {
        DeviceKind::DiscreteGpu => "discrete GPU",
        DeviceKind::IntegratedGpu => "integrated GPU",
        DeviceKind::Cpu => "CPU",
    };
    let extensions: Vec<_> = device.extensions().map(|extension| extension.name).collect();
    writeln!(out, "Device {}: {}", device.index(), caps.name)?;
    writeln!(out, "   Type: {kind}, with {:.0} MiB of memory", mebibytes(caps.memory_bytes))?;
    writeln!(out, "   Driver: {}", caps.driver)?;
    writeln!(out, "   Extensions: {}", extensions.join(" "))
}

/// As the kernel names the device.
fn pci_name(PciAddress { domain, bus, device, function }: PciAddress) -> String {
    format!("{domain:04x}:{bus:02x}:{device:02x}.{function:x}")
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct RenderNode {
    name: String,
    driver: String,
    bus: String,
}

/// The GPUs that the kernel knows, whether or not Vulkan does.
fn render_nodes(class: &Path) -> Vec<RenderNode> {
    let target = |link: &Path| Some(fs::read_link(link).ok()?.file_name()?.to_string_lossy().into_owned());
    let node = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok().filter(|name| name.starts_with("renderD"))?;
        let device = entry.path().join("device");
        Some(RenderNode { name, driver: target(&device.join("driver"))?, bus: target(&device)? })
    };
    let mut nodes: Vec<_> = fs::read_dir(class).into_iter().flatten().flatten().filter_map(node).collect();
    nodes.sort();
    nodes
}

impl RenderNode {
    /// For a node that no usable Vulkan device is known to stand for.
    fn advice(&self) -> String {
        let package = VULKAN_PACKAGES.iter().find(|(drivers, _)| drivers.contains(&self.driver.as_str()));
        match package {
            Some((_, package)) => format!(
                "If it is not listed above, install its Vulkan driver ({package} on Debian), \
                 and check that you may open the node (the group `render`)."
            ),
            None => "If it is not listed above, no Vulkan driver for it is installed.".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_render_node_is_found_with_its_driver_and_address() {
        let sys = tempfile::tempdir().unwrap();
        let (gpu, class) = (sys.path().join("0000:0b:00.0"), sys.path().join("drm"));
        fs::create_dir(&gpu).unwrap();
        symlink("../drivers/amdgpu", gpu.join("driver")).unwrap();
        for name in ["card0", "renderD128"] {
            fs::create_dir_all(class.join(name)).unwrap();
            symlink(&gpu, class.join(name).join("device")).unwrap();
        }
        let bus = pci_name(PciAddress { domain: 0, bus: 11, device: 0, function: 0 });
        let nodes = render_nodes(&class);
        assert_eq!(nodes, [RenderNode { name: "renderD128".into(), driver: "amdgpu".into(), bus }]);
        assert!(nodes[0].advice().contains("mesa-vulkan-drivers"));
    }
}
