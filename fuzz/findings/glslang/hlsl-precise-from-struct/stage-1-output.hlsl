struct _10
{
    int3 _m0;
    float _m1;
};

static const _10 _14 = { int3(0, 0, 0), 0.0f };

static uint _7;

struct SPIRV_Cross_Output
{
    uint _7 : SV_Target0;
};

_10 _26(uint _27)
{
    return _14;
}

void frag_main()
{
    float _17;
    float _18 = _17;
    _10 _20 = _26(_7);
    _17 = _20._m1;
    precise float _23 = 0.0f - _18;
    _7 = 0u + uint(_20._m0.x);
}

SPIRV_Cross_Output main()
{
    frag_main();
    SPIRV_Cross_Output stage_output;
    stage_output._7 = _7;
    return stage_output;
}
