// Rounds of integer mixing chosen by a switch, with no boolean, unsigned or floating-point type.
//
// spirv: 1.5
// forms: plain ssa
// uniform: 0 0: (0, 1)
#version 450
layout(binding = 0) uniform Known { ivec2 i; } known;
layout(location = 0) flat in ivec2 block;
layout(location = 1) flat in int secret;
layout(location = 0) out ivec4 code;

void mix_in(inout ivec2 pair, const int key) {
  switch (key & 3) {
    case 0: pair = pair.yx; break;
    case 1: pair ^= pair.yx << 1;
    case 2: pair += key * 3; break;
    default: pair = ~pair;
  }
}

void main() {
  ivec2 pair = block & 255;
  for (int round = 0;; round++) {
    mix_in(pair, (secret & 63) + round);
    switch (round) {
      case 0: continue;
      case 1: pair -= known.i; continue;
    }
    break;
  }
  code = ivec4(pair, (pair | 1).x, secret);
}
