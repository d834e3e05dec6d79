// Counted loops to unroll, fuse, split, peel and unswitch, with invariants to hoist.
//
// spirv: 1.0
// forms: plain ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 1) in;
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(binding = 1, std430) buffer Data { ivec4 cell; float real; };

int weigh(const int value, const int place) {
  return value * (place + 1);
}

void main() {
  ivec4 v = cell;
  int a[6];
  int b[6];
  for (int i = 0; i < 6; i++) {
    a[i] = v.x + i;
    b[i] = v.y * v.z - i;
  }
  for (int i = 0; i < 6; i++) a[i] += b[i];
  bool is_flipped = known.i.y < known.i.x;
  for (int i = 1; i <= 5; i += 2) {
    if (i < 2) b[i] = a[i - 1];
    if (is_flipped) a[i] = -a[i];
  }
  int sum = 0;
  [[unroll]] for (int row = 2; row > 0; row--) {
    [[unroll]] for (uint column = 0u; column < 3u; column++) {
      sum += weigh(a[2 * row + 1], row) ^ b[column];
    }
  }
  cell.w = sum;
  real = float(sum & 15) * 2.0 + known.f.x;
}
