package io.stampede.spring.adopt;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.store.Backend;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the properties say about adoption. */
public interface AdoptionSettings {

    /**
     * An adopted cache as the engine knows it.
     *
     * @param hasTtl whether the user has set a {@code ttl}. If not, the policy has the cache's own expiry, or a stand-in.
     * @param copies where to keep copies of the values, or null if {@code near-cache} is off
     */
    record AdoptedDefinition(
            NamedCache cache, boolean hasTtl, @Nullable Backend copies) {}

    boolean adoptsAny();

    boolean adopts(String name);

    /** The adopted names that have properties of their own, as they are written. */
    Set<String> configuredNames();

    /** Whether the user has said, with {@code mode}, that all nodes see this cache's entries. */
    boolean isDeclaredShared(String name);

    /** Throws a {@code SetupException} if the cache's properties cannot work. */
    void check(String name);

    /** Opens the cache. {@code expiry} is how long the application's cache keeps every entry, if that is known. */
    AdoptedDefinition open(String name, boolean shared, @Nullable Duration expiry);
}
