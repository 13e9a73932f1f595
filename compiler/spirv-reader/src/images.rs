//! Image reads, writes and queries.

use rspirv::dr::Instruction;
use rspirv::spirv::{Dim, ImageOperands, Op, Word};

use crate::function::{Body, Expression, copy, resize};
use crate::module::Operands;
use crate::types::{Numeric, Type};
use crate::{Result, invalid};

/// SPIR-V counts both enumerations from 0.
const CLK_R: u32 = 0x10b0;
const CLK_SNORM_INT8: u32 = 0x10d0;

impl Body<'_> {
    pub fn image(&mut self, instruction: &Instruction) -> Result<Option<Expression>> {
        let word = |index| instruction.word(index);
        Ok(Some(match instruction.op() {
            Op::SampledImage => {
                self.sampled_images.insert(instruction.id(), [word(0)?, word(1)?]);
                String::new()
            }
            Op::Image => copy(&self.typed(self.sampled_image(word(0)?)?[0])?),
            Op::ImageSampleExplicitLod => {
                let [image, sampler] = self.sampled_image(word(0)?)?;
                self.access_image(instruction, &[image, sampler, word(1)?], None, 2)?
            }
            Op::ImageRead => self.access_image(instruction, &[word(0)?, word(1)?], None, 2)?,
            Op::ImageWrite => self.access_image(instruction, &[word(0)?, word(1)?], Some(word(2)?), 3)?,
            Op::ImageQueryOrder => format!("sub i32 {}, {CLK_R}", self.query("channel_order", word(0)?, 32)?),
            Op::ImageQueryFormat => {
                format!("sub i32 {}, {CLK_SNORM_INT8}", self.query("channel_data_type", word(0)?, 32)?)
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                self.image_size(word(0)?, self.module.numeric(instruction.ty())?)?
            }
            _ => return Ok(None),
        }))
    }

    fn sampled_image(&self, id: Word) -> Result<[Word; 2]> {
        self.sampled_images.get(&id).map_or_else(|| invalid(format_args!("%{id} is no OpSampledImage")), |&it| Ok(it))
    }

    /// Reads, or writes a `texel`. `mask` is the index of the image operands.
    fn access_image(
        &mut self,
        instruction: &Instruction,
        place: &[Word],
        texel: Option<Word>,
        mask: usize,
    ) -> Result<Expression> {
        let ty = texel.map_or_else(|| self.module.numeric(instruction.ty()), |texel| self.module.numeric_of(texel))?;
        let operands = ImageOperands::from_bits_truncate(instruction.word(mask).unwrap_or(0));
        // Either integer overload does: the image's own format decides how a texel extends and saturates.
        let signed = !operands.contains(ImageOperands::ZERO_EXTEND);
        let kind = match (ty.is_float, ty.bits) {
            (true, 16) => "h",
            (true, _) => "f",
            (false, _) if signed => "i",
            (false, _) => "ui",
        };
        let mut arguments: Vec<_> = place.iter().map(|&id| self.argument(id, true)).collect::<Result<_>>()?;
        let Some(texel) = texel else { return Ok(self.built_in(&format!("read_image{kind}"), ty, &arguments)) };
        arguments.push(self.argument(texel, signed)?);
        Ok(self.built_in(&format!("write_image{kind}"), "void", &arguments))
    }

    /// Calls `get_image_{what}`, and gives its result as an integer of that many bits.
    fn query(&mut self, what: &str, image: Word, bits: u32) -> Result<String> {
        let (result, argument) =
            (Numeric::int(if what == "array_size" { 64 } else { 32 }), self.argument(image, true)?);
        let call = self.built_in(&format!("get_image_{what}"), result, &[argument]);
        let value = self.step(call);
        Ok(self.step(resize(&value, result, bits, false)))
    }

    fn image_size(&mut self, id: Word, result: Numeric) -> Result<Expression> {
        let &Type::Image(image) = self.module.ty(self.module.type_of(id)?)? else {
            return invalid("no image is queried");
        };
        let mut parts = vec!["width"];
        parts.extend(matches!(image.dim, Dim::Dim2D | Dim::Dim3D).then_some("height"));
        parts.extend((image.dim == Dim::Dim3D).then_some("depth"));
        parts.extend(image.arrayed.then_some("array_size"));
        let typed = |part| Ok(format!("i{} {}", result.bits, self.query(part, id, result.bits)?));
        let parts: Vec<String> = parts.into_iter().map(typed).collect::<Result<_>>()?;
        Ok(if result.lanes == 1 { copy(&parts[0]) } else { self.assemble_vector(result, parts) })
    }
}
