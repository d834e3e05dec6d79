// Reads and writes storage images. Each fragment writes only the texel under it.
//
// spirv: 1.1
// forms: plain
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(binding = 1, rgba8) readonly uniform image2D palette;
layout(binding = 2, r32i) readonly uniform iimage2DArray weights;
layout(binding = 3, r32ui) uniform uimage2D marks;
layout(location = 0) flat in ivec4 seed;
layout(location = 0) out vec4 colour;

int weight(const ivec3 at) {
  return imageLoad(weights, ivec3(uvec3(at) % uvec3(imageSize(weights)))).x;
}

void main() {
  int total = known.i.y;
  for (int layer = 0; layer < 2; layer++) {
    total = total * 2 + weight(ivec3(seed.xy, layer));
  }
  ivec2 here = ivec2(gl_FragCoord.xy);
  if (all(lessThan(here, imageSize(marks)))) {
    imageStore(marks, here, imageLoad(marks, here) + uint(total) + known.u.x);
  }
  colour = imageLoad(palette, ivec2(0)) * float(total & 7) + known.f.x;
}
