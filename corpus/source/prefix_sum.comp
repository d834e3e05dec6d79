// A prefix sum in workgroup memory, with barriers in a loop.
//
// spirv: 1.3
// forms: plain ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(binding = 1, std430) buffer Data { ivec4 cell[4]; float real[4]; };
shared int partial[4];

int combine(const int a, const int b, const bool subtract) {
  int sum = a + min(a, b);
  int difference = a - b;
  return subtract ? difference : sum;
}

void main() {
  uint id = gl_LocalInvocationIndex;
  ivec4 v = cell[id];
  int total = v.x;
  for (uint stride = 1u; stride < 4u; stride *= 2u) {
    partial[id] = total;
    barrier();
    if (id >= stride) {
      total = combine(total, partial[(id - stride) & 3u], v.y < 0);
    } else {
      total ^= known.i.y;
    }
    barrier();
  }
  v.x = total;
  v.z = any(greaterThan(v.zw, v.xy)) ? 1 : 0;
  cell[id] = v;
  real[id] = dot(vec2(float(total & 15), 1.0) * 2.0, known.f);
}
