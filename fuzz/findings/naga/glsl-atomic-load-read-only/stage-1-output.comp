#version 450 core
#extension GL_ARB_compute_shader : require
#extension GL_ARB_shader_storage_buffer_object : require
layout(local_size_x = 1, local_size_y = 1, local_size_z = 1) in;

struct type_2 {
    int member;
};
struct type_7 {
    int member;
};
layout(std430) readonly buffer type_7_block_0Compute { type_7 _group_0_binding_0_cs; };


void function() {
    int _e4 = atomicOr(_group_0_binding_0_cs.member, 0);
    return;
}

void main() {
    function();
}

