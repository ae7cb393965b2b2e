/** Stampede's whole public API. Every package below this one is internal. */
@NullMarked
package io.stampede;

import org.jspecify.annotations.NullMarked;
