package io.stampede.intercept;

import io.stampede.engine.NamedCache;
import io.stampede.policy.Setting;
import io.stampede.policy.SettingValue;
import java.util.Map;

/** Joins what annotations say with what properties say. Each method throws a {@code SetupException} on a bad set-up. */
public interface CacheDefinitions {

    /** The cache that a method declares with these attributes. */
    NamedCache define(String name, String method, Map<Setting, SettingValue> attributes);

    /** Opens the caches that only properties declare. */
    void defineProgrammatic();

    /** Tags are about to be evicted. If no cache here has any, they are other nodes', so Redis must hear of it. */
    void reachTags();

    /** Checks, once every cache is known, that no properties are left over. */
    void requireAllUsed();
}
