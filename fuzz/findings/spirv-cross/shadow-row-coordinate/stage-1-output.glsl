#version 460
layout(local_size_x = 1, local_size_y = 1, local_size_z = 1) in;

layout(set = 0, binding = 1, std430) buffer _5_7
{
    float _m0;
} _7;

layout(set = 0, binding = 0) uniform sampler1DShadow _13;

void main()
{
    _7._m0 = textureGrad(_13, vec2(0.0, 0.0), 0.0, 0.0);
}

