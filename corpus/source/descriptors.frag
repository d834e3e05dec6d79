// Arrays of textures, samplers and blocks, and arrays and a matrix in the interface.
//
// spirv: 1.2
// forms: plain
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(binding = 1) uniform sampler filters[2];
layout(binding = 2) uniform texture2D pictures[3];
layout(binding = 3) uniform Material { ivec4 tint; int unused; } materials[2];
layout(location = 0) flat in ivec4 seeds[2];
layout(location = 2) flat in mat2 turn;
layout(location = 0) out vec4 colour;
layout(location = 1) out ivec4 codes[2];

vec4 tap(texture2D picture, sampler filtering, const vec2 at) {
  return textureLod(sampler2D(picture, filtering), at, 1.0);
}

void main() {
  vec2 at = turn * vec2(seeds[0].xy & 3);
  vec4 sum = tap(pictures[2], filters[1], at);
  for (int i = 0; i < 2; i++) {
    sum += textureLod(sampler2D(pictures[i], filters[0]), at, known.f.y);
    codes[i] = seeds[1] + i;
  }
  if (seeds[0].z > known.i.x) {
    codes[1] = materials[0].tint - materials[1].tint * int(known.u.y);
  }
  colour = sum * 2.0;
}
