#version 460
layout(local_size_x = 1, local_size_y = 1, local_size_z = 1) in;

layout(set = 0, binding = 0) uniform utexture2D _6;

void main()
{
    utexture2D _9 = _6;
}

