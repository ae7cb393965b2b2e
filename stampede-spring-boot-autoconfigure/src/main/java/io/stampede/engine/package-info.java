/** Internal: the one read path. It looks up, judges, joins or leads a flight, spends a permit and stores. */
@NullMarked
package io.stampede.engine;

import org.jspecify.annotations.NullMarked;
