// A chain of helpers, a constant table and an endless loop that a counter breaks.
//
// spirv: 1.2
// forms: plain ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(location = 0) in ivec4 seed;
layout(location = 0) flat out ivec4 code;
out gl_PerVertex { vec4 gl_Position; };

uint hash(const uint x) {
  return (x ^ (x >> 7u)) * 0x9e3779b1u + 1u;
}

int height(const ivec2 p, const int gains[3], const int octave) {
  return int(hash(uint(p.x) - hash(uint(p.y))) & 7u) * gains[octave];
}

void main() {
  ivec2 p = seed.xy + gl_VertexIndex;
  int total = known.i.x;
  int octave = 0;
  while (true) {
    total += height(p, int[3](4, 2, 1), octave);
    if (++octave >= 3) break;
    p = p * 2;
  }
  vec2 ground = vec2(float(clamp(total, 1, 63)), 1.0);
  if (all(greaterThan(p, seed.zw))) {
    ground = ground * 2.0;
  } else {
    ground.y = dot(ground, known.f);
  }
  gl_Position = vec4(ground, ground.x >= 24.0 ? 1.0 : 2.0, 1.0);
  code = ivec4(p, total, known.u.y * 2u);
}
