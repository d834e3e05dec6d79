RWByteAddressBuffer _8 : register(u1, space0);
RWByteAddressBuffer _15 : register(u0, space0);

void comp_main()
{
    uint2 _20[1];
    [unroll]
    for (int _0ident = 0; _0ident < 1; _0ident++)
    {
        [unroll]
        for (int _1ident = 0; _1ident < 1; _1ident++)
        {
            _20[_0ident][_1ident] = _15.Load2(_1ident * 8 + _0ident * 8 + 0);
        }
    }
    _8.Store2(0, _20[0]);
}

[numthreads(1, 1, 1)]
void main()
{
    comp_main();
}
