/** Internal: what an operator sees. The endpoint, its advice, the meters and the page. */
@NullMarked
package io.stampede.actuate;

import org.jspecify.annotations.NullMarked;
