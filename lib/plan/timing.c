#include "plan/timing.h"

uint64_t rotation_turn_ns(Rotation rotation, size_t slot, uint64_t slice_ns) {
    if (!rotation.weights)
        return slice_ns;
    /* A turn much shorter than the shortest slice would be dropped as too short to scale. */
    return MAX((uint64_t)((double)slice_ns * rotation.weights[slot]), MIN(slice_ns, NS_PER_MS));
}

bool rotation_has_turns(Rotation rotation) {
    return rotation.n_slots > 1 || (rotation.n_slots == 1 && rotation.duty < 1);
}

size_t rotation_turns_per_round(Rotation rotation) {
    if (!rotation_has_turns(rotation))
        return 1;
    return rotation.n_slots + (rotation.duty < 1) + (rotation.duty <= MAX_SPLIT_DUTY);
}

uint64_t rotation_with_duty(Rotation rotation, uint64_t busy_ns) {
    return (uint64_t)MIN((double)busy_ns / rotation.duty, 0x1p60);
}

uint64_t rotation_mean_round_ns(Rotation rotation, uint64_t slice_ns) {
    return rotation_has_turns(rotation) ? rotation_with_duty(rotation, rotation.n_slots * slice_ns)
                                        : STEADY_ROUND_NS;
}
