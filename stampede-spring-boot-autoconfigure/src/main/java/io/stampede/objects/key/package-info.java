/**
 * Turns a method's arguments into keys, and names the groups that can be evicted as one.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.objects.key;

import org.jspecify.annotations.NullMarked;
