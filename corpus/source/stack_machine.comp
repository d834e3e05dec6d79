// A two-register machine: a switch with fall-through and continue inside a loop.
//
// spirv: 1.5
// forms: plain ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(binding = 1, std430) buffer Data { ivec4 cell[4]; float real[4]; };

uint opcode(const uint program, const int at) {
  return (program >> (at * 3)) & 7u;
}

void main() {
  uint id = gl_LocalInvocationIndex;
  ivec4 v = cell[id];
  uint program = uint(v.x);
  ivec2 r = v.yz;
  float cost = 1.0;
  for (int at = 0; at < 5; at++) {
    switch (opcode(program, at)) {
      case 0u: r.x += r.y;
      case 1u: r = r.yx; break;
      case 2u:
      case 3u: r.y = ~r.x * 3; continue;
      case 4u:
        if (all(lessThan(r, ivec2(0)))) break;
        r -= known.i;
      default: r.x |= 1;
    }
    cost = cost * 2.0 + 1.0;
  }
  cell[id] = ivec4(r, program + 1u, program * 2u);
  real[id] = cost;
}
