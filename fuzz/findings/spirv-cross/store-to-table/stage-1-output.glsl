#version 460
layout(local_size_x = 1, local_size_y = 1, local_size_z = 1) in;

const uint _7[1] = uint[](0u);

void main()
{
    _7[0u] = 0u;
}

