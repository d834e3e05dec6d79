// Rounding, clamping, packing and the search for bits, on values that they treat exactly.
//
// spirv: 1.1
// forms: ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(local_size_x = 2) in;
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(binding = 1, std430) buffer Data { ivec4 cell[2]; vec4 real[2]; uvec2 words[2]; };

float rounded(const float x) {
  return floor(x) + ceil(x) * 2.0 + trunc(x) - roundEven(x) + round(x + 0.125) + fract(x);
}

void main() {
  uint id = gl_LocalInvocationIndex;
  ivec4 v = cell[id];
  float x = float((v.x & 63) - 32) * 0.25;
  vec4 ends = vec4(v & 1);
  vec4 r = unpackUnorm4x8(packUnorm4x8(ends)) - unpackSnorm4x8(packSnorm4x8(-ends));
  for (int i = 0; i < 2; i++) {
    if (x != 0.0 && !isnan(x) && !isinf(x)) {
      r.x += rounded(x) * sign(x) + ldexp(abs(x), i);
    }
    r.y = clamp(r.y - known.f.y, -2.0, 2.0) + step(1.0, x) + min(x, 1.0) * max(x, 0.0);
    x = -x + 1.0;
  }
  r.zw += unpackHalf2x16(packHalf2x16(vec2(x, 2.0))) + unpackUnorm2x16(packUnorm2x16(ends.xy));
  uint u = uint(v.w);
  real[id] = r;
  words[id] = uvec2(packSnorm2x16(ends.zw), clamp(u, 1u, 9u) + min(u, known.u.y) + uint(abs(x)));
  cell[id] = ivec4(findLSB(v.x) + findMSB(v.y) * findMSB(u), sign(v.y) + abs(v.z >> 1),
                   clamp(v.z, -4, 4) + min(v.w, known.i.y), bitfieldExtract(v.w, 2, 5));
}
