enable wgpu_f64;

struct type_2 {
    member: f32,
}

@group(0) @binding(0)
var<storage, read_write> global: type_2;

fn function_() {
    global.member = f32(0.0lf);
    return;
}

@compute @workgroup_size(1, 1, 1)
fn main() {
    function_();
}
