// Structs, arrays and matrices that move whole between layouts, with OpCopyLogical and OpSelect.
//
// spirv: 1.4
// forms: plain ssa
// uniform: 0 0: (0, 1), (1u, 2u), (1.0, 2.0)
#version 450
layout(local_size_x = 2) in;
layout(binding = 0) uniform Known { ivec2 i; uvec2 u; vec2 f; } known;
struct Entry { int amounts[2]; mat2 basis; uint flags; };
layout(binding = 1, std430, row_major) buffer Data { ivec4 cell[2]; Entry entries[2]; };

Entry posted(const Entry entry, const int amount) {
  return Entry(int[2](entry.amounts[1], entry.amounts[0] + amount), transpose(entry.basis),
               entry.flags * known.u.y + 1u);
}

void main() {
  uint id = gl_LocalInvocationIndex;
  ivec4 v = cell[id];
  Entry entry = entries[id];
  mat2 shear = mat2(1.0, float(v.x & 3), 0.0, 2.0);
  entry.basis = inverse(shear) * determinant(shear);
  for (int i = 0; i < 2; i++) {
    Entry next = posted(entry, v.y);
    bool is_due = ((v.z >> i) & 1) == known.i.y;
    entry = is_due ? next : entry;
  }
  if (entry.amounts[v.w & 1] < 0) entry.basis[1] = known.f;
  entries[id] = entry;
}
