static float2 _6;
static float _8;

struct SPIRV_Cross_Input
{
    float2 _6 : TEXCOORD0;
};

struct SPIRV_Cross_Output
{
    float _8 : SV_Target0;
};

void frag_main()
{
    _8 = fwidth(dot(_6, _6));
}

SPIRV_Cross_Output main(SPIRV_Cross_Input stage_input)
{
    _6 = stage_input._6;
    frag_main();
    SPIRV_Cross_Output stage_output;
    stage_output._8 = _8;
    return stage_output;
}
