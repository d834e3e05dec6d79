#version 450 core
#extension GL_ARB_compute_shader : require
#extension GL_ARB_shader_storage_buffer_object : require
layout(local_size_x = 1, local_size_y = 1, local_size_z = 1) in;

struct type_2 {
    uint member;
};
layout(std430) layout(set = 0, binding = 0) buffer type_2_block_0Compute { type_2 _group_0_binding_0_cs; };


void function() {
    uint phi_16_ = 0u;
    uint local = 0u;
    phi_16_ = 0u;
    bool loop_init = true;
    while(true) {
        if (!loop_init) {
            phi_16_ = 1u;
            local = (phi_16_ + 0u);
            if (!(false)) {
                break;
            }
        }
        loop_init = false;
        uint _e6 = phi_16_;
        continue;
    }
    uint _e10 = local;
    _group_0_binding_0_cs.member = _e10;
    return;
}

void main() {
    function();
}

