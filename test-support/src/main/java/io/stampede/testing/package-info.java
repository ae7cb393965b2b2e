/** Real Redis servers on free loopback ports, for tests and benchmarks. */
@NullMarked
package io.stampede.testing;

import org.jspecify.annotations.NullMarked;
