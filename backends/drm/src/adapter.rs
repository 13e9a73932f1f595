//! Finds the kernel's render nodes, and tells why one cannot be offered.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use trefoil_pipe::{Adapter, Caps, Device, Enumeration, Error, PciAddress, Rejection, Result};

use crate::chip::Chip;
use crate::device::DrmDevice;
use crate::node::Node;

const NODES: &str = "/dev/dri";
const CLASS: &str = "/sys/class/drm";

struct DrmAdapter {
    path: PathBuf,
    chip: Chip,
    caps: Caps,
}

impl Adapter for DrmAdapter {
    fn caps(&self) -> &Caps {
        &self.caps
    }

    fn open(&self) -> Result<Arc<dyn Device>> {
        Ok(Arc::new(DrmDevice::new(open(&self.path)?, self.chip.clone())?))
    }
}

/// With `as_discrete`, an integrated GPU's memory is treated as out of the host's reach.
pub fn enumerate(as_discrete: bool) -> Enumeration {
    let entries = fs::read_dir(NODES).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.retain(|name| name.starts_with("renderD"));
    names.sort();

    let mut found = Enumeration::default();
    if names.is_empty() {
        found.rejected.push(Rejection { name: "DRM".into(), reason: format!("{NODES} has no render node") });
    }
    for name in names {
        match examine(&name, as_discrete) {
            Ok(adapter) => found.adapters.push(Box::new(adapter)),
            Err(why) => found.rejected.push(Rejection { name: format!("{NODES}/{name}"), reason: why.to_string() }),
        }
    }
    found.adapters.sort_by_key(|adapter| adapter.caps().kind);
    found
}

fn open(path: &Path) -> Result<Node> {
    Node::open(path).map_err(|why| Error::Failed(format!("{} cannot be opened: {why}", path.display())))
}

fn examine(name: &str, as_discrete: bool) -> Result<DrmAdapter> {
    let (path, device) = (Path::new(NODES).join(name), Path::new(CLASS).join(name).join("device"));
    let chip = Chip::examine(&open(&path)?, as_discrete)?;
    // Only some boards hold their name.
    let product = fs::read_to_string(device.join("product_name")).unwrap_or_default();
    let pci = fs::read_link(device).ok().and_then(|target| pci_address(target.file_name()?.to_str()?));
    let caps = chip.caps(Some(product.trim()).filter(|name| !name.is_empty()), pci);
    Ok(DrmAdapter { path, chip, caps })
}

/// From the kernel's name for a device, such as `0000:0b:00.0`.
fn pci_address(name: &str) -> Option<PciAddress> {
    let mut parts = name.split([':', '.']).map(|part| u32::from_str_radix(part, 16).ok());
    let mut next = || parts.next().flatten();
    Some(PciAddress { domain: next()?, bus: next()?, device: next()?, function: next()? })
}
