// Bit fields, carries and extended products, with a return from a loop in main.
//
// spirv: 1.2
// forms: ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(binding = 1, std430) buffer Data { ivec4 cell[4]; float real[4]; };

uint splice(const uint a, const uint b, const int at) {
  return bitfieldInsert(bitfieldReverse(a), bitfieldExtract(b, at & 15, 8), 4, 8);
}

void main() {
  uint id = gl_LocalInvocationIndex;
  uvec4 v = uvec4(cell[id]);
  real[id] = 1.0;
  for (int i = 0; i < 4; i++) {
    uint carry = 0u;
    uint high = 0u;
    uint low = 0u;
    v.x = uaddCarry(v.x, v.y, carry);
    umulExtended(v.x, v.z, high, low);
    if (carry == 1u) {
      v.y = ~high + known.u.y;
    } else {
      v.y = (low | 2u) - v.w;
    }
    v.z = splice(v.z, v.y, bitCount(low) * i - findMSB(high));
    cell[id] = ivec4(v);
    if (all(equal(v.xy & 1u, uvec2(0u)))) return;
    real[id] += dot(vec2(v.xz & 7u) * 2.0, known.f);
  }
}
