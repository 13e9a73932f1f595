//! Samplers. A sampler is only a word that kernels interpret, so it has no counterpart in the core.

use trefoil_protocol::image::{self, Addressing};

use crate::image::validate_has_images;
use crate::prelude::*;

pub struct Sampler {
    /// What a kernel's argument holds.
    pub bits: u32,
    normalized: bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    properties: Vec<cl_sampler_properties>,
    context: Ref<Context>,
}

impl Kind for Sampler {
    const NAME: &str = "cl_sampler";
    const INVALID: Code = Code::InvalidSampler;

    fn context(&self) -> Option<&Arc<trefoil_core::Context>> {
        Some(&self.context.core)
    }
}

#[apply(entry_point)]
fn clCreateSampler(
    context: &Object<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<Ref<Sampler>> {
    create(context, &[], normalized, addressing, filter)
}

#[apply(entry_point)]
fn clCreateSamplerWithProperties(
    context: &Object<Context>,
    properties: Properties<cl_sampler_properties>,
) -> Result<Ref<Sampler>> {
    let (mut normalized, mut addressing, mut filter) = (CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST);
    for (name, value) in properties.pairs(Code::InvalidValue)? {
        let field = match name.try_into() {
            Ok(CL_SAMPLER_NORMALIZED_COORDS) => &mut normalized,
            Ok(CL_SAMPLER_ADDRESSING_MODE) => &mut addressing,
            Ok(CL_SAMPLER_FILTER_MODE) => &mut filter,
            _ => fail!(InvalidValue, "{name:#x} is not a sampler property of this platform"),
        };
        *field = value.try_into().map_err(|_| error!(InvalidValue, "property {name:#x} cannot be {value:#x}"))?;
    }
    create(context, properties.as_slice(), normalized, addressing, filter)
}

fn create(
    context: &Object<Context>,
    properties: &[cl_sampler_properties],
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<Ref<Sampler>> {
    validate_has_images(context)?;
    ensure!(normalized <= CL_TRUE, InvalidValue, "normalized_coords is {normalized}, not CL_TRUE or CL_FALSE");
    let mode = match addressing {
        CL_ADDRESS_NONE => Addressing::None,
        CL_ADDRESS_CLAMP_TO_EDGE => Addressing::ClampToEdge,
        CL_ADDRESS_CLAMP => Addressing::Clamp,
        CL_ADDRESS_REPEAT => Addressing::Repeat,
        CL_ADDRESS_MIRRORED_REPEAT => Addressing::MirroredRepeat,
        _ => fail!(InvalidValue, "{addressing:#x} is not an addressing mode"),
    };
    ensure!(matches!(filter, CL_FILTER_NEAREST | CL_FILTER_LINEAR), InvalidValue, "{filter:#x} is not a filter mode");
    let normalized = normalized == CL_TRUE;
    let bits = image::Sampler { normalized, addressing: mode, linear: filter == CL_FILTER_LINEAR }.bits();
    let (properties, context) = (properties.to_vec(), context.share());
    Ok(Object::new(Sampler { bits, normalized, addressing, filter, properties, context }))
}

#[apply(entry_point)]
fn clRetainSampler(sampler: &Object<Sampler>) -> Result<()> {
    sampler.retain()
}

#[apply(entry_point)]
fn clReleaseSampler(sampler: Releasing<Sampler>) -> Result<()> {
    sampler.release()
}

#[apply(entry_point)]
fn clGetSamplerInfo(sampler: &Object<Sampler>, name: cl_sampler_info, reply: Reply) -> Result<()> {
    match name {
        CL_SAMPLER_REFERENCE_COUNT => reply.value(sampler.references()),
        CL_SAMPLER_CONTEXT => reply.value(sampler.context.handle()),
        CL_SAMPLER_NORMALIZED_COORDS => reply.flag(sampler.normalized),
        CL_SAMPLER_ADDRESSING_MODE => reply.value(sampler.addressing),
        CL_SAMPLER_FILTER_MODE => reply.value(sampler.filter),
        CL_SAMPLER_PROPERTIES => reply.slice(&sampler.properties),
        _ => reply.unknown(name),
    }
}
