/** Internal: turns arguments into keys that compare by content. */
@NullMarked
package io.stampede.key;

import org.jspecify.annotations.NullMarked;
