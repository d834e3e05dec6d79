#version 460
layout(local_size_x = 1, local_size_y = 1, local_size_z = 1) in;

layout(set = 0, binding = 0, std430) buffer _6_8
{
    uint _m0;
} _8;

uint _22(out uint _23)
{
    _23 = 0u;
    return 0u;
}

void main()
{
    uint _26;
    uint _16 = _22(_26);
    _8._m0 = _16;
    uint _14;
    for (; _14 != 0u; )
    {
        _14 = 0u;
        continue;
    }
}

