#version 460
layout(local_size_x = 1, local_size_y = 1, local_size_z = 1) in;

void _10(_4 _11)
{
}

void main()
{
    _10(_4(0u));
}

