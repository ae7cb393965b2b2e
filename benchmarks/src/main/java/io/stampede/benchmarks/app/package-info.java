/** One small Spring Boot application, cached by Stampede or by one of its peers. */
@NullMarked
package io.stampede.benchmarks.app;

import org.jspecify.annotations.NullMarked;
