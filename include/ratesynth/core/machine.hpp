#pragma once

#include <cstdint>

namespace ratesynth {

/// What this node's ranks can have together: the machine's memory, or the lowest limit on the way
/// from this process's cgroup to the root, which is how Slurm and containers set one.
int64_t node_memory_bytes();
/// Of `ulimit -v`.
int64_t address_space_bytes();
/// Of `ulimit -f`.
int64_t file_size_limit_bytes();
int64_t peak_resident_bytes();
/// The processor time of the calling thread so far.
int64_t processor_nanoseconds();

}  // namespace ratesynth
