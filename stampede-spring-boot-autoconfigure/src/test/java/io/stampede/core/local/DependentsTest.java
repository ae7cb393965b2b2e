package io.stampede.core.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Validity;
import io.stampede.fixture.ManualTime;
import io.stampede.objects.key.KeyGroups;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DependentsTest {

    private final ManualTime clock = new ManualTime();
    private final Validity always = new Generations().validity(List.of());
    private Runnable afterEachReading = () -> {};
    private long lastHit;

    /** The evicting thread may stall just after it has read the clock, while other threads go on. */
    private final Dependents dependents = new Dependents(new Time() {
        @Override
        public long now() {
            long now = clock.now();
            afterEachReading.run();
            return now;
        }

        @Override
        public Future<?> after(long delay, Runnable task) {
            return clock.after(delay, task);
        }

        @Override
        public Future<?> every(long delay, Runnable task) {
            return clock.every(delay, task);
        }
    });

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLoadThatHitAnEntryDuringItsEvictionIsRefused(boolean onWholeCache) {
        String anyKey = KeyGroups.anyKey("rows");
        List<String> groups = List.of(onWholeCache ? anyKey : KeyGroups.ofKey(anyKey, 1L));
        Validity middle = dependents.join(always, groups, clock.now());
        afterEachReading = () -> {
            long loadBegan = clock.now();
            lastHit = middle.isNotEvicted() ? loadBegan : lastHit;
        };
        afterEachReading.run();
        assertThat(lastHit).isPositive();

        dependents.evictedKey("rows", 1L);

        assertThat(middle.isNotEvicted()).isFalse();
        assertThat(dependents.join(always, groups, lastHit)).isNull();
        assertThat(dependents.join(always, groups, clock.now())).isNotNull();
    }
}
