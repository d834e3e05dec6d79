var<private> global: vec2<u32>;

fn function_() {
    global = bitcast<vec2<u32>>(0lu);
    return;
}

@fragment
fn main() -> @location(0) vec2<u32> {
    function_();
    let _e1 = global;
    return _e1;
}
