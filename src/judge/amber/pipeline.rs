//! One entry point's part of a script: its resources, its pipeline, its run and what is expected.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::sync::Arc;

use super::data::{can_declare, words_of, write_buffer, write_image, write_sampler, write_shader};
use super::expectations::{Range, write_bits, write_ranges, write_words};
use crate::interpret::device::{
    ATTRIBUTE_BYTES, Binding, Descriptor, Dispatch, Drawing, Format, Graphics, Key, Rig, Role,
    Spot, Stage, View, Work,
};
use crate::interpret::{EntryRun, Program};

/// Amber wants one in every graphics pipeline.
const EMPTY_FRAGMENT_SHADER: &str = "OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main \"main\"
OpExecutionMode %main OriginUpperLeft
%void = OpTypeVoid
%action = OpTypeFunction %void
%main = OpFunction %void None %action
%entry = OpLabel
OpReturn
OpFunctionEnd";

pub struct Test<'r> {
    /// The run that is right.
    ours: &'r EntryRun,
    /// That of the script's shader, which the rig and the dispatch are made for.
    theirs: &'r EntryRun,
    rig: Rig,
    dispatch: Dispatch,
}

fn resource_name(run: &str, key: Key, index: usize) -> String {
    format!("{run}_set{}_binding{}_{index}", key.set, key.binding)
}

/// Amber's word for it. It has none for an input attachment, and no depth reaches an image in it.
fn kind_of(descriptor: Descriptor) -> Option<&'static str> {
    Some(match descriptor {
        Descriptor::UniformBuffer => "uniform",
        Descriptor::StorageBuffer => "storage",
        Descriptor::Sampler { compares } => (!compares).then_some("sampler")?,
        Descriptor::Image(form) => match (form.role, form.view) {
            (Role::Attachment(_), _) => return None,
            (Role::Storage, View::Buffer) => "storage_texel_buffer",
            (_, View::Buffer) => "uniform_texel_buffer",
            (Role::Storage, _) => "storage_image",
            (Role::Sampled, _) => "sampled_image",
            (Role::Combined, _) => "combined_image_sampler",
        },
    })
}

impl<'r> Test<'r> {
    /// `theirs` is of `program`.
    pub fn new(program: &Arc<Program>, ours: &'r EntryRun, theirs: &'r EntryRun) -> Option<Self> {
        let rig = Rig::new(program, theirs).ok()?;
        let dispatch = rig.load(theirs).ok()?;
        Some(Self {
            ours,
            theirs,
            rig,
            dispatch,
        })
        .filter(Self::can_be_written)
    }

    /// Amber has no way to quote a name, to give a dispatch a base or to place physical memory, and
    /// specialises only constants of 32 bits.
    fn can_be_written(&self) -> bool {
        let is_plain = |it: char| it.is_ascii_alphanumeric() || it == '_';
        let can_bind = |(key, binding): (&Key, &Binding)| {
            let mut contents = self.dispatch.contents.get(key).into_iter().flatten();
            kind_of(binding.descriptor).is_some()
                && contents.all(|it| match binding.descriptor {
                    Descriptor::Image(form) => can_declare(form, it),
                    _ => true,
                })
        };
        self.rig.pipeline.entry_point.chars().all(is_plain)
            && self.rig.pipeline.bindings.iter().all(can_bind)
            && !matches!(self.dispatch.work, Work::Workgroups { first, .. } if first != [0; 3])
            && self.dispatch.blocks.is_empty()
            && self.varied().all(|(_, bytes)| bytes.len() == 4)
    }

    /// To spell out a default would hide that the script's shader has another.
    fn varied(&self) -> impl Iterator<Item = &(u32, Vec<u8>)> {
        let pipeline = &self.rig.pipeline;
        pipeline
            .specialisation
            .iter()
            .filter(|it| pipeline.varied.contains(&it.0))
    }

