// Neighbouring counted loops with affine subscripts, which an optimiser can fuse or split.
//
// spirv: 1.3
// forms: ssa
#version 450
layout(location = 0) flat in ivec4 seed;
layout(location = 0) out ivec4 result;

void main() {
  int a[8] = int[](1, 2, 3, 4, 5, 6, 7, 8);
  int b[8] = int[](8, 7, 6, 5, 4, 3, 2, 1);
  int base = seed.x;
  for (int i = 0; i < 4; i++) {
    a[i + 1] = a[i] + base;
    b[2 * i] = b[i + 2] - 3;
  }
  for (int i = 0; i < 4; i++) {
    b[7 - i] = a[i] * b[0];
  }
  for (int i = 0; i < 4; i++) {
    a[i] = a[3 - i] ^ b[i + 4];
  }
  int row = seed.y & 7;
  result = ivec4(a[row], b[row], a[1] + a[4], b[6] - b[4]);
}
