//! Maps of images. Like a buffer's, a map is a read into host memory and an unmap is a write from it.

use std::sync::Arc;

use trefoil_pipe::HostRange;
use trefoil_protocol::Access;

use super::{Image, Region, Storage};
use crate::Result;
use crate::engine::Engine;
use crate::memory::{Layout, MapAccess, Pinned};
use crate::queue::{Command, Transfer};

pub(super) struct Mapping {
    region: Region,
    /// It starts at the region's first texel.
    host: HostRange,
    layout: Layout,
    access: MapAccess,
    pinned: Option<Pinned>,
}

impl Mapping {
    fn transfer(&self, image: &Image, access: Access) -> Transfer {
        image.transfer(self.region, self.host, self.layout, access).within(self.pinned.as_ref().map(Pinned::block))
    }
}

impl Image {
    /// Opens a map. Its memory holds the region, in this layout, once the command has completed.
    pub fn map(&self, engine: &Arc<Engine>, region: Region, access: MapAccess) -> Result<(HostRange, Layout, Command)> {
        let size = self.description.format.in_bytes(region.size);
        let (host, layout, pinned) = match self.whole_on_host(engine)? {
            Some(whole) => {
                let layout = self.description.at(self.description.layout, region.origin);
                let bytes = layout.extent(size);
                (whole.part(bytes.start, bytes.end - bytes.start), Layout { offset: 0, ..layout }, None)
            }
            None => {
                let pinned = Pinned::new(engine, size.iter().product())?;
                (pinned.host, Layout::packed(0, size), Some(pinned))
            }
        };
        let mapping = Mapping { region, host, layout, access, pinned };
        let command = match access {
            MapAccess::Overwrite => Command::Marker,
            MapAccess::Read | MapAccess::Write => Command::Read(mapping.transfer(self, Access::READ)),
        };
        self.mappings.lock().push(mapping);
        Ok((host, layout, command))
    }

    fn whole_on_host(&self, engine: &Arc<Engine>) -> Result<Option<HostRange>> {
        let (None, Storage::Buffer(buffer)) = (self.host, &self.storage) else { return Ok(self.host) };
        let (block, start) = buffer.block(engine)?;
        Ok(block.host().map(|host| host.part(start, buffer.size())))
    }

    /// Closes the map at this pointer, if there is one. The command carries the application's writes back.
    pub fn unmap(self: &Arc<Self>, pointer: *mut u8) -> Option<Command> {
        let mut mappings = self.mappings.lock();
        let index = mappings.iter().rposition(|mapping| mapping.host.as_ptr() == pointer)?;
        let mapping = mappings.remove(index);
        Some(match mapping.access {
            MapAccess::Read => Command::keeping(self.clone(), mapping.pinned.as_ref().map(Pinned::block)),
            MapAccess::Write | MapAccess::Overwrite => Command::Write(mapping.transfer(self, Access::WRITE)),
        })
    }

    pub fn map_count(&self) -> usize {
        self.mappings.lock().len()
    }
}