    /// The one that its stage needs.
    pub fn feature(&self) -> Option<&'static str> {
        let writes = self
            .rig
            .pipeline
            .bindings
            .values()
            .any(|it| it.descriptor.is_writable());
        match &self.rig.pipeline.stage {
            Stage::Graphics(it) if it.fragment.is_none() => Some("vertexPipelineStoresAndAtomics"),
            Stage::Graphics(_) if writes => Some("fragmentStoresAndAtomics"),
            Stage::Graphics(_) | Stage::Compute { .. } => None,
        }
    }

    pub fn write(&self, out: &mut String, number: usize) -> fmt::Result {
        let (run, pipeline) = (format!("run{number}"), &self.rig.pipeline);
        let shader = if number == 0 {
            "shader".into()
        } else {
            format!("shader{number}")
        };
        let (kind, stage) = match &pipeline.stage {
            Stage::Compute { .. } => ("compute", "compute"),
            Stage::Graphics(it) => (
                "graphics",
                it.fragment.as_ref().map_or("vertex", |_| "fragment"),
            ),
        };
        write_shader(out, stage, &shader, &pipeline.words)?;
        let mut inside = format!("  ATTACH {shader} ENTRY_POINT {}", pipeline.entry_point);
        for (id, bytes) in self.varied() {
            words_of(bytes)
                .try_for_each(|word| write!(inside, " SPECIALIZE {id} AS uint32 {word}"))?;
        }
        writeln!(inside)?;
        self.write_resources(out, &mut inside, &run)?;
        let commands = match (&self.dispatch.work, &pipeline.stage) {
            (Work::Draw(drawing), Stage::Graphics(graphics)) => {
                write_drawing(out, &mut inside, &run, graphics, drawing)?
            }
            (
                Work::Workgroups {
                    count: [x, y, z], ..
                },
                _,
            ) => format!("RUN {run} {x} {y} {z}"),
            (Work::Draw(_), Stage::Compute { .. }) => return Err(fmt::Error),
        };
        write!(
            out,
            "\nPIPELINE {kind} {run}\n{inside}END\n\n{commands}\n\n"
        )?;
        self.write_expectations(out, &run)
    }

    /// Declares each in `out`, and binds it `inside` the pipeline.
    fn write_resources(&self, out: &mut String, inside: &mut String, run: &str) -> fmt::Result {
        for (&key, &Binding { descriptor, count }) in &self.rig.pipeline.bindings {
            let names = Vec::from_iter((0..count as usize).map(|it| resource_name(run, key, it)));
            let contents = self
                .dispatch
                .contents
                .get(&key)
                .map_or(&[][..], Vec::as_slice);
            for (index, name) in names.iter().enumerate() {
                match (descriptor, contents.get(index)) {
                    (Descriptor::Image(form), Some(image)) => write_image(out, name, form, image),
                    (_, Some(buffer)) => write_buffer(out, name, &buffer.bytes),
                    (_, None) => write_sampler(out, name),
                }?;
            }
            let (array, kind) = (
                if count == 1 { "" } else { "_ARRAY" },
                kind_of(descriptor).ok_or(fmt::Error)?,
            );
            let all = names.join(" ");
            match descriptor {
                Descriptor::Sampler { .. } => write!(inside, "  BIND SAMPLER{array} {all}"),
                Descriptor::Image(form) if form.role == Role::Combined => {
                    let sampler = format!("{}_sampler", resource_name(run, key, 0));
                    write_sampler(out, &sampler)?;
                    write!(
                        inside,
                        "  BIND BUFFER{array} {all} AS {kind} SAMPLER {sampler}"
                    )
                }
                _ => write!(inside, "  BIND BUFFER{array} {all} AS {kind}"),
            }?;
            writeln!(
                inside,
                " DESCRIPTOR_SET {} BINDING {}",
                key.set, key.binding
            )?;
        }
        if !self.dispatch.push_constants.is_empty() {
            write_buffer(out, &format!("{run}_push"), &self.dispatch.push_constants)?;
            writeln!(inside, "  BIND BUFFER {run}_push AS push_constant")?;
        }
        Ok(())
    }

    fn write_expectations(&self, out: &mut String, run: &str) -> fmt::Result {
        for (&key, contents) in &self.dispatch.contents {
            for index in 0..contents.len() {
                let words = |it| self.rig.certain_words(it, &self.dispatch, key, index);
                write_words(
                    out,
                    &resource_name(run, key, index),
                    &words(self.ours),
                    &words(self.theirs),
                )?;
            }
        }
        let pixel = match &self.dispatch.work {
            Work::Draw(drawing) => (drawing.pixel[1] * drawing.side() + drawing.pixel[0]) as usize,
            Work::Workgroups { .. } => 0,
        };
        let mut texels = BTreeMap::<_, (_, Vec<Range>)>::new();
        for bounds in self.rig.bounds(self.ours) {
            let (name, offset, channel) = match bounds.spot {
                Spot::Buffer { key, offset } => {
                    write_bits(out, &resource_name(run, key, 0), offset, bounds)?;
                    continue;
                }
                Spot::Image {
                    key,
                    index,
                    offset,
                    channel,
                } => (resource_name(run, key, index as usize), offset, channel),
                Spot::Colour {
                    location,
                    component,
                } => (format!("{run}_colour{location}"), 16 * pixel, component),
                Spot::Depth => (format!("{run}_depth"), 4 * pixel, 0),
            };
            let (_, channels) = texels
                .entry((name, offset))
                .or_insert((bounds.numbers, Vec::new()));
            channels.resize(channels.len().max(channel as usize + 1), None);
            channels[channel as usize] = Some(bounds.range);
        }
        texels
            .iter()
            .try_for_each(|((name, offset), (numbers, channels))| {
                write_ranges(out, name, *offset, *numbers, channels)
            })
    }
}

