//! Uses a pipeline once: uploads, dispatches or draws, and reads back.

use ash::vk;

use super::bound::Bound;
use super::buffer::Buffer;
use super::call_error::CallError;
use super::pipeline::Compiled;
use crate::interpret::device::{Dispatch, Drawing, Results, Role, Work};
use crate::vulkan::terms::stage_flags;

impl Compiled<'_> {
    /// The dispatch was made for this pipeline, and is within the device's limits.
    pub fn execute(&self, dispatch: &Dispatch) -> Result<Results, CallError> {
        let (first, [x, y, z]) = match dispatch.work {
            Work::Workgroups { first, count } => (first, count),
            Work::Draw(ref drawing) => return self.draw(dispatch, drawing),
        };
        let (bound, calls) = (
            Bound::new(self.device, self.plan, dispatch, 0)?,
            &self.device.calls,
        );
        // SAFETY: the pipeline and its resources are bound, and the interpreter found that the
        // shader stays within those.
        self.submit(&bound, Vec::new(), |commands| unsafe {
            match first {
                [0, 0, 0] => calls.cmd_dispatch(commands, x, y, z),
                [i, j, k] => calls.cmd_dispatch_base(commands, i, j, k, x, y, z),
            }
        })?;
        Ok(bound.results())
    }

    fn draw(&self, dispatch: &Dispatch, drawing: &Drawing) -> Result<Results, CallError> {
        let (device, calls) = (self.device, &self.device.calls);
        let Some(pass) = &self.pass else {
            return Ok(Results::default());
        };
        let bound = Bound::new(device, self.plan, dispatch, drawing.side())?;
        let inputs = bound.images(|it| matches!(it, Role::Attachment(_)));
        let inputs = Vec::from_iter(inputs.map(|it| it.view.handle));
        let frame = pass.frame(device, drawing.side(), &inputs)?;
        let vertices = Buffer::holding(
            device,
            &drawing.vertices,
            vk::BufferUsageFlags::VERTEX_BUFFER,
        )?;
        let count = match stage_flags(&self.plan.stage) {
            vk::ShaderStageFlags::VERTEX => 1,
            _ => 3,
        };
        let barriers = Vec::from_iter(frame.targets.iter().map(|it| it.1.first_barrier()));
        // SAFETY: as for a dispatch. The buffer holds every vertex that is drawn, and the pixel is
        // within the framebuffer.
        self.submit(&bound, barriers, |commands| unsafe {
            pass.begin(device, commands, &frame);
            calls.cmd_bind_vertex_buffers(commands, 0, &[vertices.handle()], &[0]);
            calls.cmd_draw(
                commands,
                count,
                1,
                drawing.first_vertex,
                drawing.first_instance,
            );
            calls.cmd_end_render_pass(commands);
            device.barrier(commands, &[]);
            for (_, target) in &frame.targets {
                target.download(commands, Some(drawing.pixel));
            }
        })?;
        let mut results = bound.results();
        for (location, target) in &frame.targets {
            let words = target.staging.bytes().as_chunks().0;
            let pixel = [0, 1, 2, 3].map(|it| u32::from_le_bytes(words[it]));
            match *location {
                Some(location) => drop(results.targets.insert(location, pixel)),
                None => results.depth = Some(pixel[0]),
            }
        }
        Ok(results)
    }

    /// Has `work` recorded with everything bound. `barriers` are for the images that only it uses.
    fn submit(
        &self,
        bound: &Bound,
        mut barriers: Vec<vk::ImageMemoryBarrier>,
        work: impl FnOnce(vk::CommandBuffer),
    ) -> Result<(), CallError> {
        let (device, calls, layout) = (self.device, &self.device.calls, self.layout.whole.handle);
        let sets = self.layout.allocate(device, self.plan)?;
        bound.describe_in(device, &sets.handles);
        barriers.extend(bound.images(|_| true).map(|it| it.first_barrier()));
        let point = match self.pass {
            Some(_) => vk::PipelineBindPoint::GRAPHICS,
            None => vk::PipelineBindPoint::COMPUTE,
        };
        // SAFETY: `submit` gives a command buffer that is recording, and all that is bound outlives it.
        device.submit(|commands| unsafe {
            device.barrier(commands, &barriers);
            bound.images(|_| true).for_each(|it| it.upload(commands));
            device.barrier(commands, &[]);
            calls.cmd_bind_pipeline(commands, point, self.pipeline.handle);
            calls.cmd_bind_descriptor_sets(commands, point, layout, 0, &sets.handles, &[]);
            if !bound.push_constants.is_empty() {
                calls.cmd_push_constants(
                    commands,
                    layout,
                    stage_flags(&self.plan.stage),
                    0,
                    &bound.push_constants,
                );
            }
            work(commands);
            device.barrier(commands, &[]);
            bound
                .images(|it| it == Role::Storage)
                .for_each(|it| it.download(commands, None));
        })
    }
}
