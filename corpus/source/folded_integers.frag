// Integer operations whose operands are all constants in SSA form.
//
// spirv: 1.3
// forms: ssa
#version 450
layout(location = 0) out ivec4 signs;
layout(location = 1) out uvec4 bits;
layout(location = 2) out ivec4 parts;

void main() {
  int a = -37, b = 5, c = 22;
  uint x = 0x80F1u, y = 3u;
  ivec2 p = ivec2(9, -4), q = ivec2(2, 6);
  int table[3] = int[](11, 13, 17);
  signs = ivec4(a / b + c % b, (a >> b) - abs(a) * sign(a), clamp(a, -b, c) + min(a, b) - max(b, c),
                findMSB(a) + findLSB(c) + bitCount(b));
  bits = uvec4((x << y) | (x >> y), (x / y) ^ (x % y), ~x & bitfieldReverse(x),
               bitfieldInsert(x, y, b, 2) + bitfieldExtract(x, 4, b));
  ivec2 r = (p * q - p.yx) << q;
  parts = ivec4(mix(r, -q, greaterThan(p, q)), table[y - 1u], (x > y) != (a <= b) ? float(c) : float(y));
}
