// Specialisation constants of each scalar type, and operations on them.
//
// spirv: 1.4
// forms: ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(binding = 1, std430) buffer Data { ivec4 cell[4]; float real[4]; };
layout(constant_id = 0) const int ROUNDS = 3;
layout(constant_id = 1) const uint SALT = 9u;
layout(constant_id = 2) const bool MIRROR = true;
layout(constant_id = 3) const float GAIN = 4.0;
const int LIMIT = (ROUNDS & 3) + 1;

ivec2 turn(const ivec2 p, const int by) {
  return ivec2(p.y - by, p.x * 3);
}

void main() {
  uint id = gl_LocalInvocationIndex;
  ivec4 v = cell[id];
  ivec2 p = v.xy;
  uint hash = SALT * 2u;
  for (int i = 0; i < LIMIT; i++) {
    if (MIRROR != (p.x < 0)) {
      p = turn(p, i);
    } else {
      p = p + known.i;
    }
    hash = (hash << 1u) + uint(p.y);
  }
  bool above = all(greaterThan(p, v.zw));
  cell[id] = ivec4(p, hash, above ? ROUNDS : 1);
  real[id] = dot(vec2(float(hash & 7u), 1.0) * GAIN, known.f) + 2.0;
}
