// A histogram. No atomic's result is used, so their order does not matter.
//
// spirv: 1.6
// forms: plain ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(binding = 1, std430) buffer Data { ivec4 cell[4]; float real[4]; };
shared uint bins[4];
shared int greatest;

uint bin(const int value, const int digit) {
  return uint(value >> (digit * 2)) & 3u;
}

void main() {
  uint id = gl_LocalInvocationIndex;
  ivec4 v = cell[id];
  bins[id] = known.u.x;
  if (id == 0u) greatest = 0;
  barrier();
  for (int digit = 0; digit < 3; digit++) {
    uint at = bin(v.x, digit);
    if (at == id) continue;
    atomicAdd(bins[at], id * 2u + 1u);
  }
  atomicMax(greatest, v.y);
  barrier();
  uint count = bins[id];
  v.x = int(count);
  v.y = greatest - v.z;
  cell[id] = v;
  real[id] = float(count & 63u) * (all(notEqual(v.xy, known.i)) ? 1.0 : 2.0);
}
