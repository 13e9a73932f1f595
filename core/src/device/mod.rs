//! A device that the platform offers.

mod features;
mod limits;

use std::sync::Arc;

use trefoil_pipe::{Adapter, Caps};
use trefoil_protocol::{Language, Target};

pub use self::features::{Feature, Version};
pub use self::limits::Limits;
use crate::engine::{Engine, LazyEngine};
use crate::{Platform, Result};

/// Devices are never torn down, so they are passed around as `&'static Device`.
pub struct Device {
    index: usize,
    engine: LazyEngine,
    limits: Limits,
    features: Vec<&'static Feature>,
    language: Language,
}

impl Device {
    pub(crate) fn new(index: usize, adapter: Box<dyn Adapter>) -> Self {
        let caps = adapter.caps();
        let limits = Limits::of(caps);
        let features = features::offered_by(caps);
        let has_3_1 = limits.spirv_versions.contains(&Version(1, 4, 0))
            && features::REQUIRED_BY_3_1.iter().all(|name| features.iter().any(|feature| feature.name == *name));
        let Version(major, minor, _) = if has_3_1 { Platform::OPENCL_VERSION } else { Version(3, 0, 0) };
        let language = Language {
            opencl_version: (major, minor),
            features: features.iter().filter(|it| it.defines_macro()).map(|it| it.name.to_owned()).collect(),
        };
        Self { index, engine: LazyEngine::new(adapter), limits, features, language }
    }

    /// The device's place in the platform's list.
    pub fn index(&self) -> usize {
        self.index
    }

    pub fn name(&self) -> &str {
        &self.caps().name
    }

    pub fn caps(&self) -> &Caps {
        self.engine.caps()
    }

    /// Opens the device on first use.
    pub fn engine(&self) -> Result<&Arc<Engine>> {
        self.engine.get()
    }

    pub(crate) fn start_opening(&'static self) {
        self.engine.prefetch();
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    pub fn target(&self) -> &Target {
        &self.caps().target
    }

    pub fn language(&self) -> &Language {
        &self.language
    }

    pub fn opencl_version(&self) -> Version {
        let (major, minor) = self.language.opencl_version;
        Version(major, minor, 0)
    }

    pub fn extensions(&self) -> impl Iterator<Item = &'static Feature> {
        self.features.iter().copied().filter(|feature| feature.is_extension())
    }

    /// The optional features of OpenCL C 3.0.
    pub fn language_features(&self) -> impl Iterator<Item = &'static Feature> {
        self.features.iter().copied().filter(|feature| !feature.is_extension())
    }

    /// Whether the device offers an extension or a feature of the language.
    pub fn has(&self, name: &str) -> bool {
        self.features.iter().any(|feature| feature.name == name)
    }

    pub fn has_images(&self) -> bool {
        self.has("__opencl_c_images")
    }

    pub fn has_sub_groups(&self) -> bool {
        self.has("__opencl_c_subgroups")
    }

    /// The versions of OpenCL C that the device has, oldest first.
    pub fn language_versions(&self) -> impl Iterator<Item = Version> {
        let has_2_0 = features::REQUIRED_BY_2_0.iter().all(|feature| self.has(feature));
        let all = [(1, 0), (1, 1), (1, 2), (2, 0), (3, 0), (3, 1)].map(|(major, minor)| Version(major, minor, 0));
        all.into_iter().filter(move |version| *version <= self.opencl_version() && (version.0 != 2 || has_2_0))
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Device {}
