#version 450
// Loops of the usual kinds: a hash, a sort of a local array, sums of vectors from a buffer, and a
// reduction in shared memory. Their lengths depend on no input.
layout(local_size_x = 64) in;
layout(std430, binding = 0) readonly buffer Given { uint keys[64]; vec4 points[64]; };
layout(std430, binding = 1) writeonly buffer Results { uint hashes[64]; vec4 pulls[64]; uint total; };
shared uint partial[64];

uint scramble(uint state) {
    state ^= state << 13;
    state ^= state >> 17;
    return state * 747796405u + 2891336453u;
}

void main() {
    uint me = gl_LocalInvocationIndex;
    uint state = keys[me] + me;
    uint sorted[12];
    for (int i = 0; i < 12; i++) {
        for (int turn = 0; turn < 8; turn++) state = scramble(state);
        sorted[i] = state % 1000u;
    }
    for (int i = 0; i < 11; i++) {
        for (int j = 0; j < 11 - i; j++) {
            if (sorted[j] > sorted[j + 1]) {
                uint larger = sorted[j];
                sorted[j] = sorted[j + 1];
                sorted[j + 1] = larger;
            }
        }
    }
    hashes[me] = sorted[me % 12u];

    vec4 own = points[me], pull = vec4(0);
    for (uint other = 0; other < 32; other++) {
        vec4 apart = points[(me + other) & 63u] - own;
        pull += apart * min(0.25, dot(apart, apart) * 0.125);
    }
    pulls[me] = pull;

    partial[me] = state;
    for (uint reach = 32; reach > 0; reach >>= 1) {
        barrier();
        if (me < reach) partial[me] += partial[me + reach];
    }
    if (me == 0) total = partial[0];
}
