// 64-bit integers and floats.
//
// spirv: 1.5
// forms: plain ssa
// uniform: 0 0: 0, 1, 1u, 2u, 1.0, 2.0
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 4) in;
layout(binding = 0) uniform Known { int i0, i1; uint u1, u2; float f1, f2; } known;
layout(binding = 1, std430) buffer Data { i64vec2 cell[4]; double real[4]; };

uint64_t churn(const uint64_t state, const uint by) {
  return (state ^ (state >> (by & 31u))) * 0x100000003ul + 1ul;
}

void main() {
  uint id = gl_LocalInvocationIndex;
  i64vec2 v = cell[id];
  uint64_t state = uint64_t(v.x);
  dvec2 sum = dvec2(1.0, 2.0);
  for (int i = 0; i < 3; i++) {
    state = churn(state, id * 2u + known.u1);
    if (int64_t(state) < v.y) {
      v.y -= int64_t(i + 1);
    } else {
      sum = sum * 2.0lf + dvec2(double(uint(state) & 255u));
    }
  }
  v.x = int64_t(state | 1ul);
  cell[id] = v;
  real[id] = dot(sum, dvec2(3.0, 1.0)) + double(v.x > v.y ? 1.0 : 2.0);
}
