/** A small service that uses Stampede. */
@NullMarked
package io.stampede.sample;

import org.jspecify.annotations.NullMarked;
