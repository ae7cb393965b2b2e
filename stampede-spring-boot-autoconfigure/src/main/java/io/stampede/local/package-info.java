/** Internal: the store and the budget of one process. */
@NullMarked
package io.stampede.local;

import org.jspecify.annotations.NullMarked;
