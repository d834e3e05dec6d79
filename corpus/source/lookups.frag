// Sampling with biases, gradients, offsets and projection; fetching and gathering.
//
// spirv: 1.0
// forms: plain
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(binding = 1) uniform sampler filtering;
layout(binding = 2) uniform texture2D picture;
layout(binding = 3) uniform texture2DArray layers;
layout(binding = 4) uniform textureCube sky;
layout(binding = 5) uniform utexture2D labels;
layout(location = 0) flat in ivec4 seed;
layout(location = 0) out vec4 colour;
layout(location = 1) out uvec4 code;

vec4 sloped(const vec2 at, const vec2 slope) {
  return textureGradOffset(sampler2D(picture, filtering), at, slope, slope.yx, ivec2(1, -1));
}

void main() {
  vec3 at = vec3(seed.xyz & 7) * 0.125 + 1.0;
  vec2 slope = dFdxFine(at.xy) + dFdyCoarse(at.yz) + fwidthFine(at.xz);
  vec4 sum = texture(sampler2DArray(layers, filtering), at, 1.0);
  sum += texture(samplerCube(sky, filtering), at);
  for (int i = 0; i < 2; i++) {
    if (((seed.w >> i) & 1) == known.i.y) {
      sum += sloped(at.xy, slope);
    } else {
      sum -= textureProjLod(sampler2D(picture, filtering), at, known.f.y);
    }
  }
  colour = sum + textureGather(sampler2D(picture, filtering), at.xy, 1);
  code = texelFetch(usampler2D(labels, filtering), ivec2(0), 0) + known.u.x;
}
