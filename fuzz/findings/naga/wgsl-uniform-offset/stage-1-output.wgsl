struct type_3 {
    member: f32,
}

struct type_4 {
    member: vec2<f32>,
    member_1: f32,
    member_2: u32,
    member_3: u32,
    member_4: type_3,
    member_5: u32,
}

@group(0) @binding(0)
var<uniform> global: type_4;

fn function_() {
    return;
}

@compute @workgroup_size(1, 1, 1)
fn main() {
    function_();
}
