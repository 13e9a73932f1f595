//! The choice of backend. Nothing else in the core names one.

use trefoil_pipe::{Enumeration, Rejection};

use crate::settings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    Vulkan,
    Drm,
}

impl Backend {
    pub(crate) const DEFAULT: Self = if cfg!(feature = "vulkan") { Self::Vulkan } else { Self::Drm };

    pub fn is_built(self) -> bool {
        match self {
            Self::Vulkan => cfg!(feature = "vulkan"),
            Self::Drm => cfg!(feature = "drm"),
        }
    }

    pub fn enumerate(self) -> Enumeration {
        let as_discrete = settings().as_discrete;
        match self {
            #[cfg(feature = "vulkan")]
            Self::Vulkan => {
                let masked_extensions = settings().vulkan_mask.clone();
                trefoil_vulkan::enumerate(&trefoil_vulkan::Options { masked_extensions, as_discrete })
            }
            #[cfg(feature = "drm")]
            Self::Drm => trefoil_drm::enumerate(as_discrete),
            #[allow(unreachable_patterns, reason = "a build may have every backend")]
            _ => {
                let reason = "this build of Trefoil leaves it out".into();
                let rejected = vec![Rejection { name: "the backend that TREFOIL_BACKEND names".into(), reason }];
                Enumeration { adapters: Vec::new(), rejected }
            }
        }
    }
}
