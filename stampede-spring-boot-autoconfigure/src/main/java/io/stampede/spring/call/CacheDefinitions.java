package io.stampede.spring.call;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.policy.Setting;
import io.stampede.core.policy.SettingValue;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Opens caches with the settings of annotations and properties together. Each method throws a {@code SetupException}
 * for a set-up that cannot work. Each may be called repeatedly, and by several threads at once.
 */
public interface CacheDefinitions {

    /** The cache that a method declares with these attributes, opened if need be. */
    NamedCache define(String name, String method, Map<Setting, SettingValue> attributes);

    /**
     * Opens a cache that no method declares, if its properties turn it off, and otherwise returns null. It takes the
     * caller's spelling of the name, which an environment variable does not keep and which other nodes use.
     */
    @Nullable
    NamedCache defineIfTurnedOff(String name);

    /** Opens the caches that only properties declare. */
    void defineProgrammatic();

    /**
     * Makes sure that an eviction by tag will reach somebody. If no cache on this node has tags, they must belong to
     * other nodes, so this node joins Redis even though it caches nothing there.
     */
    void prepareTagEvictions();

    /** Checks, once every cache is known, that each name under {@code stampede.caches} matches exactly one. */
    void requireAllUsed();
}
