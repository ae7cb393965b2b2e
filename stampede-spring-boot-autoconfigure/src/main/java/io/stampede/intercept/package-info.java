/** Internal: the aspect, with its annotations, expressions, return types and transactions. */
@NullMarked
package io.stampede.intercept;

import org.jspecify.annotations.NullMarked;
