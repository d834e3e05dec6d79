#version 450 core
#extension GL_ARB_compute_shader : require
#extension GL_ARB_shader_storage_buffer_object : require
layout(local_size_x = 1, local_size_y = 1, local_size_z = 1) in;

struct type_2 {
    uint member;
};
layout(std430) layout(set = 0, binding = 0) buffer type_2_block_0Compute { type_2 _group_0_binding_0_cs; };


void function() {
    uint phi_15_ = 0u;
    uint phi_16_ = 0u;
    phi_15_ = 0u;
    phi_16_ = 0u;
    bool loop_init = true;
    while(true) {
        if (!loop_init) {
            phi_15_ = 1u;
            phi_16_ = phi_15_;
        }
        loop_init = false;
        uint _e5 = phi_15_;
        uint _e7 = phi_16_;
        _group_0_binding_0_cs.member = _e7;
        if ((_e5 != 1u)) {
            continue;
        } else {
            break;
        }
    }
    return;
}

void main() {
    function();
}

