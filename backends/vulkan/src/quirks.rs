//! What drivers really do where Vulkan leaves it open, in one table.

use ash::vk;
use trefoil_pipe::SharedAddresses;
use trefoil_protocol::Vendor;

use crate::adapter::text;
use crate::properties::Properties;

/// The default promises nothing, which is right on any driver and slower on most.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Quirks {
    /// `Fma` rounds once, for 16, 32 and 64 bits. Vulkan also allows a multiplication and an addition.
    pub(crate) fused_fma: [bool; 3],
    /// Denormals are kept, for 16, 32 and 64 bits, although the driver offers no execution mode that asks for it.
    pub(crate) keeps_denormals: [bool; 3],
    /// What the range of its device addresses allows. RADV's and Intel's lie where no process can map anything.
    pub(crate) shared_addresses: SharedAddresses,
    /// The compiler is not told whose hardware it is, so it trusts nothing beyond Vulkan's own bounds.
    pub(crate) is_anonymous: bool,
    /// Unsigned normalised channels of up to 8 bits are filtered in 8-bit arithmetic, and so more than a step off.
    pub(crate) filters_coarsely: bool,
    /// A semaphore's signal shows all writes to the host, so a barrier for that would only cost time.
    pub(crate) signals_reach_host: bool,
    /// A kernel has ended before the next command starts. A barrier after it would only wake the rasteriser's threads.
    pub(crate) runs_kernels_in_turn: bool,
    /// Its LLVM gives some masked `vpternlog` instructions a wrong truth table. No mask hides this one.
    pub(crate) miscompiles_bit_selects: bool,
}

impl Quirks {
    /// A driver's quirks, or why it cannot be trusted at all.
    pub(crate) fn of(properties: &Properties, masks: &[String]) -> Result<Self, String> {
        let known = Self::lookup(properties.v12.driver_id, &text(properties.v12.driver_info_as_c_str()))?;
        let is_anonymous = masks.iter().any(|mask| mask == "quirks");
        let Self { miscompiles_bit_selects, .. } = known;
        Ok(if is_anonymous { Self { is_anonymous, miscompiles_bit_selects, ..Self::default() } } else { known })
    }

    fn lookup(driver: vk::DriverId, info: &str) -> Result<Self, String> {
        const FUSED: [bool; 3] = [false, true, true];
        const FP64: [bool; 3] = [false, false, true];
        let lavapipe = Self {
            shared_addresses: SharedAddresses::Host,
            filters_coarsely: true,
            signals_reach_host: true,
            runs_kernels_in_turn: mesa_version(info).is_some_and(|(major, _)| major <= 26),
            miscompiles_bit_selects: has_avx512() && llvm_version(info).is_none_or(|major| major < 23),
            ..Self::default()
        };
        Ok(match driver {
            vk::DriverId::NVIDIA_PROPRIETARY => Self {
                fused_fma: [true; 3],
                keeps_denormals: FP64,
                signals_reach_host: true,
                shared_addresses: SharedAddresses::Unified,
                ..Self::default()
            },
            vk::DriverId::MESA_LLVMPIPE => match mesa_version(info).unwrap_or_default() {
                (..25, _) => return Err(format!("lavapipe before 25.0 silently cuts long loops, and this is {info}")),
                (25, 0) => Self { keeps_denormals: [true; 3], ..lavapipe },
                (25, _) | (26, ..2) => lavapipe,
                _ => Self { fused_fma: FUSED, keeps_denormals: [true, false, false], ..lavapipe },
            },
            _ => Self::default(),
        })
    }
}

/// Read from text such as `Mesa 25.0.7-2 (LLVM 15.0.6)`, because lavapipe long reported 0.0.1 as its version.
fn mesa_version(info: &str) -> Option<(u32, u32)> {
    let mut numbers = info.strip_prefix("Mesa ")?.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

fn llvm_version(info: &str) -> Option<u32> {
    info.split_once("(LLVM ")?.1.split('.').next()?.parse().ok()
}

fn has_avx512() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx512f");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Whose hardware it is, and the name that its own OpenCL driver gives.
pub(crate) fn vendor(properties: &Properties) -> (Vendor, &'static str) {
    match properties.core.vendor_id {
        _ if properties.v12.driver_id == vk::DriverId::MESA_LLVMPIPE => (Vendor::Lavapipe, "Mesa"),
        0x1002 => (Vendor::Amd, "Advanced Micro Devices, Inc."),
        0x1010 => (Vendor::Other, "Imagination Technologies"),
        0x106b => (Vendor::Other, "Apple"),
        0x10de => (Vendor::Nvidia, "NVIDIA Corporation"),
        0x13b5 => (Vendor::Other, "ARM"),
        0x5143 => (Vendor::Other, "Qualcomm"),
        0x8086 => (Vendor::Intel, "Intel(R) Corporation"),
        _ => (Vendor::Other, "Unknown"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lavapipe_is_judged_by_its_mesa_version() {
        let lavapipe = |info| Quirks::lookup(vk::DriverId::MESA_LLVMPIPE, info);
        assert!(lavapipe("Mesa 22.3.6 (LLVM 15.0.6)").unwrap_err().contains("22.3.6"));
        let (old, new) = (lavapipe("Mesa 25.0.7-2~bpo12+1 (LLVM 15.0.6)").unwrap(), lavapipe("Mesa 26.2.3").unwrap());
        assert_eq!((old.fused_fma[1], old.keeps_denormals[2]), (false, true));
        assert_eq!((new.fused_fma[1], new.keeps_denormals[2]), (true, false));
        assert_eq!(old.miscompiles_bit_selects, has_avx512());
        assert!(!lavapipe("Mesa 26.2.3 (LLVM 23.1.0)").unwrap().miscompiles_bit_selects);
    }
}
