// Nested switches around vector arithmetic, with no boolean type.
//
// spirv: 1.3
// forms: plain ssa
// uniform: 0 0: (0, 1), (1.0, 2.0)
#version 450
layout(binding = 0) uniform Known { ivec2 i; vec2 f; } known;
layout(location = 0) in ivec4 order;
layout(location = 0) flat out ivec2 price;
out gl_PerVertex { vec4 gl_Position; };

int rate(const int band, const int amount) {
  int due = amount;
  switch (band & 3) {
    case 0: due *= 2; break;
    case 1:
      switch (amount & 1) {
        case 0: due -= 1; break;
        default: return 0;
      }
      break;
    case 3: due |= 8;
  }
  return due + 1;
}

void main() {
  ivec4 small = order & 31;
  price = ivec2(rate(small.x, small.y), rate(small.z, small.w) - known.i.x);
  vec2 shift = vec2(price) * 2.0 + known.f;
  gl_Position = vec4(shift, dot(shift, vec2(1.0, 2.0)), 1.0);
}
