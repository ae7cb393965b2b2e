/** Times cached JPA entities. Only this benchmark has Hibernate on its class path. */
@NullMarked
package io.stampede.benchmarks.entities;

import org.jspecify.annotations.NullMarked;
