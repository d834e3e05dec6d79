@group(0) @binding(0)
var global: texture_multisampled_2d_array<f32>;

fn function_() {
    return;
}

@compute @workgroup_size(1, 1, 1)
fn main() {
    function_();
}
