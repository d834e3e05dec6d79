// Derivatives and implicit-level sampling, then a demotion inside a loop.
//
// spirv: 1.6
// forms: plain ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
#extension GL_EXT_demote_to_helper_invocation : require
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(binding = 1) uniform sampler filtering;
layout(binding = 2) uniform texture2D picture;
layout(location = 0) flat in ivec4 seed;
layout(location = 0) out vec4 colour;
layout(location = 1) out ivec4 code;

vec2 slope(const vec2 p, const float gain) {
  return (dFdx(p) + dFdy(p)) * gain;
}

void main() {
  vec2 uv = gl_FragCoord.xy * 0.125;
  vec4 texel = texture(sampler2D(picture, filtering), uv);
  vec2 edge = slope(uv, 2.0);
  edge.x += fwidth(uv.y);
  ivec4 v = seed;
  uint hits = 1u;
  for (int i = 0; i < 3; i++) {
    int digit = (v.x >> (i * 4)) & 15;
    if (digit == known.i.y) {
      demote;
    } else {
      hits = hits * 2u + uint(digit);
    }
  }
  v.y = all(lessThan(v.zw, known.i)) ? 1 : 0;
  v.z -= int(hits);
  colour = texel * dot(edge, known.f) + 1.0;
  code = v;
}
