//! Images, their views, and the one descriptor set through which kernels reach them.
//!
//! Images are optimally tiled and stay in the `GENERAL` layout, so the streams' global barriers cover them. Nothing
//! here is made until a program uses an image.

mod caps;
mod copy;
mod descriptors;
mod first_layout;
mod texture;
mod view;

use std::sync::{Arc, OnceLock};

use trefoil_pipe::Result;

pub(crate) use self::copy::copy_texels;
pub(crate) use self::descriptors::Descriptors;
pub(crate) use self::first_layout::FirstLayout;
pub(crate) use self::texture::VulkanImage;
pub(crate) use self::view::VulkanView;
use crate::device::Shared;

pub(crate) struct Images {
    pub(crate) descriptors: Descriptors,
    pub(crate) first_layout: FirstLayout,
}

/// A device's [`Images`], once they are needed.
#[derive(Default)]
pub(crate) struct LazyImages {
    made: OnceLock<Images>,
    making: parking_lot::Mutex<()>,
}

impl LazyImages {
    pub(crate) fn get(&self, shared: &Arc<Shared>) -> Result<&Images> {
        let _making = self.making.lock();
        if let Some(images) = self.made.get() {
            return Ok(images);
        }
        let images = Images { first_layout: FirstLayout::new(shared)?, descriptors: Descriptors::new(shared)? };
        Ok(self.made.get_or_init(|| images))
    }

    /// For those who hold an image, a view, or a pipeline that uses them.
    pub(crate) fn made(&self) -> &Images {
        self.made.get().expect("an image object exists")
    }
}
