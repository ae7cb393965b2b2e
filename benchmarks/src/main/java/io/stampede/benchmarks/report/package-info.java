/** Reads a command's options and prints its tables. */
@NullMarked
package io.stampede.benchmarks.report;

import org.jspecify.annotations.NullMarked;
