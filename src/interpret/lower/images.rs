//! Lowers the instructions on images.

use super::context::{Lowered, Lowering, MALFORMED, Operation};
use super::unmodelled::name;
use crate::interpret::bytecode::{Link, Step};
use crate::interpret::compute::float;
use crate::interpret::image::{
    Channel, Conversion, ImageKind, ImageStep, Lookup, Method, RESIDENT, channels,
};
use crate::interpret::operand::Operand;
use crate::interpret::types::TypeId;
use crate::interpret::value::{Cell, MatrixLayout, Register};
use crate::ir::Op;
use crate::ir::spirv::{ImageFormat, ImageOperands};

impl Lowering<'_> {
    /// Returns whether the operation is one of these.
    pub(super) fn image(&mut self, operation: Operation) -> Lowered<bool> {
        use Op::*;
        let (opcode, result) = (operation.opcode, operation.result);
        if opcode == ImageTexelPointer {
            let variable = operation.word(0)?;
            let (kind, _) =
                ImageKind::of(self.module, self.pointee(variable)?.1).ok_or(MALFORMED)?;
            let (image, sample) = (self.load(variable)?, self.argument(operation, 2)?);
            self.texel_pointer(operation, result.start, (image.start, kind), sample.start)?;
            return Ok(true);
        }
        let is_among =
            |first: Op, last: Op| (first as u32..=last as u32).contains(&(opcode as u32));
        let is_known = is_among(ImageSampleImplicitLod, ImageWrite)
            || is_among(ImageQuerySizeLod, ImageQuerySamples)
            || is_among(ImageSparseSampleImplicitLod, ImageSparseDrefGather)
            || opcode == ImageSparseRead;
        if !is_known {
            return Ok(false);
        }
        let ty = self.module.type_of(operation.word(0)?).unwrap_or_default();
        let (kind, format) = ImageKind::of(self.module, ty).ok_or(MALFORMED)?;
        let image = self.argument(operation, 0)?.start;
        let step = match opcode {
            ImageRead | ImageSparseRead => {
                return self.read_texel(operation, kind, format).map(|()| true);
            }
            ImageWrite => return self.write_texel(operation, kind, format).map(|()| true),
            ImageQuerySize | ImageQuerySizeLod => {
                self.bytecode.cooperation.measures_images = true;
                let level = match opcode {
                    ImageQuerySizeLod => self.argument(operation, 1)?.start,
                    _ => Register::ZERO,
                };
                ImageStep::Size { result, level }
            }
            ImageQueryLevels => ImageStep::Levels(result),
            ImageQuerySamples => ImageStep::Samples(result),
            _ => ImageStep::Lookup(self.lookup(operation, kind, image)?),
        };
        let step = Box::new(step);
        self.emit(Step::Image { image, kind, step });
        Ok(true)
    }

    /// Where the texel goes. A sparse instruction gives a residency code first, and all is resident.
    fn texel_result(&mut self, operation: Operation) -> Lowered<Operand> {
        let result = operation.result;
        if !name(operation.opcode).contains("Sparse") {
            return Ok(result);
        }
        let types = &self.bytecode.declared.types;
        let (ty, first) = types.cell_part(result.ty, 1).ok_or(MALFORMED)?;
        let resident = self.fixed(RESIDENT)?;
        self.copy(result.start, resident.span());
        Ok(self.operand_at(result.start.plus(first), ty))
    }

    fn component(&self, of: Operand, index: u32) -> Operand {
        let part = self.bytecode.declared.types.cell_part(of.ty, 0);
        self.operand_at(of.start.plus(index), part.map_or(of.ty, |it| it.0))
    }

    fn lookup(
        &mut self,
        operation: Operation,
        kind: ImageKind,
        image: Register,
    ) -> Lowered<Lookup> {
        let name = name(operation.opcode);
        let has_reference = name.contains("Dref");
        let third = match has_reference || name.contains("Gather") {
            true => Some(self.argument(operation, 2)?),
            false => None,
        };
        let method = match third {
            _ if name.contains("Fetch") => Method::Fetch,
            _ if name.contains("Query") => Method::LevelOfDetail,
            _ if name.contains("Sample") => Method::Sample,
            Some(channel) if !has_reference => Method::Gather(channel.start),
            _ => Method::Gather(Register::ZERO),
        };
        let mut lookup = Lookup {
            method,
            result: self.texel_result(operation)?,
            sampler: (method != Method::Fetch).then_some(image.plus(1)),
            coordinate: self.argument(operation, 1)?,
            reference: third.filter(|_| has_reference),
            level: None,
            bias: None,
            least_level: None,
            gradients: None,
            offset: None,
            offsets: None,
            sample: None,
        };
        self.image_operands(
            operation.words_from(2 + usize::from(third.is_some())),
            &mut lookup,
        )?;
        if name.contains("Proj") {
            let divisor = self.component(lookup.coordinate, kind.directions());
            lookup.coordinate = self.divided(lookup.coordinate, divisor)?;
            lookup.reference = lookup
                .reference
                .map(|it| self.divided(it, divisor))
                .transpose()?;
        }
        let is_implicit = name.contains("Implicit") || method == Method::LevelOfDetail;
        if is_implicit || lookup.bias.is_some() {
            lookup.gradients = Some(self.gradients(false, lookup.coordinate)?);
        }
        Ok(lookup)
    }

    fn divided(&mut self, value: Operand, divisor: Operand) -> Lowered<Operand> {
        let quotient = self.allocate(value.ty)?;
        self.lanes(
            float::core(Op::FDiv).ok_or(MALFORMED)?,
            quotient,
            &[value, divisor],
        );
        Ok(quotient)
    }

    /// `words` start with the mask, if there is one.
    fn image_operands(&mut self, words: &[u32], lookup: &mut Lookup) -> Lowered {
        let mut words = words.iter().copied();
        let mask = ImageOperands::from_bits_truncate(words.next().unwrap_or(0));
        let mut next = || self.value(words.next().ok_or(MALFORMED)?);
        // In the order of their bits, as the operands come.
        for flag in mask.iter() {
            match flag {
                ImageOperands::BIAS => lookup.bias = Some(next()?),
                ImageOperands::LOD => lookup.level = Some(next()?),
                ImageOperands::GRAD => lookup.gradients = Some([next()?, next()?]),
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                    lookup.offset = Some(next()?)
                }
                ImageOperands::CONST_OFFSETS | ImageOperands::OFFSETS => {
                    lookup.offsets = Some(next()?);
                }
                ImageOperands::SAMPLE => lookup.sample = Some(next()?),
                ImageOperands::MIN_LOD => lookup.least_level = Some(next()?),
                ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE => {
                    next()?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Points at the texel of a read or write whose image operands start at `mask_position`.
    fn texel(
        &mut self,
        operation: Operation,
        kind: ImageKind,
        mask_position: usize,
    ) -> Lowered<Register> {
        let mask = ImageOperands::from_bits_truncate(operation.word(mask_position).unwrap_or(0));
        // An image has levels or samples, never both, and no operand comes ahead of either.
        let sample = match mask.intersects(ImageOperands::SAMPLE | ImageOperands::LOD) {
            true => self.argument(operation, mask_position + 1)?.start,
            false => Register::ZERO,
        };
        let image = self.argument(operation, 0)?.start;
        let pointer = self.allocate(TypeId::POINTER)?.start;
        self.texel_pointer(operation, pointer, (image, kind), sample)?;
        Ok(pointer)
    }

    fn texel_pointer(
        &mut self,
        operation: Operation,
        result: Register,
        (image, kind): (Register, ImageKind),
        sample: Register,
    ) -> Lowered {
        let coordinate = self.argument(operation, 1)?;
        let cells = kind.texel_coordinates().min(coordinate.cells);
        self.emit(Step::TexelPointer {
            result,
            image,
            kind,
            coordinate: Operand {
                cells,
                ..coordinate
            },
            sample,
        });
        Ok(())
    }

    fn channel_pointer(
        &mut self,
        texel: Register,
        index: u32,
        value: Operand,
    ) -> Lowered<Register> {
        let result = self.allocate(TypeId::POINTER)?.start;
        let link = Link::Member {
            offset: u64::from(index) * value.scalar.bytes(),
            matrix: MatrixLayout::default(),
        };
        self.emit(Step::Chain {
            result,
            base: texel,
            links: [link].into(),
        });
        Ok(result)
    }

    fn convert(&mut self, pointer: Register, value: Operand, channel: Channel) {
        if channel != Channel::Whole {
            self.emit(Step::Convert(Conversion {
                pointer,
                value,
                channel,
            }));
        }
    }

    /// A channel that the format lacks reads as 0, or as 1 if it is alpha.
    fn read_texel(
        &mut self,
        operation: Operation,
        kind: ImageKind,
        format: ImageFormat,
    ) -> Lowered {
        let (texel, whole) = (
            self.texel(operation, kind, 2)?,
            self.texel_result(operation)?,
        );
        let channels = channels(format);
        for index in 0..whole.cells.min(4) {
            let result = self.component(whole, index);
            let Some(&channel) = channels.get(index as usize) else {
                let bits = match (index, result.scalar.is_float()) {
                    (3, true) => result.scalar.encode(1.0),
                    _ => (index == 3).into(),
                };
                let missing = self.fixed(Cell::exact(bits))?;
                self.copy(result.start, missing.span());
                continue;
            };
            let pointer = self.channel_pointer(texel, index, result)?;
            if kind.is_storage {
                self.convert(pointer, result, channel);
            }
            self.emit(Step::Load { result, pointer });
        }
        Ok(())
    }

    fn write_texel(
        &mut self,
        operation: Operation,
        kind: ImageKind,
        format: ImageFormat,
    ) -> Lowered {
        let (texel, whole) = (
            self.texel(operation, kind, 3)?,
            self.argument(operation, 2)?,
        );
        for (index, channel) in (0..whole.cells).zip(channels(format)) {
            let part = self.component(whole, index);
            let value = self.allocate(part.ty)?;
            self.copy(value.start, part.span());
            let pointer = self.channel_pointer(texel, index, value)?;
            self.convert(pointer, value, channel);
            self.emit(Step::Store { pointer, value });
        }
        Ok(())
    }
}
