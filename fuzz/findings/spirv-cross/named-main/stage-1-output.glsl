#version 460

layout(set = 0, binding = 0, std430) buffer main
{
    float _m0;
} main_1;

void main()
{
}

