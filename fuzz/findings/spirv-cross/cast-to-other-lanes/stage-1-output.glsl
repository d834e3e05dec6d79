#version 460
#if defined(GL_ARB_gpu_shader_int64)
#extension GL_ARB_gpu_shader_int64 : require
#else
#error No extension available for 64-bit integers.
#endif
layout(local_size_x = 1, local_size_y = 1, local_size_z = 1) in;

layout(set = 0, binding = 0, std430) buffer _7_9
{
    uvec4 _m0;
    uvec2 _m1;
} _9;

void main()
{
    _9._m1 = uvec2((_9._m0));
}

