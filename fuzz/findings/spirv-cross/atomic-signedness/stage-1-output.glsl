#version 460
layout(local_size_x = 1, local_size_y = 1, local_size_z = 1) in;

layout(set = 0, binding = 0, std430) buffer _5_7
{
    int _m0;
} _7;

void main()
{
    int _13 = atomicMax(_7._m0, 0);
}