/// Declares the other stage, the vertices and the attachments in `out`, sets them `inside` the
/// pipeline, and gives the commands that draw.
fn write_drawing(
    out: &mut String,
    inside: &mut String,
    run: &str,
    graphics: &Graphics,
    drawing: &Drawing,
) -> Result<String, fmt::Error> {
    let Drawing {
        first_vertex,
        first_instance,
        ..
    } = *drawing;
    let stride = graphics.attributes.len() * ATTRIBUTE_BYTES;
    // Amber draws nothing without vertices.
    let unread = vec![0; 4 * (first_vertex as usize + 1)];
    write_buffer(
        out,
        &format!("{run}_vertices"),
        if stride == 0 {
            &unread
        } else {
            &drawing.vertices
        },
    )?;
    if stride == 0 {
        writeln!(inside, "  VERTEX_DATA {run}_vertices LOCATION 0")?;
    }
    for (position, it) in graphics.attributes.iter().enumerate() {
        let (location, format, offset) = (it.location, it.format, position * ATTRIBUTE_BYTES);
        writeln!(
            inside,
            "  VERTEX_DATA {run}_vertices LOCATION {location} FORMAT {format} OFFSET {offset} STRIDE {stride}"
        )?;
    }
    writeln!(
        inside,
        "  ATTACH {run}_other\n  FRAMEBUFFER_SIZE {0} {0}",
        drawing.side()
    )?;
    let Some(fragment) = &graphics.fragment else {
        writeln!(
            out,
            "\nSHADER fragment {run}_other SPIRV-ASM\n{EMPTY_FRAGMENT_SHADER}\nEND"
        )?;
        return Ok(format!(
            "RUN {run} DRAW_ARRAY AS POINT_LIST START_IDX {first_vertex} COUNT 1 START_INSTANCE {first_instance}"
        ));
    };
    write_shader(out, "vertex", &format!("{run}_other"), &fragment.feeder)?;
    // Amber leaves no gaps between attachments.
    for location in 0..graphics.target_count() {
        let format = fragment
            .targets
            .get(&location)
            .map_or("R8G8B8A8_UNORM".into(), Format::to_string);
        writeln!(out, "\nBUFFER {run}_colour{location} FORMAT {format}")?;
        writeln!(
            inside,
            "  BIND BUFFER {run}_colour{location} AS color LOCATION {location}"
        )?;
    }
    let mut commands = format!("CLEAR_COLOR {run} 0 0 0 0\n");
    if fragment.has_depth {
        writeln!(out, "\nBUFFER {run}_depth FORMAT {}", Format::DEPTH)?;
        writeln!(inside, "  BIND BUFFER {run}_depth AS depth_stencil")?;
        writeln!(
            inside,
            "  DEPTH\n    TEST on\n    WRITE on\n    COMPARE_OP always\n  END"
        )?;
        writeln!(commands, "CLEAR_DEPTH {run} 0.0")?;
    }
    write!(
        commands,
        "CLEAR {run}\nRUN {run} DRAW_ARRAY AS TRIANGLE_LIST START_IDX 0 COUNT 3"
    )?;
    Ok(commands)
}
