#version 460
layout(local_size_x = 1, local_size_y = 1, local_size_z = 1) in;

layout(set = 0, binding = 0, std430) buffer _6_8
{
    int _m0;
    int _m1;
} _8;

void main()
{
    int _14 = 0;
    int _19;
    _19 = 0;
    for (;;)
    {
        _14 = _14;
        _8._m0 = _14;
        _14 = 1;
        int _21 = _19 - 1;
        if (_21 >= _8._m1)
        {
            _19 = _21;
        }
        else
        {
            break;
        }
    }
}

