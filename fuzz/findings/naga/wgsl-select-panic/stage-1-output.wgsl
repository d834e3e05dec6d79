struct type_3 {
    member: vec4<u32>,
}

@group(0) @binding(0)
var<storage, read_write> global: type_3;

fn function_() {
    global.member = select(vec4<u32>(), vec4<u32>(), vec4<bool>(vec2<bool>(), vec2<bool>()));
    return;
}

@compute @workgroup_size(1, 1, 1)
fn main() {
    function_();
}
