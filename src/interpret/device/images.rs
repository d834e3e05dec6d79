//! The texels of images: what they are before a run, and what they must be after it.

use std::collections::{BTreeMap, BTreeSet};

use super::bounds::Spot;
use super::opaque::Image;
use super::plan::{Dispatch, Key, MAX_BYTES, NotDispatchable, Pipeline, Resource, Results};
use super::reading::{Reading, Site, Visit};
use crate::interpret::delivery::carried;
use crate::interpret::entry_run::EntryRun;
use crate::interpret::picture::Picture;
use crate::interpret::place::{Place, Space};
use crate::interpret::supply::Images;
use crate::interpret::texel::Texel;
use crate::interpret::value::{Cell, Value};
use crate::ir::spirv::Dim;

/// One descriptor's image in one run.
struct Canvas<'r> {
    run: &'r EntryRun,
    supplied: &'r Images,
    image: Image,
    picture: Picture,
}

impl<'r> Canvas<'r> {
    fn new(run: &'r EntryRun, supplied: &'r Images, image: Image, key: Key, index: u32) -> Self {
        let handle = Texel::image_handle(key.set, key.binding, index);
        let picture = Picture::new(run.draw, supplied, handle, image.kind);
        Self {
            run,
            supplied,
            image,
            picture,
        }
    }

    fn is_one_texel(&self) -> bool {
        self.image.kind.is_multisampled || self.image.kind.dim == Dim::DimSubpassData
    }

    fn bounds(&self, level: u32) -> [usize; 3] {
        match self.is_one_texel() {
            true => [1; 3],
            false => self.picture.bounds(level).map(|it| it as usize),
        }
    }

    fn texels(&self, level: u32) -> usize {
        self.bounds(level).iter().product()
    }

    fn bytes(&self) -> usize {
        let texels = (0..self.picture.levels).map(|level| self.texels(level));
        texels.sum::<usize>() * self.image.format.bytes()
    }

    fn coordinate(&self, level: u32, number: usize) -> [usize; 3] {
        let [width, height, _] = self.bounds(level);
        [
            number % width,
            number / width % height,
            number / width / height,
        ]
    }

    /// The texels of a storage image that the run touched, each with its number.
    fn touched(&self) -> impl Iterator<Item = (usize, Texel)> {
        let [width, height, _] = self.bounds(0);
        let texels = self.run.observed.texels.values();
        texels
            .filter(|it| it.image == self.picture.handle)
            .map(move |&texel| {
                let [x, y, z] = texel.coordinate.map(|it| it as usize);
                ((z * height + y) * width + x, texel)
            })
    }

    fn place(&self, texel: Texel, channel: u32) -> Place {
        let scalar = self.image.scalar;
        let address = texel.address() + u64::from(channel) * scalar.bytes();
        Place {
            space: Space::Texels,
            address,
            scalar,
        }
    }

    fn write(&self, texel: &mut [u8], bits: impl Fn(u32) -> u64) -> Result<(), NotDispatchable> {
        let Image { scalar, format, .. } = self.image;
        for channel in 0..format.channels {
            let bits = bits(channel);
            if format.width == 32 {
                texel[4 * channel as usize..][..4].copy_from_slice(&(bits as u32).to_le_bytes());
                continue;
            }
            format.write(texel, channel, scalar, bits);
            if format.read(texel, channel, scalar) != bits {
                return Err(NotDispatchable::Uses("a texel that its format cannot hold"));
            }
        }
        Ok(())
    }

    /// In a storage image, what the run did not touch is 0.
    fn paint(&self) -> Result<Vec<u8>, NotDispatchable> {
        let (mut bytes, size) = (vec![0; self.bytes()], self.image.format.bytes());
        let (run, Image { kind, scalar, .. }) = (self.run, self.image);
        if kind.is_storage {
            for (number, texel) in self.touched() {
                let room = bytes.chunks_mut(size).nth(number);
                let room =
                    room.ok_or(NotDispatchable::Uses("another fragment's input attachment"))?;
                self.write(room, |channel| {
                    run.observed.memory.initial(self.place(texel, channel))
                })?;
            }
            return Ok(bytes);
        }
        let levels = 0..self.picture.levels;
        let all = levels.flat_map(|level| (0..self.texels(level)).map(move |it| (level, it)));
        for ((level, number), room) in all.zip(bytes.chunks_mut(size)) {
            let mut at = self.coordinate(level, number).map(|it| it as i64);
            let layer = at.get_mut(kind.axes() as usize).map_or(0, std::mem::take);
            let texel = self.picture.texel(at, layer, level.into());
            self.write(room, |channel| {
                texel.bits(run.draw, self.supplied, channel.into(), scalar)
            })?;
        }
        Ok(bytes)
    }

