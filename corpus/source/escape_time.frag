// An escape-time fractal in fixed point, with a discard.
//
// spirv: 1.0
// forms: plain ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(location = 0) flat in ivec4 seed;
layout(location = 0) out vec4 colour;
layout(location = 1) out ivec4 code;

ivec2 square(const ivec2 z) {
  return ivec2(z.x * z.x - z.y * z.y, 2 * z.x * z.y) >> 4;
}

void main() {
  ivec2 c = (seed.xy & 63) - 32;
  ivec2 z = c;
  uint steps = 0u;
  while (steps < 5u) {
    if (any(greaterThan(z * z, ivec2(1024)))) break;
    z = square(z) + c;
    steps += 1u;
  }
  if ((seed.z & 15) == known.i.x) discard;
  vec2 shade = vec2(max(float(steps), 2.0), 1.0);
  if (steps > 2u) {
    shade = shade * 2.0;
  } else {
    shade.y = dot(shade, known.f);
  }
  colour = vec4(shade, shade.yx);
  code = ivec4(z, steps * known.u.y, z.x < z.y ? 1 : 0);
}
