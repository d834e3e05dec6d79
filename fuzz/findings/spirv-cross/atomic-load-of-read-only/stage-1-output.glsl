#version 460

layout(set = 0, binding = 0, std430) readonly buffer _5_7
{
    int _m0;
} _7;

void main()
{
    int _14 = atomicAdd(_7._m0, 0);
}

