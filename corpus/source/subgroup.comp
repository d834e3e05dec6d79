// Subgroup operations on values that all invocations share, so any subgroup size gives one result.
//
// spirv: 1.3
// forms: plain
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 4) in;
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(binding = 1, std430) buffer Data { ivec4 cell[4]; float real[4]; };
layout(push_constant) uniform Push { int bias; uint mask; } push;

int fold(const ivec2 p, const int bias) {
  return p.x * bias - p.y;
}

void main() {
  uint id = gl_LocalInvocationIndex;
  int bias = subgroupMax(push.bias + known.i.y);
  uint mask = subgroupOr(push.mask * 2u) + subgroupBroadcastFirst(known.u.y);
  bool negative = subgroupAll(bias < 0);
  ivec4 v = cell[id];
  vec2 weight = vec2(1.0, 2.0);
  for (int i = 0; i < 3; i++) {
    if ((uint(v.z) & mask & 12u) != 0u) {
      v.x = fold(v.xy, bias);
      weight = weight * 2.0;
    } else {
      v.y ^= negative ? i : 1;
    }
    v.z >>= 1u;
  }
  cell[id] = v;
  real[id] = dot(weight, known.f) + 1.0;
}
