// 16-bit values in a buffer, and arithmetic that crosses between 16, 32 and 64 bits.
//
// spirv: 1.3
// forms: ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_16bit_storage : require
layout(local_size_x = 2) in;
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
layout(binding = 1, std430) buffer Data { ivec4 cell[2]; f16vec2 halves[2]; u16vec2 shorts[2]; };

int64_t scaled(const int64_t value, const uint16_t by) {
  return value * 3l - (int64_t(by) << 33);
}

void main() {
  uint id = gl_LocalInvocationIndex;
  ivec4 v = cell[id];
  u16vec2 pair = shorts[id];
  int64_t total = int64_t(v.x) + 1l;
  dvec2 exact = dvec2(v.yz & 7) + 0.5lf;
  for (int i = 0; i < 2; i++) {
    total = scaled(total, pair[i]);
    if (total < 0l || exact.x >= exact.y) {
      exact = exact.yx * 2.0lf - double(known.f.x);
      pair.x += 1us;
    }
  }
  halves[id] = f16vec2(vec2(exact)) * 2.0hf;
  shorts[id] = pair / 2us + uint16_t(known.u.y);
  cell[id] = ivec4(unpack32(total), int(exact.x), int(uint64_t(total) % 7ul) + known.i.y);
}
