//! Whether a device can use each format in the way that a pipeline does.

use ash::vk::{self, FormatFeatureFlags as Can};

use super::ffi::Adapter;
use super::terms::{self, ImagePlan};
use crate::interpret::device::{
    Descriptor, Format, ImageForm, Pipeline, Resource, Role, Stage, View,
};

/// The first thing that it cannot do.
pub fn lacked_by(pipeline: &Pipeline, adapter: &Adapter) -> Option<String> {
    let forms = pipeline
        .bindings
        .values()
        .filter_map(|it| match it.descriptor {
            Descriptor::Image(form) => Some(form),
            _ => None,
        });
    if let Some(form) = forms.into_iter().find(|&it| !can_bind(it, adapter)) {
        return Some(format!("the device lacks such an image of {}", form.format));
    }
    let Stage::Graphics(graphics) = &pipeline.stage else {
        return None;
    };
    if !adapter.draws {
        return Some("the device cannot draw".into());
    }
    // The formats of attributes and of colour attachments are ones that every device has.
    let has_depth = graphics.fragment.as_ref().is_some_and(|it| it.has_depth);
    let features = adapter
        .format_features(terms::format(Format::DEPTH))
        .optimal_tiling_features;
    let lacks_depth =
        has_depth && !features.contains(Can::DEPTH_STENCIL_ATTACHMENT | Can::TRANSFER_SRC);
    lacks_depth.then(|| format!("the device lacks a depth attachment of {}", Format::DEPTH))
}

fn can_bind(form: ImageForm, adapter: &Adapter) -> bool {
    let features = adapter.format_features(terms::format(form.format));
    let atomic = |flag| if form.has_atomics { flag } else { Can::empty() };
    let needed = match (form.role, form.view) {
        (Role::Storage, View::Buffer) => {
            Can::STORAGE_TEXEL_BUFFER | atomic(Can::STORAGE_TEXEL_BUFFER_ATOMIC)
        }
        (_, View::Buffer) => Can::UNIFORM_TEXEL_BUFFER,
        (Role::Sampled | Role::Combined, _) => Can::SAMPLED_IMAGE | Can::TRANSFER_DST,
        (Role::Storage, _) => {
            Can::STORAGE_IMAGE
                | atomic(Can::STORAGE_IMAGE_ATOMIC)
                | Can::TRANSFER_SRC
                | Can::TRANSFER_DST
        }
        (Role::Attachment(_), _) => Can::COLOR_ATTACHMENT | Can::TRANSFER_DST,
    };
    if form.view == View::Buffer {
        return features.buffer_features.contains(needed);
    }
    let info = ImagePlan::of_resource(form, &Resource::default(), 1).info;
    let has_samples = |it: vk::ImageFormatProperties| it.sample_counts.contains(info.samples);
    features.optimal_tiling_features.contains(needed)
        && adapter.image_limits(&info).is_some_and(has_samples)
}
