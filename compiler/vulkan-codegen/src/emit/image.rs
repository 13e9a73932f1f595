//! The image primitives. Each takes a constant shape, a constant kind of channel (float, int or uint), the image's slot
//! in its table, and three coordinates. `sample` then takes a sampler's index, and `write` a texel. Texels are bits.

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, Decoration, Dim, ImageFormat, ImageOperands, Op, StorageClass, Word};
use trefoil_llvm::{self as llvm, Opcode};
use trefoil_protocol::ImageShape;
use trefoil_protocol::image::{SAMPLERS, SAMPLERS_BINDING, Table};

use super::primitive::constant_argument;
use super::{Emitter, Scalars, unsupported};
use crate::Result;
use crate::ir::Ty;
use crate::source::Callee;

/// How far back an index is followed to see that it is uniform.
const MAX_DEPTH: u32 = 10;

impl Emitter<'_> {
    pub(super) fn image_call(&self, call: llvm::Value, operation: &str) -> Result<Scalars> {
        let b = self.b;
        let shape = ImageShape::ALL[constant_argument(call, 0)? as usize];
        let channel = match constant_argument(call, 1)? {
            0 => b.type_id(Ty::F32),
            1 => b.declare(Op::TypeInt, None, vec![32u32.into(), 1u32.into()]),
            _ => b.type_id(Ty::I32),
        };
        let (texel, bits) =
            (b.declare(Op::TypeVector, None, vec![Operand::IdRef(channel), 4u32.into()]), b.vector_type(Ty::I32, 4));
        let cast = |id, to| if texel == bits { id } else { b.raw(Op::Bitcast, to, vec![Operand::IdRef(id)]) };

        let is_sampled = matches!(operation, "fetch" | "sample");
        let table = Table::of(shape == ImageShape::Buffer, is_sampled);
        let image_type = self.image_type(shape, channel, is_sampled);
        b.require(Capability::RuntimeDescriptorArray);
        let images = b.declare(Op::TypeRuntimeArray, None, vec![Operand::IdRef(image_type)]);
        let (image, mut diverges) = self.descriptor(table as u32, images, image_type, call.operand(2), table)?;
        let at = Operand::IdRef(b.compose(&self.scalars(call.operand(3))?[..shape.coordinates()]));
        let lod = |ty| [ImageOperands::LOD.into(), b.constant(ty, 0).operand()];

        let mut operands = vec![Operand::IdRef(image), at];
        let op = match operation {
            "fetch" => {
                operands.extend((shape != ImageShape::Buffer).then(|| lod(Ty::I32)).into_iter().flatten());
                Op::ImageFetch
            }
            "sample" => {
                let sampler_type = b.declare(Op::TypeSampler, None, vec![]);
                let samplers = b.array_type(sampler_type, b.u32(SAMPLERS.len() as u32));
                let (sampler, sampler_diverges) =
                    self.descriptor(SAMPLERS_BINDING, samplers, sampler_type, call.operand(4), table)?;
                diverges |= sampler_diverges;
                let pair_type = b.declare(Op::TypeSampledImage, None, vec![Operand::IdRef(image_type)]);
                let pair = b.raw(Op::SampledImage, pair_type, [image, sampler].map(Operand::IdRef).into());
                if diverges {
                    b.decorate(pair, Decoration::NonUniform, &[]);
                }
                operands[0] = Operand::IdRef(pair);
                operands.extend(lod(Ty::F32));
                Op::ImageSampleExplicitLod
            }
            "read" => {
                b.require(Capability::StorageImageReadWithoutFormat);
                operands.push(ImageOperands::NON_PRIVATE_TEXEL.into());
                Op::ImageRead
            }
            "write" => {
                b.require(Capability::StorageImageWriteWithoutFormat);
                let value = cast(b.compose(&self.scalars(call.operand(4))?), texel);
                operands.extend([Operand::IdRef(value), ImageOperands::NON_PRIVATE_TEXEL.into()]);
                b.effect(Op::ImageWrite, operands);
                return Ok(Vec::new());
            }
            _ => return unsupported(call),
        };
        Ok(b.decompose(cast(b.raw(op, texel, operands), bits), Ty::I32, 4))
    }

    fn image_type(&self, shape: ImageShape, channel: Word, is_sampled: bool) -> Word {
        let (dim, capabilities) = match shape.dimensions() {
            _ if shape == ImageShape::Buffer => (Dim::DimBuffer, [Capability::ImageBuffer, Capability::SampledBuffer]),
            1 => (Dim::Dim1D, [Capability::Image1D, Capability::Sampled1D]),
            2 => (Dim::Dim2D, [Capability::Shader; 2]),
            _ => (Dim::Dim3D, [Capability::Shader; 2]),
        };
        self.b.require(capabilities[usize::from(is_sampled)]);
        let [depth, arrayed, multisampled, usage] =
            [0, shape.is_array().into(), 0, if is_sampled { 1 } else { 2 }].map(Operand::LiteralBit32);
        let operands =
            vec![Operand::IdRef(channel), dim.into(), depth, arrayed, multisampled, usage, ImageFormat::Unknown.into()];
        self.b.declare(Op::TypeImage, None, operands)
    }

    /// Loads an element of a binding's array, and tells whether it may differ between work-items.
    fn descriptor(
        &self,
        binding: u32,
        array: Word,
        element: Word,
        index: llvm::Value,
        table: Table,
    ) -> Result<(Word, bool)> {
        let (b, class) = (self.b, StorageClass::UniformConstant);
        let variable = b.once("descriptors", [binding, element], || {
            let variable = b.global(class, array);
            b.decorate(variable, Decoration::DescriptorSet, &[0]);
            b.decorate(variable, Decoration::Binding, &[binding]);
            // One image is seen through the variables of several channel kinds.
            if matches!(table, Table::StorageImages | Table::StorageBuffers) {
                b.decorate(variable, Decoration::Aliased, &[]);
            }
            variable
        });
        let (dynamic, non_uniform) = match table {
            Table::SampledImages => {
                (Capability::SampledImageArrayDynamicIndexing, Capability::SampledImageArrayNonUniformIndexing)
            }
            Table::StorageImages => {
                (Capability::StorageImageArrayDynamicIndexing, Capability::StorageImageArrayNonUniformIndexing)
            }
            Table::SampledBuffers => (
                Capability::UniformTexelBufferArrayDynamicIndexing,
                Capability::UniformTexelBufferArrayNonUniformIndexing,
            ),
            Table::StorageBuffers => (
                Capability::StorageTexelBufferArrayDynamicIndexing,
                Capability::StorageTexelBufferArrayNonUniformIndexing,
            ),
        };
        b.require(dynamic);
        let pointer = b.access_chain(class, element, variable, &[self.scalar(index)?]);
        let loaded = b.raw(Op::Load, element, vec![Operand::IdRef(pointer)]);
        let diverges = !self.is_uniform(index, MAX_DEPTH);
        if diverges {
            b.require(Capability::ShaderNonUniform);
            b.require(non_uniform);
            [pointer, loaded].into_iter().for_each(|id| b.decorate(id, Decoration::NonUniform, &[]));
        }
        Ok((loaded, diverges))
    }

    /// Whether a value is computed from the launch block alone.
    fn is_uniform(&self, value: llvm::Value, depth: u32) -> bool {
        match (self.source.callee(value), value.opcode()) {
            _ if !value.is_instruction() => true,
            (Some(Callee::Primitive(name)), _) => name == "input",
            (Some(Callee::Instruction(_)), _) | (_, Some(Opcode::Phi)) => false,
            _ if value.address_operand().is_some() || depth == 0 => false,
            _ => value.operands().all(|operand| self.is_uniform(operand, depth - 1)),
        }
    }
}
