// Every matrix product, on small whole numbers.
//
// spirv: 1.6
// forms: plain ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(binding = 1, std430) buffer Data { ivec4 cell[4]; vec2 real[4]; };

mat2 advance(const mat2 m, const vec2 p) {
  return transpose(m) * mat2(1.0, 2.0, 0.0, 1.0) + outerProduct(p, p.yx);
}

void main() {
  uint id = gl_LocalInvocationIndex;
  ivec4 v = cell[id];
  vec2 p = vec2(v.xy & 3);
  mat2 m = mat2(p, known.f);
  uint path = 1u;
  for (int i = 0; i < 3; i++) {
    if (((v.z >> i) & 1) != 0) {
      m = advance(m, p);
      path = path * 2u + 1u;
    } else {
      m = m * 2.0;
      path -= known.u.y;
    }
  }
  vec2 q = m * p + p * m;
  v.w = any(greaterThan(q, vec2(40.0))) ? 1 : 0;
  v.z += int(path);
  cell[id] = v;
  real[id] = q * dot(p, vec2(2.0, 1.0));
}
