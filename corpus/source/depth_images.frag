// Depth comparisons from separate textures, a multisampled image, and queries.
//
// spirv: 1.3
// forms: ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(binding = 1) uniform samplerShadow comparing;
layout(binding = 2) uniform sampler filtering;
layout(binding = 3) uniform texture2D sun;
layout(binding = 4) uniform textureCube lamp;
layout(binding = 5) uniform texture2DArray layers;
layout(binding = 6) uniform texture2DMS edges;
layout(location = 0) flat in ivec4 seed;
layout(location = 0) out vec4 colour;
layout(location = 1) out ivec4 code;

float lit(const vec3 at) {
  return textureLod(sampler2DShadow(sun, comparing), at, 0.0);
}

void main() {
  vec4 at = vec4(seed & 7) * 0.125 + 1.0;
  vec4 light = textureGather(sampler2DShadow(sun, comparing), at.xy, 0.5);
  light.x += texture(samplerCubeShadow(lamp, comparing), at);
  light.y += textureProj(sampler2DShadow(sun, comparing), at);
  int samples = textureSamples(sampler2DMS(edges, filtering));
  ivec2 corner = textureSize(sampler2DMS(edges, filtering)) - 1;
  for (int i = 0; i < 2; i++) {
    if (i >= samples) break;
    light += texelFetch(sampler2DMS(edges, filtering), corner, i) * lit(at.xyz * known.f.y);
  }
  colour = light;
  code = ivec4(textureSize(sampler2DArray(layers, filtering), 0),
               textureQueryLevels(sampler2DArray(layers, filtering)) + known.i.y);
}
