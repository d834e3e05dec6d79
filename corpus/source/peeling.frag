// Loops whose branches turn on the counter or on an invariant, for peeling and unswitching, and a
// nest with subscripts in both counters.
//
// spirv: 1.0
// forms: ssa
#version 450
layout(location = 0) flat in ivec4 seed;
layout(location = 0) out ivec4 result;

void main() {
  int sum = seed.x;
  int mixed = seed.y;
  bool odd = (seed.z & 1) == 1;
  for (int i = 0; i < 6; i++) {
    if (i < 2) sum += 3; else sum ^= i;
    if (i == 5) mixed -= sum;
  }
  for (int i = 8; i > 2; i -= 2) {
    if (odd) mixed += i * 4;
  }
  int grid[6] = int[](3, 1, 4, 1, 5, 9);
  for (int i = 0; i < 2; i++) {
    for (int j = 0; j < 3; j++) grid[3 * i + j] += sum;
    for (int j = 0; j < 3; j++) grid[i + j] -= grid[j + 3];
  }
  result = ivec4(sum, mixed, grid[0] + grid[2], grid[seed.w & 3] + grid[4] + grid[5]);
}
