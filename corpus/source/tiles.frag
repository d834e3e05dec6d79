// A tile pattern, with line information.
//
// spirv: 1.4
// forms: plain
// keep: lines
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(location = 0) flat in ivec4 seed;
layout(location = 0) out vec4 colour;
layout(location = 1) out ivec4 code;

uint tile(const ivec2 p) {
  return uint(p.x ^ p.y) & 3u;
}

void main() {
  ivec2 p = seed.xy;
  vec2 ink = vec2(1.0);
  for (int i = 0; i < 2; i++) {
    if (tile(p) + 1u > 2u) {
      ink = ink * 2.0;
    } else {
      ink.y += 1.0;
    }
    p = (p >> 1) - known.i;
  }
  colour = vec4(dot(ink, known.f));
  code = ivec4(p, p);
}
