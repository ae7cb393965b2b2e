package io.stampede.budget;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.policy.Limits;
import io.stampede.policy.Rate;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class ReloadAllowanceTest {

    private final ReloadAllowance allowance = new ReloadAllowance();

    @Test
    void reloadsGetHalfOfTheNodesShareAndAtLeastOne() {
        Limits limits = new Limits(8, null, 10, false);

        assertThat(allowance.begin(limits, 20, 0)).isTrue();
        assertThat(allowance.begin(limits, 2, 0)).isTrue();
        assertThat(allowance.begin(limits, 2, 0)).isFalse();
        allowance.end(0, true);
        assertThat(allowance.begin(limits, 2, 0)).isTrue();
    }

    @Test
    void onlyReloadsThatRanCountAgainstHalfOfTheRate() {
        Rate rate = new Rate(2, Duration.ofSeconds(1));
        Limits limits = new Limits(8, rate, 10, false);
        allowance.begin(limits, 1, 0);
        allowance.end(0, false);

        assertThat(allowance.begin(limits, 1, 0)).isTrue();
        allowance.end(0, true);
        assertThat(allowance.begin(limits, 1, 1)).isFalse();
        assertThat(allowance.begin(limits, 1, rate.windowNanos())).isTrue();
    }
}
