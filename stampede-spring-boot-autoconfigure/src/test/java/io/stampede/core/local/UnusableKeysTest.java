package io.stampede.core.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.store.KeyState;
import io.stampede.fixture.ManualTime;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class UnusableKeysTest {

    /** Such a key would lose its counts, and would have to be added again when its value came. */
    @Test
    void aKeyThatIsWaitingForItsFirstValueKeepsItsPlace() {
        ManualTime time = new ManualTime();
        UnusableKeys keys = new UnusableKeys(Map.of("loading", new KeyState(time.now())), 0, time);

        assertThat(Stream.generate(keys::find).limit(100)).containsOnlyNulls();
    }
}