    /// The texels that the run touched, and any other that has changed.
    fn read(&self, before: &[u8], after: &[u8], visit: Visit) {
        let (Image { scalar, format, .. }, memory) = (self.image, &self.run.observed.memory);
        let touched = BTreeSet::from_iter(self.touched().map(|it| it.0));
        let pairs = before
            .chunks(format.bytes())
            .zip(after.chunks(format.bytes()));
        for (number, (before, after)) in pairs.enumerate() {
            if before == after && !touched.contains(&number) {
                continue;
            }
            let texel = Texel {
                image: self.picture.handle,
                coordinate: self.coordinate(0, number).map(|it| it as i32),
                sample: 0,
            };
            for channel in 0..format.channels {
                let place = self.place(texel, channel);
                let cell = memory.peek(place, format.read(before, channel, scalar));
                visit(Reading {
                    name: &|| format!("{texel} channel {channel}"),
                    expected: Value {
                        scalar,
                        cell: carried(scalar, cell),
                    },
                    free_signs: 0,
                    actual: Cell::exact(format.read(after, channel, scalar)),
                    site: Site::Memory,
                });
            }
        }
    }
}

/// Gives a dispatch its images.
pub fn fill(
    run: &EntryRun,
    images: &BTreeMap<Key, Image>,
    pipeline: &Pipeline,
    dispatch: &mut Dispatch,
) -> Result<(), NotDispatchable> {
    let (supplied, mut total) = (run.supply.images(), 0);
    for (&key, &image) in images {
        let count = pipeline.bindings.get(&key).map_or(0, |it| it.count);
        let resources = (0..count).map(|index| {
            let canvas = Canvas::new(run, &supplied, image, key, index);
            total += canvas.bytes() as u64;
            if total > MAX_BYTES {
                return Err(NotDispatchable::TooLarge);
            }
            let mut size = canvas.picture.size(0);
            size[image.kind.axes() as usize..].fill(1);
            Ok(Resource {
                bytes: canvas.paint()?,
                size,
                layers: canvas.picture.layers * image.kind.faces(),
                levels: canvas.picture.levels,
            })
        });
        dispatch
            .contents
            .insert(key, resources.collect::<Result<_, _>>()?);
    }
    Ok(())
}

/// Each channel of a storage image that the run wrote, if channels have 32 bits.
pub fn written(
    run: &EntryRun,
    images: &BTreeMap<Key, Image>,
    pipeline: &Pipeline,
) -> Vec<(Spot, Value)> {
    let (supplied, memory, mut written) = (run.supply.images(), &run.observed.memory, Vec::new());
    let addresses = memory
        .written()
        .into_iter()
        .filter(|it| it.space == Space::Texels);
    let addresses = BTreeSet::from_iter(addresses.map(|it| it.address));
    for (&key, &image) in images.iter().filter(|it| it.1.format.width == 32) {
        let Image { scalar, format, .. } = image;
        for index in 0..pipeline.bindings.get(&key).map_or(0, |it| it.count) {
            let canvas = Canvas::new(run, &supplied, image, key, index);
            for (number, texel) in canvas.touched() {
                for channel in 0..format.channels {
                    let (place, offset) = (canvas.place(texel, channel), number * format.bytes());
                    if addresses.contains(&place.address) {
                        let cell = carried(scalar, memory.peek(place, 0));
                        written.push((
                            Spot::Image {
                                key,
                                index,
                                offset,
                                channel,
                            },
                            Value { scalar, cell },
                        ));
                    }
                }
            }
        }
    }
    written
}

/// The storage images.
pub fn read(
    run: &EntryRun,
    images: &BTreeMap<Key, Image>,
    dispatch: &Dispatch,
    results: &Results,
    visit: Visit,
) {
    let supplied = run.supply.images();
    for (&key, &image) in images {
        let both = dispatch.contents.get(&key).zip(results.contents.get(&key));
        let pairs = both
            .into_iter()
            .flat_map(|(before, after)| before.iter().zip(after));
        for (index, (before, after)) in (0..).zip(pairs) {
            Canvas::new(run, &supplied, image, key, index).read(&before.bytes, &after.bytes, visit);
        }
    }
}
