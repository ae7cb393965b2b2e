package io.stampede.monitor.endpoint;

import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import io.stampede.monitor.fleet.Merged;
import io.stampede.monitor.fleet.Merged.Rule;
import io.stampede.monitor.stats.CacheScan;
import io.stampede.monitor.stats.Units;
import org.jspecify.annotations.Nullable;

/**
 * What the endpoint shows of one key on this node. Its age and expiry are null while it has no value.
 *
 * @param expiresInMillis negative for a stale value
 * @param herd the loads that its expiry would cause with no protection: its read rate times its load time
 */
record KeyReport(
        @Merged(Rule.IDENTITY) String key,
        @Merged(Rule.MEAN) double deltaMillis,
        @Merged(Rule.MEAN) double loadMillis,
        double lastLoadMillis,
        @Merged(Rule.AGE) @Nullable Long ageMillis,
        @Merged(Rule.TIME_LEFT) @Nullable Long expiresInMillis,
        long hits,
        long coalesced,
        long loads,
        long earlyRefreshes,
        long failures,
        long changedRefreshes,
        long unchangedRefreshes,
        double readsPerSecond,
        double herd) {

    static KeyReport of(String name, CacheScan.KeySnapshot snapshot) {
        KeyState keyState = snapshot.keyState();
        Entry entry = snapshot.entry();
        // A value that was loaded after the scan began would have a negative age.
        long age = entry == null ? 0 : Math.max(0, entry.age(snapshot.now()));
        return new KeyReport(
                name,
                Units.millis(snapshot.delta()),
                Units.millis(snapshot.loadTime()),
                Units.millis((double) keyState.lastLoad()),
                entry == null ? null : age / 1_000_000,
                entry == null ? null : (entry.life() - age) / 1_000_000,
                keyState.hits(),
                keyState.coalesced(),
                keyState.loads(),
                keyState.earlyRefreshes(),
                keyState.failures(),
                keyState.changedRefreshes(),
                keyState.unchangedRefreshes(),
                Units.rounded(snapshot.readRate() * Units.SECOND),
                Units.rounded(snapshot.herd()));
    }
}
