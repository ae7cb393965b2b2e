/** What Stampede costs in memory, in delay between nodes, and in work for Redis. */
@NullMarked
package io.stampede.benchmarks.costs;

import org.jspecify.annotations.NullMarked;
