static float4 main;
static float4 _8;

struct SPIRV_Cross_Input
{
[[vk::location(0)]]     float4 main : TEXCOORD0;
};

struct SPIRV_Cross_Output
{
    float4 _8 : SV_Target0;
};

void frag_main()
{
    _8 = main;
}

SPIRV_Cross_Output main(SPIRV_Cross_Input stage_input)
{
    main = stage_input.main;
    frag_main();
    SPIRV_Cross_Output stage_output;
    stage_output._8 = _8;
    return stage_output;
}
