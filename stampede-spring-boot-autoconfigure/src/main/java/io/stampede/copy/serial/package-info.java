/**
 * Reads and restores the private state of the JDK's serializable classes, in memory.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.copy.serial;

import org.jspecify.annotations.NullMarked;
