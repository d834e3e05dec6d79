// 8-bit and 16-bit arithmetic on values from a 32-bit buffer.
//
// spirv: 1.5
// forms: plain
// uniform: 0 0: 0, 1, 1u, 2u, 1.0, 2.0
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 4) in;
layout(binding = 0) uniform Known { int i0, i1; uint u1, u2; float f1, f2; } known;
layout(binding = 1, std430) buffer Data { ivec4 cell[4]; float real[4]; };

uint8_t blend(const uint8_t a, const uint8_t b) {
  return (a & b) + ((a ^ b) >> 1u);
}

void main() {
  uint id = gl_LocalInvocationIndex;
  ivec4 v = cell[id];
  i16vec2 pair = i16vec2(v.xy);
  uint8_t level = uint8_t(v.z);
  float16_t weight = 1.0hf;
  for (int i = 0; i < 3; i++) {
    level = blend(level, uint8_t(pair.x));
    if (pair.x < pair.y) {
      pair = pair.yx * -3s;
      weight = weight * 2.0hf;
    } else {
      pair.y -= int16_t(int8_t(level));
      weight += 1.0hf;
    }
  }
  cell[id] = ivec4(pair, uint(level) * 2u, uint(uint16_t(v.w) + 7us) - known.u1);
  real[id] = float(weight) * 2.0 + 1.0;
}
