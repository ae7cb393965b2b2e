/** Internal: properties, wiring and failure analysis. */
@NullMarked
package io.stampede.autoconfigure;

import org.jspecify.annotations.NullMarked;
