// Sampling with one, two and three coordinates, from separate textures and a sampler.
//
// spirv: 1.3
// forms: plain ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(binding = 1) uniform sampler filtering;
layout(binding = 2) uniform texture1D ramp;
layout(binding = 3) uniform texture2D picture;
layout(binding = 4) uniform texture3D volume;
layout(location = 0) flat in ivec4 seed;
layout(location = 0) out vec4 colour;
layout(location = 1) out ivec4 code;

vec4 tap(const vec2 at, const float level) {
  return textureLod(sampler2D(picture, filtering), at, level);
}

void main() {
  vec3 at = vec3(seed.xyz & 7) * 0.125;
  vec4 sum = texture(sampler1D(ramp, filtering), at.x);
  sum += texture(sampler3D(volume, filtering), at);
  uint taps = known.u.x;
  for (int i = 0; i < 3; i++) {
    if (((seed.w >> i) & 1) == 0) {
      taps = taps * 2u;
      continue;
    }
    sum += tap(at.xy, i > 1 ? 1.0 : 2.0);
    taps -= 1u;
  }
  colour = sum * dot(at.yz, known.f);
  code = seed - int(taps);
}
