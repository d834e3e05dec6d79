// Collatz steps: a loop with a break and a helper with two returns.
//
// spirv: 1.0
// forms: plain ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(binding = 1, std430) buffer Data { ivec4 cell[4]; float real[4]; };

uint next(const uint n) {
  if ((n & 1u) == 0u) return n >> 1u;
  return n * 3u + 1u;
}

void main() {
  uint id = gl_LocalInvocationIndex;
  ivec4 v = cell[id];
  uint n = uint(v.x & 15) + known.u.x;
  int steps = known.i.x;
  vec2 path = vec2(1.0, 2.0);
  for (int i = 0; i < 6; i++) {
    if (n < 2u) break;
    n = next(n);
    steps += max(v.y, i);
    path = path.yx * 2.0 + vec2(1.0);
  }
  bool odd = any(equal(v.zw & 1, ivec2(1)));
  v.x = odd ? steps : 1;
  v.y = int(next(n - 2u));
  cell[id] = v;
  real[id] = dot(path, known.f);
}
