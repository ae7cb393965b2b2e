/** The front page's stampedes. An application that uses Stampede needs none of this. */
@NullMarked
package io.stampede.sample.demo;

import org.jspecify.annotations.NullMarked;
