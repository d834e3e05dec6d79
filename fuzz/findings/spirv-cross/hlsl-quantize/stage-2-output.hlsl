static float _6;

struct SPIRV_Cross_Output
{
[[vk::location(0)]]     float _6 : TEXCOORD0;
};

void vert_main()
{
    _6 = unpackHalf2x16(packHalf2x16(vec2(0.0f))).x;
}

SPIRV_Cross_Output main()
{
    vert_main();
    SPIRV_Cross_Output stage_output;
    stage_output._6 = _6;
    return stage_output;
}
