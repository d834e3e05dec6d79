// A search that returns from inside nested loops.
//
// spirv: 1.4
// forms: plain ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(binding = 1, std430) buffer Data { ivec4 cell[4]; float real[4]; };

int find(const ivec4 rows, const int wanted) {
  for (int row = 0; row < 3; row++) {
    int column = 0;
    do {
      if (((rows[row] >> (column * 3)) & 7) == wanted) return row * 3 + column;
      column++;
    } while (column < 3);
  }
  return -1;
}

void main() {
  uint id = gl_LocalInvocationIndex;
  ivec4 v = cell[id];
  int first = find(v, v.w & 7);
  int second = find(v.wzyx, known.i.y);
  vec2 weight = vec2(1.0, 2.0);
  uint score = id + 1u;
  if (first > second) {
    score = score * 2u;
    weight = weight * 2.0;
  } else {
    score = score - known.u.y;
  }
  cell[id] = ivec4(first, abs(second), score, first < 0 ? 0 : 1);
  real[id] = dot(weight, known.f) + 1.0;
}
