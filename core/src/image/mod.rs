//! Images. Their texels are in a buffer or in a texture, and every command on them is a copy of rectangles.

mod binding;
mod colour;
mod commands;
mod format;
mod limits;
mod map;
mod slots;
mod texture;

use std::sync::Arc;

use parking_lot::Mutex;
use trefoil_pipe::{HostRange, ImageDescription};
use trefoil_protocol::{Access, ImageShape};

use self::binding::Views;
pub use self::format::Format;
pub use self::limits::{ImageLimits, meets_full_profile};
use self::map::Mapping;
pub(crate) use self::slots::Slots;
pub(crate) use self::texture::{Surface, Texture};
use crate::engine::Engine;
use crate::memory::{Buffer, Contents, Layout, Resource, Span};
use crate::{Context, Device, Result, ensure, error};

/// Sizes are in texels and in OpenCL's order, in which an array's layer follows the other coordinates.
#[derive(Clone, Copy)]
pub struct Description {
    pub shape: ImageShape,
    pub format: Format,
    /// 1 where the shape has no coordinate.
    pub size: [u32; 3],
    /// Of the application's memory or buffer, or else packed. The layers of a 1D array are its rows.
    pub layout: Layout,
}

/// A box of texels.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub origin: [u32; 3],
    pub size: [u32; 3],
}

/// The fields drop in order: the views go before what they show.
pub struct Image {
    description: Description,
    views: Views,
    mappings: Mutex<Vec<Mapping>>,
    /// The memory given as [`Contents::Use`].
    host: Option<HostRange>,
    storage: Storage,
    context: Arc<Context>,
}

#[derive(Clone)]
enum Storage {
    /// A sub-buffer that is the image's alone, and so can hold its destructors.
    Buffer(Arc<Buffer>),
    Texture(Arc<Texture>),
}

impl Description {
    /// From the first byte of the layout to just past its last.
    pub fn extent(&self) -> u64 {
        self.layout.extent(self.format.in_bytes(self.size)).end
    }

    /// The part of a layout that starts at a texel.
    fn at(&self, layout: Layout, origin: [u32; 3]) -> Layout {
        Layout { offset: layout.at(self.format.in_bytes(origin)), ..layout }
    }

    /// Checks that a device can hold the image, and that its kernels can use it in these ways.
    pub fn validate_on(&self, device: &Device, in_buffer: bool, access: Access) -> Result<()> {
        let Self { shape, format, size, .. } = *self;
        let caps = device.caps().images.as_ref().filter(|_| device.has_images());
        let caps = caps.ok_or_else(|| error!(InvalidOperation, "{} has no images", device.name()))?;
        let limits = ImageLimits::of(device);
        let most = limits.max_size(shape);
        ensure!(
            (0..3).all(|axis| size[axis] <= most[axis]),
            InvalidImageSize,
            "the image has {size:?} texels; the limit is {most:?}"
        );
        if in_buffer {
            let (texels, most) = (self.extent() / format.texel_bytes(), limits.max_buffer_texels);
            ensure!(texels <= most.into(), InvalidImageSize, "the image spans {texels} texels; the limit is {most}");
        }
        ensure!(
            format.is_offered(caps, shape, in_buffer, access),
            ImageFormatNotSupported,
            "{} cannot {} {format} in an image of this type",
            device.name(),
            if access.contains(Access::WRITE) { "write" } else { "read" }
        );
        Ok(())
    }
}

impl Image {
    /// `device` is one of the context's that can hold the image.
    pub fn new(
        context: Arc<Context>,
        device: &Device,
        description: Description,
        contents: Contents,
    ) -> Result<Arc<Self>> {
        let Description { shape, format, size, layout } = description;
        let in_backend = ImageDescription { shape, format: format.texel, size };
        let texture = Texture::new(context.clone(), in_backend, format.texel_bytes());
        match contents {
            Contents::Copy(host) | Contents::Use(host) => texture.initialize(device.engine()?, host, layout)?,
            Contents::Undefined if context.devices().len() == 1 => drop(texture.on(device.engine()?)?),
            Contents::Undefined => {}
        }
        let host = if let Contents::Use(host) = contents { Some(host) } else { None };
        Ok(Self::over(context, description, Storage::Texture(texture), host))
    }

    /// The image lies inside the buffer.
    pub fn in_buffer(buffer: &Arc<Buffer>, description: Description) -> Arc<Self> {
        let own = buffer.sub_buffer(0..description.extent());
        Self::over(buffer.context().clone(), description, Storage::Buffer(own.clone()), own.host_range())
    }

    /// The same texels in a format that [can view](Format::can_view) them.
    pub fn viewed_as(&self, format: Format) -> Arc<Self> {
        let description = Description { format, ..self.description };
        match &self.storage {
            Storage::Buffer(buffer) => Self::in_buffer(buffer, description),
            Storage::Texture(texture) => {
                let storage = Storage::Texture(texture.share(Some(texture.clone())));
                Self::over(self.context.clone(), description, storage, self.host)
            }
        }
    }

    fn over(context: Arc<Context>, description: Description, storage: Storage, host: Option<HostRange>) -> Arc<Self> {
        let views = Views::new(context.devices().len());
        Arc::new(Self { description, views, mappings: Mutex::default(), host, storage, context })
    }

    pub fn description(&self) -> &Description {
        &self.description
    }

    pub fn is_in_buffer(&self) -> bool {
        matches!(self.storage, Storage::Buffer(_))
    }

    /// Checks that the image can be copied to and from on a device.
    pub fn validate_on(&self, device: &Device) -> Result<()> {
        self.description.validate_on(device, self.is_in_buffer(), Access::empty())
    }

    /// Whether both are the same texels, in the same places.
    pub fn coincides_with(&self, other: &Self) -> bool {
        self.span().start == other.span().start && self.layout() == other.layout()
    }

    /// The callbacks run in reverse order, once the last command that uses the image has ended.
    pub fn on_destroy(&self, callback: Box<dyn FnOnce() + Send>) {
        match &self.storage {
            Storage::Buffer(buffer) => buffer.on_destroy(callback),
            Storage::Texture(texture) => texture.destructors.push(self.context.outliving(callback)),
        }
    }

    /// Where the texels are in the storage.
    fn layout(&self) -> Layout {
        if self.is_in_buffer() { self.description.layout } else { Texture::LAYOUT }
    }

    fn layout_at(&self, origin: [u32; 3]) -> Layout {
        self.description.at(self.layout(), origin)
    }
}

impl Storage {
    fn resource(&self) -> &dyn Resource {
        match self {
            Self::Buffer(buffer) => &**buffer,
            Self::Texture(texture) => &**texture,
        }
    }
}

impl Resource for Image {
    fn span(&self) -> Span {
        self.storage.resource().span()
    }

    fn migrate(&self, engine: &Arc<Engine>, access: Access, keep_contents: bool) -> Result<()> {
        // The bytes between the rows of an image in a buffer are not the image's to give up.
        self.storage.resource().migrate(engine, access, keep_contents || self.is_in_buffer())
    }
}
