/** Open-loop load on four nodes in front of a slow upstream, through expiries and faults. */
@NullMarked
package io.stampede.benchmarks.rig;

import org.jspecify.annotations.NullMarked;
