// Bubble sort: nested loops over an inout array, left early once it is sorted.
//
// spirv: 1.3
// forms: plain ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(binding = 1, std430) buffer Data { ivec4 cell[4]; float real[4]; };

bool order(inout int a[4], const int i) {
  int low = a[i];
  int high = a[i + 1];
  if (low <= high) return false;
  a[i] = high;
  a[i + 1] = low;
  return true;
}

void main() {
  uint id = gl_LocalInvocationIndex;
  ivec4 v = cell[id];
  int a[4] = int[4](v.x, v.y, v.z * known.i.y, v.w);
  uint swaps = 1u;
  for (int pass = 0; pass < 3; pass++) {
    uint before = swaps;
    for (int i = 0; i < 3 - pass; i++) {
      swaps += order(a, i) ? 2u : 0u;
    }
    if (swaps == before) break;
  }
  cell[id] = ivec4(a[0], a[1], a[2], a[3]);
  real[id] = dot(vec2(float(swaps), 1.0) * 2.0, known.f);
}
