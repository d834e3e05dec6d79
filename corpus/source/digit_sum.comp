// Unsigned arithmetic with no floating-point type, which steps must declare.
//
// spirv: 1.2
// forms: ssa
// uniform: 0 0: (1u, 2u)
#version 450
layout(local_size_x = 2) in;
layout(binding = 0) uniform Known { uvec2 u; } known;
layout(binding = 1) buffer Data { uint value[2]; } data;

uint digit_sum(const uint number) {
  uint sum = 0u;
  for (uint rest = number & 0xFFFFu; rest != 0u; rest >>= 4u) {
    if ((rest & 1u) == 1u) sum += rest & 15u;
    else sum ^= 2u;
  }
  return sum;
}

void main() {
  uint lane = gl_LocalInvocationIndex & 1u;
  data.value[lane] = digit_sum(data.value[lane]) * known.u.y + known.u.x;
}
