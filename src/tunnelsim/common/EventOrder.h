#pragma once

namespace tunnelsim {

// The order of a host's work within one instant, as on one core. Packets that the kernel passes on come first, with the
// default priority of 0.

/// What the kernel puts off until it has handled the packets that have arrived.
constexpr short DEFERRED_KERNEL_PRIORITY = 1;
/// A program runs until it has to wait, and only then the next one that was woken.
constexpr short RUNNING_PRIORITY = 2;
constexpr short WOKEN_PRIORITY = 3;

} // namespace tunnelsim
