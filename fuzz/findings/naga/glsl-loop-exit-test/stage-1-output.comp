#version 450 core
#extension GL_ARB_compute_shader : require
#extension GL_ARB_shader_storage_buffer_object : require
layout(local_size_x = 1, local_size_y = 1, local_size_z = 1) in;

struct type_2 {
    uint member;
};
layout(std430) buffer type_2_block_0Compute { type_2 _group_0_binding_0_cs; };


uint function() {
    uint phi_19_ = 0u;
    phi_19_ = 0u;
    bool loop_init = true;
    while(true) {
        if (!loop_init) {
            phi_19_ = (phi_19_ + 1u);
            if (!(((phi_19_ + 1u) != 1u))) {
                break;
            }
        }
        loop_init = false;
        uint _e4 = phi_19_;
        if ((_e4 == 1u)) {
            return 1u;
        }
        uint _e6 = (_e4 + 1u);
        continue;
    }
    return 0u;
}

void function_1() {
    uint _e4 = function();
    _group_0_binding_0_cs.member = _e4;
    return;
}

void main() {
    function_1();
}

