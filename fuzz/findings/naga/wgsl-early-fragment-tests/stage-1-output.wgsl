struct type_2 {
    member: f32,
}

@group(0) @binding(0)
var<storage, read_write> global: type_2;

fn function_() {
    global.member = 0f;
    return;
}

@fragment
fn main() {
    function_();
}
