fn function_() {
    var local: u64;

    local = (0lu << u64(0lu));
    return;
}

@compute @workgroup_size(1, 1, 1)
fn main() {
    function_();
}
