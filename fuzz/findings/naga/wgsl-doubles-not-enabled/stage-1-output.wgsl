struct type_2 {
    member: i64,
}

@group(0) @binding(0)
var<storage, read_write> global: type_2;

fn function_() {
    global.member = (0li - (i64(floor((f64(0li) / f64(0li)))) * 0li));
    return;
}

@compute @workgroup_size(1, 1, 1)
fn main() {
    function_();
}
