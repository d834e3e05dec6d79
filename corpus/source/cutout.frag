// Demotion and termination by their extensions, relaxed precision, and interpolation.
//
// spirv: 1.4
// forms: plain ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_EXT_terminate_invocation : require
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(location = 0) flat in ivec4 seed;
layout(location = 1) in vec2 place;
layout(location = 0) out mediump vec4 colour;
layout(location = 1) out ivec4 code;

mediump vec2 fade(const mediump vec2 tint, const int holes) {
  if ((holes & 15) == 9) demote;
  return tint * 0.5 + tint.yx;
}

void main() {
  vec2 near = interpolateAtOffset(place, vec2(0.25)) - interpolateAtCentroid(place);
  mediump vec2 tint = vec2(seed.xy & 3) + known.f;
  ivec4 v = seed;
  for (int i = 0; i < 2; i++) {
    tint = fade(tint, v.z >> i);
    v.x = v.x * 2 + known.i.y;
  }
  if (helperInvocationEXT()) v.y = 0;
  if ((uint(v.w) & 15u) == known.u.y + 5u) terminateInvocation;
  colour = vec4(tint, near);
  code = v;
}
