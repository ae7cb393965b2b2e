package io.stampede.spring.method;

import io.stampede.core.cache.NamedCache;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * Finds caches by name. Each method first binds any annotated bean that is still unbound, so a cache is found even if
 * none of its methods has been called yet.
 */
public interface CacheLookup {

    @Nullable
    NamedCache find(String name);

    /** All caches, in order of name. */
    Collection<NamedCache> all();

    /** Makes sure that an eviction by tag reaches the other nodes, even if no cache on this one has tags. */
    void prepareTagEvictions();
}
