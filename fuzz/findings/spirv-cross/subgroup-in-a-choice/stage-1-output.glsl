#version 460
#extension GL_KHR_shader_subgroup_shuffle_relative : require
layout(local_size_x = 2, local_size_y = 1, local_size_z = 1) in;

layout(set = 0, binding = 0, std430) buffer _8_10
{
    uint _m0[];
} _10;

void main()
{
    _10._m0[gl_LocalInvocationIndex] = (_10._m0[gl_LocalInvocationIndex] != 0u) ? subgroupShuffleDown(0u, 1u) : 0u;
}

