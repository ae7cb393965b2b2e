/**
 * Looks into Hibernate's sessions, and gives copies of entities lazy relations of their own.
 *
 * <p>This package is internal: any release may change it.
 */
@NullMarked
package io.stampede.spring.jpa;

import org.jspecify.annotations.NullMarked;
