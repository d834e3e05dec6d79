#version 450 core
#extension GL_ARB_compute_shader : require
#extension GL_ARB_shader_storage_buffer_object : require
layout(local_size_x = 1, local_size_y = 1, local_size_z = 1) in;

struct type_2 {
    uint member;
};
layout(std430) buffer type_2_block_0Compute { type_2 _group_0_binding_0_cs; };


void function() {
    bool loop_init = true;
    while(true) {
        if (!loop_init) {
            if (!(false)) {
                break;
            }
        }
        loop_init = false;
        bool should_continue = false;
        do {
            switch(int(0u)) {
                case 0: {
                    should_continue = true;
                    break;
                }
                default: {
                    break;
                }
            }
            _group_0_binding_0_cs.member = 0u;
            break;
        } while(false);
        if (should_continue) {
            continue;
        }
        continue;
    }
    return;
}

void main() {
    function();
}

