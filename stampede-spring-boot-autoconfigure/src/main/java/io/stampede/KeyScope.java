package io.stampede;

import org.jspecify.annotations.Nullable;

/**
 * An optional bean that names the caller's tenant, which then becomes part of every key and tag. A cache opts out with
 * {@code scoped: false}.
 */
@FunctionalInterface
public interface KeyScope {

    /** The current tenant, or null outside any. It is asked on every call, so it should be quick. */
    @Nullable
    String current();
}
