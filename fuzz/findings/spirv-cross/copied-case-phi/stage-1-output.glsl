#version 460
layout(local_size_x = 1, local_size_y = 1, local_size_z = 1) in;

void main()
{
    switch (0u)
    {
        case 3u:
        {
            bool _13;
            bool _13_copy;
            bool _14;
            _13 = true;
            _14 = true;
            for (;;)
            {
                _13_copy = _13;
                _13 = _14;
                _14 = _13_copy;
            }
            break; // unreachable workaround
        }
        case 2u:
        {
            bool _13;
            bool _14;
            _13 = true;
            _14 = true;
            for (;;)
            {
                _13_copy = _13;
                _13 = _14;
                _14 = _13_copy;
            }
            break; // unreachable workaround
        }
    }
}

