// Blending with matrices that are not square.
//
// spirv: 1.0
// forms: plain ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(location = 0) in ivec4 seed;
layout(location = 0) flat out ivec4 code;
out gl_PerVertex { vec4 gl_Position; };

vec3 pose(const mat2x3 bone, const vec2 p, const float weight) {
  return (bone * weight) * p;
}

void main() {
  vec2 p = vec2(seed.xy & 3);
  vec3 axis = vec3(p, 1.0);
  mat2x3 bone = outerProduct(axis, known.f);
  vec3 sum = axis * 2.0;
  uint used = 1u;
  for (int i = 0; i < 3; i++) {
    int weight = (seed.z >> (i * 2)) & 3;
    if (weight == 0) continue;
    sum += pose(bone, p, float(weight));
    used = used * 2u + known.u.x;
  }
  mat2 metric = transpose(bone) * bone;
  if (any(lessThan(seed.zw, known.i))) {
    p = sum * bone;
  } else {
    p = p * metric;
  }
  gl_Position = vec4(p, dot(sum, axis), used > 3u ? 1.0 : 2.0);
  code = seed - int(used);
}
