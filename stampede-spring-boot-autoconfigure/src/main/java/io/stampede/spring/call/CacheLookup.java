package io.stampede.spring.call;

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

    /** See {@link CacheDefinitions#prepareTagEvictions}. */
    void prepareTagEvictions();
}
