// Strided updates of a runtime array, steered by push constants.
//
// spirv: 1.2
// forms: plain ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(binding = 1, std430) buffer Data { float real[4]; uint words[]; };
layout(push_constant) uniform Push { uint key; int mode; } push;

void scramble(inout uint word, const uint key) {
  word = (word ^ key) * 5u + (word >> 2u);
}

void main() {
  uint id = gl_LocalInvocationIndex;
  uint count = uint(words.length());
  vec2 tally = vec2(1.0, 2.0);
  for (uint at = id; at < 12u; at += 4u) {
    if (at >= count) break;
    uint word = words[at];
    if (((push.mode + int(at)) & 1) == 0) {
      scramble(word, push.key);
      tally.x += 1.0;
    } else {
      word = ~word - known.u.y;
      tally = tally * 2.0;
    }
    scramble(word, word > push.key ? 1u : 2u);
    words[at] = word;
  }
  real[id] = dot(tally, known.f);
}
