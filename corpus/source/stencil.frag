// A helper that ends the invocation from a switch, and an early return from main.
//
// spirv: 1.6
// forms: plain ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
#extension GL_EXT_terminate_invocation : require
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(location = 0) flat in ivec4 seed;
layout(location = 0) out vec4 colour;
layout(location = 1) out ivec4 code;

int test(const int mode, const int value) {
  switch (mode & 7) {
    case 0:
      if ((value & 3) == 0) terminateInvocation;
    case 1: return value + 1;
    case 4: return ~value;
    default: break;
  }
  return value * 3;
}

void main() {
  ivec4 v = seed;
  colour = vec4(1.0);
  code = v;
  if (all(equal(v.xy & 1, known.i))) return;
  uint mask = 1u;
  vec2 tint = known.f;
  for (int i = 0; i < 2; i++) {
    v.z = test(v.w >> i, v.z);
    mask = mask * 2u - uint(v.z);
    tint = tint * (v.z < v.x ? 1.0 : 2.0);
  }
  v.x = int(max(mask, known.u.y));
  code = v;
  colour.y = dot(tint, tint);
}
