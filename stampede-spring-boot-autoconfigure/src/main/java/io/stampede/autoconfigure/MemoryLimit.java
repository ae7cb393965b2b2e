package io.stampede.autoconfigure;

import io.stampede.core.policy.SettingValue;
import org.jspecify.annotations.Nullable;

/** Reads a property that limits how much of the heap some caches take. */
final class MemoryLimit {

    private MemoryLimit() {}

    /** The limit in bytes. If the property is not set, it is a tenth of the maximum heap. */
    static long of(String property, @Nullable String written) {
        SettingValue value = SettingValue.of(property, written);
        return value == null ? Runtime.getRuntime().maxMemory() / 10 : value.bytes();
    }
}
