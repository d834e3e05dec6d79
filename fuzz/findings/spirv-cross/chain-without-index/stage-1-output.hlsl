RWByteAddressBuffer _9 : register(u0, space0);

void comp_main()
{
    if (!false)
    {
        uint _20 = gl_LocalInvocationIndex | 0u;
    }
}

[numthreads(1, 1, 1)]
void main()
{
    comp_main();
}
