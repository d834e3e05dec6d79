// Euclid's algorithm and signed division, with guarded divisors.
//
// spirv: 1.1
// forms: plain ssa
// uniform: 1 0: 0, 1, 1u, 2u, 1.0, 2.0
#version 450
layout(local_size_x = 4) in;
layout(set = 1, binding = 0) uniform Known { int i0, i1; uint u1, u2; float f1, f2; } known;
layout(binding = 1, std430) buffer Data { ivec4 cell[4]; float real[4]; };

int quotient(const int a, const int b) {
  int result = a;
  // Leaves out -1 as well as 0, as the least int over -1 overflows.
  if (b != 0 && b != -1) result = a / b;
  return result;
}

void main() {
  uint id = gl_LocalInvocationIndex;
  ivec4 v = cell[id];
  uint a = uint(v.x) & 63u;
  uint b = uint(v.y) & 15u;
  int rounds = 0;
  while (b != 0u && rounds < 5) {
    uint rest = a % b;
    a = b;
    b = rest;
    rounds += 1;
  }
  v.x = int(a * 2u - known.u1 + b / (a | 1u));
  v.y = quotient(v.z, (v.w & 7) - 3);
  v.z = quotient(v.w, rounds);
  cell[id] = v;
  real[id] = float(rounds) * 2.0 + (a > 1u ? 1.0 : 2.0);
}
