//! The device's entries in /dev and /sys. They are plain files beside this library, to which paths are redirected.

use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use crate::report::fault;
use crate::settings::SETTINGS;

pub const NODE: &CStr = c"/dev/dri/renderD128";
pub const MAJOR: u32 = 226;
pub const MINOR: u32 = 128;

/// On a bus that hardly any machine has, since the real /sys/devices stays visible.
const SLOT: &str = "0000:f3:00.0";
const REDIRECTED: [&str; 4] = ["/dev/dri", "/sys/class/drm", "/sys/dev/char/226:", "/sys/devices/pci0000:f3"];

static ROOT: LazyLock<PathBuf> = LazyLock::new(|| {
    let made = own_folder().and_then(|folder| {
        let root = folder.join(format!("simulated-{}", SETTINGS.chip.name));
        if !root.exists() {
            let draft = tempfile::tempdir_in(folder)?;
            populate(draft.path())?;
            // Another process may have won the race.
            fs::rename(draft.path(), &root).or_else(|error| if root.exists() { Ok(()) } else { Err(error) })?;
        }
        Ok(root)
    });
    made.unwrap_or_else(|error| fault(format_args!("cannot make the device's files beside the library: {error}")))
});

/// Where a path of the device really is.
pub fn redirect(path: &CStr) -> Option<CString> {
    let path = path.to_bytes();
    REDIRECTED.iter().find(|prefix| path.starts_with(prefix.as_bytes()))?;
    CString::new([ROOT.as_os_str().as_bytes(), path].concat()).ok()
}

/// The length of the prefix that [`redirect`] adds, if a path has it.
pub fn prefix_length(path: &CStr) -> Option<usize> {
    let root = ROOT.as_os_str().as_bytes();
    path.to_bytes().starts_with(root).then_some(root.len())
}

fn own_folder() -> io::Result<PathBuf> {
    // SAFETY: `Dl_info` is plain data. The address lies in this library, so `dladdr` finds its name.
    let name = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(own_folder as *const _, &mut info);
        CStr::from_ptr(info.dli_fname)
    };
    Ok(fs::canonicalize(OsStr::from_bytes(name.to_bytes()))?.with_file_name(""))
}

fn populate(root: &Path) -> io::Result<()> {
    let chip = SETTINGS.chip;
    let device = format!("devices/pci0000:f3/{SLOT}");
    let node = format!("{device}/drm/renderD{MINOR}");
    for folder in ["dev/dri", "sys/class/drm", "sys/dev/char", "sys/bus/pci/drivers/amdgpu", &format!("sys/{node}")] {
        fs::create_dir_all(root.join(folder))?;
    }
    fs::write(root.join(format!("dev/dri/renderD{MINOR}")), "")?;
    let sys = root.join("sys");
    for (path, text) in [
        (format!("{device}/vendor"), "0x1002".into()),
        (format!("{device}/device"), format!("{:#06x}", chip.device_id)),
        (format!("{device}/revision"), format!("{:#04x}", chip.pci_revision)),
        (format!("{device}/subsystem_vendor"), "0x1002".into()),
        (format!("{device}/subsystem_device"), "0x0000".into()),
        (
            format!("{device}/uevent"),
            format!("DRIVER=amdgpu\nPCI_ID=1002:{:04X}\nPCI_SLOT_NAME={SLOT}", chip.device_id),
        ),
        (format!("{node}/dev"), format!("{MAJOR}:{MINOR}")),
        (format!("{node}/uevent"), format!("MAJOR={MAJOR}\nMINOR={MINOR}\nDEVNAME=dri/renderD{MINOR}")),
    ] {
        fs::write(sys.join(path), text + "\n")?;
    }
    for (path, target) in [
        (format!("class/drm/renderD{MINOR}"), format!("../../{node}")),
        (format!("dev/char/{MAJOR}:{MINOR}"), format!("../../{node}")),
        (format!("{node}/device"), format!("../../../{SLOT}")),
        (format!("{device}/subsystem"), "../../../bus/pci".into()),
        (format!("{device}/driver"), "../../../bus/pci/drivers/amdgpu".into()),
    ] {
        symlink(target, sys.join(path))?;
    }
    Ok(())
}
