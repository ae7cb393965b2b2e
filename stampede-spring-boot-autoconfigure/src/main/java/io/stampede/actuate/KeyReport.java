package io.stampede.actuate;

import io.stampede.actuate.stats.CacheScan;
import io.stampede.actuate.stats.Units;
import io.stampede.store.Entry;
import io.stampede.store.KeyState;
import org.jspecify.annotations.Nullable;

/**
 * One key on this node. Its age and expiry are null while it has no value.
 *
 * @param expiresInMillis negative for a stale value
 * @param herd the loads that its expiry would cause with no protection: read rate times delta
 */
public record KeyReport(
        String key,
        double deltaMillis,
        double lastLoadMillis,
        @Nullable Long ageMillis,
        @Nullable Long expiresInMillis,
        long hits,
        long coalesced,
        long loads,
        long earlyRefreshes,
        long failures,
        double readsPerSecond,
        double herd) {

    static KeyReport of(String name, CacheScan.KeySnapshot seen) {
        KeyState keyState = seen.keyState();
        Entry entry = seen.entry();
        // A value may have been loaded since the pass began.
        long age = entry == null ? 0 : Math.max(0, entry.age(seen.now()));
        return new KeyReport(
                name,
                Units.millis(seen.delta()),
                Units.millis((double) keyState.lastLoad()),
                entry == null ? null : age / 1_000_000,
                entry == null ? null : (entry.life() - age) / 1_000_000,
                keyState.hits(),
                keyState.coalesced(),
                keyState.loads(),
                keyState.earlyRefreshes(),
                keyState.failures(),
                Units.rounded(seen.readRate() * Units.SECOND),
                Units.rounded(seen.readRate() * seen.delta()));
    }
}
