#version 460
layout(local_size_x = 1, local_size_y = 1, local_size_z = 1) in;

vec2 _15[1];

layout(set = 0, binding = 0, std430) buffer _6_8
{
    vec2 _m0;
} _8;

void main()
{
    _8._m0 = (false ? _15 : _15)[0];
}

