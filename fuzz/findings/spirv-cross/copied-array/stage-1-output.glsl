#version 460
layout(local_size_x = 1, local_size_y = 1, local_size_z = 1) in;

const uint _12[5] = uint[](0u, 0u, 0u, 0u, 0u);

layout(set = 0, binding = 0, std430) buffer _8_10
{
    uint _m0;
} _10;

void main()
{
    uint _18[5] = _12;
    _18 = uint[](1u, 0u, 0u, 0u, 0u);
    _10._m0 = _18[0u];
}

