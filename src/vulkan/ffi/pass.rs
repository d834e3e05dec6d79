//! The render pass of a graphics pipeline: its colour attachments, then the depth, then those that
//! the shader reads.

use ash::vk;

use super::call_error::CallError;
use super::device::{Device, Owned};
use super::image::{Image, LAYOUT};
use crate::interpret::device::{
    CLEARED, CLEARED_DEPTH, Descriptor, Format, Graphics, Pipeline, Role,
};
use crate::vulkan::terms::{self, ImagePlan};

pub struct Pass<'d> {
    pub pass: Owned<'d, vk::RenderPass>,
    /// Of the attachments that are written, each with its location unless it is the depth.
    targets: Vec<(Option<u32>, Format)>,
}

/// The attachments of one draw.
pub struct Frame<'d> {
    framebuffer: Owned<'d, vk::Framebuffer>,
    pub targets: Vec<(Option<u32>, Image<'d>)>,
    side: u32,
}

impl<'d> Pass<'d> {
    pub fn new(
        device: &'d Device<'_>,
        plan: &Pipeline,
        graphics: &Graphics,
    ) -> Result<Self, CallError> {
        let mut targets = Vec::new();
        if let Some(fragment) = &graphics.fragment {
            targets.extend(
                fragment
                    .targets
                    .iter()
                    .map(|(&location, &format)| (Some(location), format)),
            );
            targets.extend(fragment.has_depth.then_some((None, Format::DEPTH)));
        }
        let mut attachments = Vec::new();
        let mut attach = |references: &mut Vec<_>, index: u32, format, load_op| {
            let unused = vk::AttachmentReference {
                attachment: vk::ATTACHMENT_UNUSED,
                layout: LAYOUT,
            };
            references.resize(references.len().max(index as usize + 1), unused);
            references[index as usize].attachment = attachments.len() as u32;
            attachments.push(
                vk::AttachmentDescription::default()
                    .format(terms::format(format))
                    .samples(vk::SampleCountFlags::TYPE_1)
                    .load_op(load_op)
                    .store_op(vk::AttachmentStoreOp::STORE)
                    .stencil_load_op(vk::AttachmentLoadOp::DONT_CARE)
                    .stencil_store_op(vk::AttachmentStoreOp::DONT_CARE)
                    .initial_layout(LAYOUT)
                    .final_layout(LAYOUT),
            );
        };
        let [mut colours, mut depths, mut inputs] = [const { Vec::new() }; 3];
        for &(location, format) in &targets {
            let references = if location.is_some() {
                &mut colours
            } else {
                &mut depths
            };
            attach(
                references,
                location.unwrap_or(0),
                format,
                vk::AttachmentLoadOp::CLEAR,
            );
        }
        for binding in plan.bindings.values() {
            if let Descriptor::Image(form) = binding.descriptor
                && let Role::Attachment(first) = form.role
            {
                for index in first..first + binding.count {
                    attach(&mut inputs, index, form.format, vk::AttachmentLoadOp::LOAD);
                }
            }
        }
        let subpass = vk::SubpassDescription::default()
            .color_attachments(&colours)
            .input_attachments(&inputs);
        let subpasses = [depths
            .iter()
            .fold(subpass, vk::SubpassDescription::depth_stencil_attachment)];
        let info = vk::RenderPassCreateInfo::default()
            .attachments(&attachments)
            .subpasses(&subpasses);
        // SAFETY: every reference is to one of the attachments, and all are within the limits.
        let pass = unsafe { device.calls.create_render_pass(&info, None) };
        let pass = device.own("vkCreateRenderPass", pass, ash::Device::destroy_render_pass)?;
        Ok(Self { pass, targets })
    }

    /// `inputs` are the input attachments, in the order of their bindings.
    pub fn frame(
        &self,
        device: &'d Device<'_>,
        side: u32,
        inputs: &[vk::ImageView],
    ) -> Result<Frame<'d>, CallError> {
        let targets = self.targets.iter().map(|&(location, format)| {
            Ok((
                location,
                Image::new(device, ImagePlan::of_target(format, side), &[0; 16])?,
            ))
        });
        let targets = targets.collect::<Result<Vec<_>, CallError>>()?;
        let views = Vec::from_iter(
            targets
                .iter()
                .map(|it| it.1.view.handle)
                .chain(inputs.iter().copied()),
        );
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(self.pass.handle)
            .attachments(&views)
            .width(side)
            .height(side)
            .layers(1);
        // SAFETY: the views are as the render pass describes them, and of this size.
        let framebuffer = unsafe { device.calls.create_framebuffer(&info, None) };
        let framebuffer = device.own(
            "vkCreateFramebuffer",
            framebuffer,
            ash::Device::destroy_framebuffer,
        )?;
        Ok(Frame {
            framebuffer,
            targets,
            side,
        })
    }

    /// Clears the targets, and sets the viewport to all of them.
    ///
    /// # Safety
    ///
    /// `commands` is recording outside a render pass, and has brought the images into their layout.
    pub unsafe fn begin(&self, device: &Device<'_>, commands: vk::CommandBuffer, frame: &Frame) {
        let colour = vk::ClearValue {
            color: vk::ClearColorValue {
                uint32: [CLEARED; 4],
            },
        };
        let depth = vk::ClearValue {
            depth_stencil: vk::ClearDepthStencilValue {
                depth: CLEARED_DEPTH,
                stencil: 0,
            },
        };
        let values = Vec::from_iter(self.targets.iter().map(|it| it.0.map_or(depth, |_| colour)));
        let area = vk::Rect2D::from(vk::Extent2D {
            width: frame.side,
            height: frame.side,
        });
        let viewport = vk::Viewport::default()
            .width(frame.side as f32)
            .height(frame.side as f32)
            .max_depth(1.0);
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(self.pass.handle)
            .framebuffer(frame.framebuffer.handle)
            .render_area(area)
            .clear_values(&values);
        // SAFETY: as the caller promises.
        unsafe {
            device
                .calls
                .cmd_begin_render_pass(commands, &info, vk::SubpassContents::INLINE);
            device.calls.cmd_set_viewport(commands, 0, &[viewport]);
            device.calls.cmd_set_scissor(commands, 0, &[area]);
        }
    }
}
