// Nested switches, an out parameter and push constants.
//
// spirv: 1.5
// forms: plain ssa
// keep: names
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(push_constant) uniform Push { uint style; } push;
layout(location = 0) in ivec4 seed;
layout(location = 0) flat out ivec4 code;
out gl_PerVertex { vec4 gl_Position; };

void corner(const int index, const uint style, out ivec2 offset) {
  offset = ivec2(1, 0);
  switch (index & 3) {
    case 0: offset.y = 3; break;
    case 1:
      switch (style & 3u) {
        case 1u: offset *= 2;
        case 2u: offset.y += 1;
      }
      break;
    case 2: return;
  }
  offset += known.i;
}

void main() {
  ivec2 at = seed.xy & 15;
  for (uint i = 0u; i < 2u; i += 1u) {
    ivec2 offset = ivec2(0);
    corner(seed.z + at.x, push.style - i, offset);
    at += offset;
  }
  vec2 p = vec2(at & 63) * 2.0;
  gl_Position = vec4(p, dot(p, known.f), p.x < p.y ? 1.0 : 2.0);
  code = ivec4(at, seed.zw);
}
