/** What a hit costs, measured with JMH. */
@NullMarked
package io.stampede.benchmarks.hits;

import org.jspecify.annotations.NullMarked;
