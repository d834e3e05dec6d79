struct _6
{
    bool _m0;
};

void comp_main()
{
    _6 _11;
    do
    {
        _11 = { false };
        break;
    } while(false);
}

[numthreads(1, 1, 1)]
void main()
{
    comp_main();
}
