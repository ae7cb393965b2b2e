/** Binds the properties and declares the beans. This package is internal: any release may change it. */
@NullMarked
package io.stampede.autoconfigure;

import org.jspecify.annotations.NullMarked;
