// Combined samplers: depth comparison, projection, a cube map and offsets.
//
// spirv: 1.1
// forms: ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(binding = 1) uniform sampler2DShadow depths;
layout(binding = 2) uniform sampler2D picture;
layout(binding = 3) uniform samplerCube sky;
layout(location = 0) flat in ivec4 seed;
layout(location = 0) out vec4 colour;
layout(location = 1) out ivec4 code;

float lit(const vec3 at, const int by) {
  return textureLod(depths, at + float(by) * 0.125, 0.0);
}

void main() {
  vec3 at = vec3(seed.xyz & 3) * 0.125;
  vec4 base = textureProj(picture, vec3(at.xy, 2.0));
  base += textureOffset(picture, at.yz, ivec2(1, 0));
  base += texture(sky, at + 1.0);
  float light = known.f.x;
  uint used = 1u;
  for (int y = 0; y < 2; y++) {
    for (int x = 0; x < 2; x++) {
      int bit = y * 2 + x;
      if (((seed.w >> bit) & 1) == 0) continue;
      light += lit(at, bit);
      used = used * 2u + known.u.x;
    }
  }
  bool inside = all(greaterThanEqual(seed.xy, known.i));
  colour = base * (inside ? light : 1.0);
  code = seed - int(used);
}
