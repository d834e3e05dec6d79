#version 460
layout(local_size_x = 1, local_size_y = 1, local_size_z = 1) in;

const uint _7[1] = uint[](0u);

layout(set = 0, binding = 0, std430) buffer _10_12
{
    uint _m0;
} _12;

void _14(uint _15[1])
{
}

void main()
{
    uint _19[1];
    _14(_19);
    _12._m0 = _19[0];
}

