struct type_3 {
    member: f32,
    member_1: array<u32, 1>,
}

@group(0) @binding(0)
var<uniform> global: type_3;

fn function_() {
    return;
}

@compute @workgroup_size(1, 1, 1)
fn main() {
    function_();
}
