// Votes, ballots, shuffles and scans, on operands that make the subgroup's size immaterial.
//
// spirv: 1.3
// forms: ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(push_constant) uniform Push { int bias; uint mask; } push;
layout(location = 0) flat in ivec4 seed;
layout(location = 0) out vec4 colour;
layout(location = 1) out ivec4 code;

int own(const int value) {
  int fetched = subgroupShuffle(value, gl_SubgroupInvocationID) + subgroupShuffleXor(value, 0u);
  return fetched + subgroupShuffleUp(value, 0u) - subgroupShuffleDown(value, 0u);
}

void main() {
  ivec4 v = seed;
  uint none = subgroupBallot(false).x + subgroupExclusiveAdd(0u) + subgroupXor(0u);
  uint mask = subgroupAnd(push.mask) + subgroupMin(known.u.y) * subgroupMul(1u);
  bool is_odd = subgroupAny((push.bias & 1) == 1) && subgroupOr(push.bias != 3);
  float weight = subgroupMax(float(push.bias & 7)) + subgroupInclusiveAdd(0.0);
  v.x = own(v.x) + subgroupMin(push.bias);
  for (int i = 0; i < 2; i++) {
    if (is_odd) v.y = v.y * 2 + known.i.y;
    weight *= known.f.y;
  }
  code = v + int(mask + none);
  colour = vec4(weight + 1.0);
}
