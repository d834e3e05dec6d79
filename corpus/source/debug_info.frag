// A loop and a call, with non-semantic debug information.
//
// spirv: 1.3
// forms: plain
// keep: debug-info
#version 450
layout(location = 0) flat in uint seed;
layout(location = 0) out uint code;

uint halve(uint n) {
  return (n >> 1u) + 3u;
}

void main() {
  uint n = seed;
  for (uint i = 0u; i < 2u; i++) {
    if ((n & 1u) == 0u) n = halve(n);
  }
  code = n;
}
