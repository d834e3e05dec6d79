//! What a device needs to repeat a run, and the verdict on what it gives back.
//!
//! A [`Rig`] is made once for an entry point with its specialisation. It holds the [`Pipeline`],
//! turns each run into a [`Dispatch`], and judges the [`Outcome`]. The run must have been made
//! [for a device](super::Baseline::for_device). Nothing here knows Vulkan's API, so a script can be
//! written from the same description.

mod bounds;
mod buffers;
mod census;
mod feeder;
mod format;
mod fragment;
mod images;
mod opaque;
mod physical;
mod plan;
mod reading;
mod recorder;
mod rig;
mod varyings;
mod vertex;

pub use bounds::{Bounds, Spot};
pub use buffers::CertainWord;
pub use format::{Format, Numbers};
pub use plan::{
    ATTRIBUTE_BYTES, Binding, CLEARED, CLEARED_DEPTH, Descriptor, Dispatch, Drawing, Graphics,
    ImageForm, Key, NotDispatchable, Outcome, Pipeline, Resource, Results, Role, Stage, View, Work,
};
pub use rig::Rig;
