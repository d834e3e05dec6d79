#version 460
layout(local_size_x = 1, local_size_y = 1, local_size_z = 1) in;

layout(set = 0, binding = 0, std430) buffer _5_7
{
    uint _m0;
} _7;

void main()
{
    uint _15;
    _15 = 0u;
    for (; _15 != 1u; )
    {
        _7._m0 = 0u;
    }
}

